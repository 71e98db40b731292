//! Pixels to draw on, with plotters for lines and text.

use std::sync::Once;

use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::{Error, Result, layer};

pub const PAPER: RGBColor = RGBColor(17, 20, 28);
pub const INK: RGBColor = RGBColor(232, 235, 242);
pub const FAINT: RGBColor = RGBColor(158, 166, 184);

pub type At = [f64; 2];

#[derive(Clone)]
pub struct Canvas {
    pub size: [usize; 2],
    pub rgb: Vec<u8>,
}

/// plotters panics on text unless a font is registered.
pub fn load_fonts() {
    static LOADED: Once = Once::new();
    LOADED.call_once(|| {
        for (style, font) in [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())] {
            assert!(plotters::style::register_font("sans-serif", style, font).is_ok(), "the embedded font is valid");
        }
    });
}

/// The font has no fallback, so other scripts would come out as boxes. Such text is left to the page.
pub fn can_draw(text: &str) -> bool {
    text.chars().all(|c| (c < '\u{530}' && !c.is_control()) || ('\u{2010}'..'\u{2030}').contains(&c))
}

fn whole([x, y]: At) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

pub fn font(size: f64, colour: RGBColor, align: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&colour).pos(Pos::new(align, VPos::Center))
}

pub fn bold(size: f64, colour: RGBColor, align: HPos) -> TextStyle<'static> {
    ("sans-serif", size, FontStyle::Bold).into_font().color(&colour).pos(Pos::new(align, VPos::Center))
}

impl Canvas {
    pub fn new(size: [usize; 2]) -> Self {
        load_fonts();
        Self { size, rgb: [PAPER.0, PAPER.1, PAPER.2].repeat(size[0] * size[1]) }
    }

    fn backend(&mut self) -> BitMapBackend<'_> {
        BitMapBackend::with_buffer(&mut self.rgb, (self.size[0] as u32, self.size[1] as u32))
    }

    pub fn text(&mut self, text: &str, at: At, style: &TextStyle<'_>) -> Result<()> {
        self.backend().draw_text(text, style, whole(at)).map_err(Error::drawing)
    }

    pub fn line(&mut self, from: At, to: At, style: ShapeStyle) -> Result<()> {
        self.backend().draw_line(whole(from), whole(to), &style).map_err(Error::drawing)
    }

    pub fn polygon(&mut self, corners: &[At], colour: RGBColor) -> Result<()> {
        self.backend().fill_polygon(corners.iter().copied().map(whole), &colour.filled()).map_err(Error::drawing)
    }

    /// A ring, or a disc if `width` is twice the radius. plotters' own are too jagged at this size.
    pub fn ring(&mut self, [x, y]: At, radius: f64, width: f64, colour: RGBColor) {
        let reach = radius + width / 2.0 + 1.0;
        let span = |centre: f64, size: usize| {
            (centre - reach).max(0.0) as usize..((centre + reach).max(0.0) as usize + 1).min(size)
        };
        for (row, column) in span(y, self.size[1])
            .flat_map(|row| span(x, self.size[0]).map(move |column| (row, column)))
            .collect::<Vec<_>>()
        {
            let off = ((column as f64 + 0.5 - x).hypot(row as f64 + 0.5 - y) - radius).abs();
            let cover = (width / 2.0 + 0.5 - off).clamp(0.0, 1.0);
            blend(
                &mut self.rgb[3 * (row * self.size[0] + column)..][..3],
                [colour.0, colour.1, colour.2, (255.0 * cover) as u8],
            );
        }
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        // On these gradients it is over twice as quick as zlib's quick levels, for files under a tenth larger.
        encoder.set_deflate_compression(png::DeflateCompression::FdeflateUltraFast);
        encoder.set_filter(png::Filter::Paeth);
        layer::finish(encoder, &self.rgb)?;
        Ok(bytes)
    }
}

#[inline]
pub fn blend(pixel: &mut [u8], [r, g, b, alpha]: [u8; 4]) {
    // The three parts are worked on as one number, 16 bits to each.
    const EACH: u64 = 1 << 32 | 1 << 16 | 1;
    let spread = |[r, g, b]: [u8; 3]| u64::from(r) | u64::from(g) << 16 | u64::from(b) << 32;
    let mixed = spread([pixel[0], pixel[1], pixel[2]]) * u64::from(255 - alpha) + spread([r, g, b]) * u64::from(alpha);
    // Divided by 255, to the nearest.
    let halfway = mixed + 128 * EACH;
    let parts = (halfway + (halfway >> 8 & (255 * EACH))) >> 8;
    pixel.copy_from_slice(&[parts as u8, (parts >> 16) as u8, (parts >> 32) as u8]);
}

#[cfg(test)]
mod tests {
    #[test]
    fn blending_rounds_each_part_to_the_nearest() {
        let values = || (0..=255).step_by(5);
        for (alpha, under) in (0..=255).flat_map(|alpha| values().map(move |under| (alpha, under))) {
            for over in values() {
                let mixed = |under: u8, over: u8| {
                    ((f64::from(under) * f64::from(255 - alpha) + f64::from(over) * f64::from(alpha)) / 255.0).round()
                };
                let mut pixel = [under, 255, over];
                super::blend(&mut pixel, [over, 255, under, alpha]);
                assert_eq!(pixel.map(f64::from), [mixed(under, over), 255.0, mixed(over, under)]);
            }
        }
    }
}
