//! A tuning's curves as a picture: one chart for each knob, with a line for each arm that has its own.

use playheat_analyze::words;
use playheat_tuning::Series;
use plotters::{coord::Shift, prelude::*};

use crate::{
    Error, Result,
    picture::canvas::{Canvas, FAINT, INK, PAPER, can_draw, load_fonts},
};

const CHART: [usize; 2] = [1_000, 280];
const LINES: [RGBColor; 4] =
    [RGBColor(110, 168, 255), RGBColor(255, 154, 102), RGBColor(102, 214, 165), RGBColor(222, 150, 240)];

/// As SVG, or else as PNG.
pub fn plot(curves: &[Series], as_svg: bool) -> Result<Vec<u8>> {
    load_fonts();
    let mut sorted: Vec<&Series> = curves.iter().collect();
    sorted.sort_by_key(|series| &series.name);
    let knobs: Vec<_> = sorted.chunk_by(|one, next| one.name == next.name).collect();
    let size = (CHART[0] as u32, (CHART[1] * knobs.len()) as u32);
    if as_svg {
        let mut svg = String::new();
        draw(SVGBackend::with_string(&mut svg, size).into_drawing_area(), &knobs, |_| true)?;
        return Ok(svg.into_bytes());
    }
    let mut canvas = Canvas::new([CHART[0], CHART[1] * knobs.len()]);
    draw(BitMapBackend::with_buffer(&mut canvas.rgb, size).into_drawing_area(), &knobs, can_draw)?;
    canvas.encode()
}

fn draw<B: DrawingBackend>(
    area: DrawingArea<B, Shift>,
    knobs: &[&[&Series]],
    has_glyphs: fn(&str) -> bool,
) -> Result<()> {
    let shown = |text: &str, number: usize| if has_glyphs(text) { text.to_owned() } else { format!("#{}", number + 1) };
    area.fill(&PAPER).map_err(Error::drawing)?;
    for (number, (area, lines)) in area.split_evenly((knobs.len(), 1)).iter().zip(knobs).enumerate() {
        let mut levels: Vec<&str> = Vec::new();
        let mut place = std::collections::HashMap::new();
        for (level, _) in lines.iter().flat_map(|line| &line.points) {
            place.entry(level).or_insert_with(|| (levels.len(), levels.push(level)).0);
        }
        let values = || lines.iter().flat_map(|line| &line.points).map(|point| point.1);
        let (low, high) = (values().fold(0.0, f64::min), values().fold(1e-9, f64::max));
        let mut chart = ChartBuilder::on(area);
        chart.margin(12).x_label_area_size(26).y_label_area_size(70);
        chart.caption(shown(&lines[0].name, number), ("sans-serif", 22).into_font().color(&INK));
        let mut chart = chart
            .build_cartesian_2d(-0.5..levels.len() as f64 - 0.5, 1.08 * low..1.08 * high)
            .map_err(Error::drawing)?;
        let name = |at: &f64| {
            levels
                .get(*at as usize)
                .filter(|_| at.fract() == 0.0)
                .map_or_else(String::new, |level| shown(level, *at as usize))
        };
        let longest = levels.iter().map(|level| level.chars().count()).max().unwrap_or(1);
        (chart.configure_mesh().disable_x_mesh().max_light_lines(0).bold_line_style(FAINT.mix(0.25)).axis_style(FAINT))
            .label_style(("sans-serif", 16).into_font().color(&FAINT))
            .x_labels(levels.len().min(90 / (longest + 2)).max(2))
            .x_label_formatter(&name)
            .y_labels(6)
            .y_label_formatter(&|value| words::rounded(*value, 4).to_string())
            .draw()
            .map_err(Error::drawing)?;
        for (at, (line, colour)) in lines.iter().zip(LINES.into_iter().cycle()).enumerate() {
            let points = line.points.iter().map(|(level, value)| (place[level] as f64, *value));
            let series = LineSeries::new(points, colour.stroke_width(2).filled()).point_size(if levels.len() <= 60 {
                3
            } else {
                0
            });
            let drawn = chart.draw_series(series).map_err(Error::drawing)?;
            drawn
                .label(shown(line.arm.as_deref().unwrap_or("everyone else"), at))
                .legend(move |at| Circle::new(at, 5, colour.filled()));
        }
        if lines.iter().any(|line| line.arm.is_some()) {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::UpperLeft).label_font(("sans-serif", 16).into_font().color(&INK));
            legend.draw().map_err(Error::drawing)?;
        }
    }
    area.present().map_err(Error::drawing)
}
