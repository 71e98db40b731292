//! A finding as a page shows it: with its chart laid out, its close-up, and the findings that share its root.

use playheat_analyze::{
    report::{Chart, Finding, Report},
    words,
};
use serde::Serialize;

#[derive(Serialize)]
pub struct Card<'r> {
    #[serde(flatten)]
    pub finding: &'r Finding,
    page: Option<&'r str>,
    close_up: Option<&'r str>,
    /// Its hotspot's number on the level's map.
    spot: Option<usize>,
    chart_title: &'r str,
    bars: Vec<Bar<'r>>,
    /// In percents of the chart's width, as the bars' ends are.
    band: Option<[f64; 2]>,
    related: Vec<Card<'r>>,
}

#[derive(Serialize)]
struct Bar<'r> {
    label: &'r str,
    is_subject: bool,
    value: String,
    interval: Option<String>,
    ends: [f64; 3],
}

impl<'r> Card<'r> {
    pub fn new(report: &'r Report, finding: &'r Finding) -> Self {
        let level = report.levels.iter().find(|level| Some(&level.level) == finding.level.as_ref());
        let hotspot =
            level.and_then(|level| level.hotspots.iter().find(|hotspot| Some(hotspot.place) == finding.place));
        let Chart { title, is_share, bars, band } = &finding.chart;
        let longest = bars
            .iter()
            .map(|bar| bar.rate.high.min(3.0 * bar.rate.value).max(bar.rate.value))
            .chain(band.map(|band| band[1]))
            .fold(1e-9, f64::max);
        let width = if *is_share { (1.1 * longest).min(1.0) } else { 1.1 * longest };
        let along = |value: f64| (1_000.0 * (value / width).clamp(0.0, 1.0)).round() / 10.0;
        let show = |value: f64| if *is_share { words::percent(value) } else { words::number(value) };
        let bars = bars.iter().map(|bar| Bar {
            label: &bar.label,
            is_subject: bar.is_subject,
            value: show(bar.rate.value),
            interval: (bar.rate.low < bar.rate.high)
                .then(|| format!("{}\u{2013}{}", show(bar.rate.low), show(bar.rate.high))),
            ends: [bar.rate.value, bar.rate.low, bar.rate.high].map(along),
        });
        let is_part =
            |other: &&Finding| other.part_of.is_some_and(|root| std::ptr::eq(&report.findings[root], finding));
        let related: Vec<_> = report.findings.iter().filter(is_part).map(|part| Self::new(report, part)).collect();
        Self {
            finding,
            page: level.map(|level| level.page.as_str()),
            close_up: hotspot.map(|hotspot| hotspot.close_up.as_str()),
            spot: level
                .and_then(|level| (1..).zip(&level.hotspots).find(|(_, spot)| Some(spot.place) == finding.place))
                .map(|(number, _)| number)
                .or_else(|| related.iter().find_map(|part| part.spot)),
            chart_title: title,
            bars: bars.collect(),
            band: band.map(|band| band.map(along)),
            related,
        }
    }
}
