//! The coarse cells along the lines between movement samples.

use super::Frame;

/// Places along a leg are in 65,536ths of a cell.
pub const BITS: u32 = 16;
/// The neighbours of a cell, clockwise from the right.
pub const STEPS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

pub type Cell = [i32; 2];

/// The way to one sample from the last, in strides of less than a cell.
#[derive(Clone, Copy)]
pub struct Leg {
    end: [i64; 2],
    pub stride: [i32; 2],
    pub strides: i32,
}

impl Leg {
    /// Where it is with so many strides `left`.
    #[inline]
    pub fn place(&self, left: i32) -> [i64; 2] {
        [0, 1].map(|axis| self.end[axis] - i64::from(left * self.stride[axis]))
    }

    #[inline]
    pub fn cell(&self, left: i32) -> Cell {
        self.place(left).map(|axis| (axis >> BITS) as i32)
    }
}

/// The first leg has no length: it only arrives at the first pixel.
#[inline]
pub fn legs(frame: &Frame, pixels: impl Iterator<Item = [f32; 2]>) -> impl Iterator<Item = Leg> {
    let ((side, across, down), mut last) = (frame.cells(), None);
    pixels.map(move |pixel| {
        let end = pixel.map(|axis| ((axis / side).clamp(-1e6, 1e6) * (1 << BITS) as f32) as i64);
        let start = last.replace(end).unwrap_or(end);
        let way = [end[0] - start[0], end[1] - start[1]];
        let length = way[0].abs().max(way[1].abs()) >> BITS;
        // Half the map in one sample is a teleport, not a walk.
        if length > across.max(down) as i64 / 2 {
            return Leg { end, stride: [0; 2], strides: 1 };
        }
        let strides = length as i32 + 1;
        Leg { end, stride: way.map(|axis| axis as i32 / strides), strides }
    })
}

/// Calls `visit` with each cell that the path enters, whether or not it is inside the frame.
#[inline]
pub fn walk(frame: &Frame, pixels: impl Iterator<Item = [f32; 2]>, mut visit: impl FnMut(Cell)) {
    let mut last = [i32::MIN; 2];
    for leg in legs(frame, pixels) {
        for cell in (0..leg.strides).rev().map(|left| leg.cell(left)) {
            if std::mem::replace(&mut last, cell) != cell {
                visit(cell);
            }
        }
    }
}

#[inline]
pub fn cell_index([x, y]: Cell, across: usize, down: usize) -> Option<usize> {
    ((x as usize) < across && (y as usize) < down).then(|| y as usize * across + x as usize)
}
