//! The heat alone, transparent, edge to edge of its bounds: for laying over a level in an engine.

use playheat_analyze::heat::Field;
use rayon::prelude::*;

use crate::{
    Error, Result,
    colour::{Palette, Scale},
};

/// A strip is one pixel high as numbers, which no viewer would show.
const STRIP_HEIGHT: usize = 64;

/// One byte a pixel and a palette: a quarter of the work of full colour to compress, and a smaller file.
pub fn encode(field: &Field, scale: &Scale, palette: &Palette) -> Result<Vec<u8>> {
    let mut steps = vec![0; field.values.len()];
    let rows = steps.par_chunks_mut(1 << 16).zip(field.values.par_chunks(1 << 16));
    rows.for_each(|(steps, values)| steps.iter_mut().zip(values).for_each(|(step, value)| *step = scale.step(*value)));
    let steps = if field.height == 1 { steps.repeat(STRIP_HEIGHT) } else { steps };
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, field.width as u32, (steps.len() / field.width) as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.iter().flat_map(|colour| &colour[..3]).copied().collect::<Vec<_>>());
    encoder.set_trns(palette.iter().map(|colour| colour[3]).collect::<Vec<_>>());
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    finish(encoder, &steps)?;
    Ok(bytes)
}

pub(crate) fn finish(encoder: png::Encoder<'_, &mut Vec<u8>>, pixels: &[u8]) -> Result<()> {
    let mut writer = encoder.write_header().map_err(Error::drawing)?;
    writer.write_image_data(pixels).and_then(|()| writer.finish()).map_err(Error::drawing)
}
