//! Counting a path's passes through the gates of one sheet.

use super::Gate;
use crate::heat::{
    Frame,
    shape::{At, Shape},
};

const BINS: usize = 128;

/// A bit for each gate.
type Gates = u128;

pub struct Lookout {
    ground: Frame,
    /// Each with its place's number, and the ground beyond which a pass is over.
    gates: Vec<(usize, Gate, Shape)>,
    /// By axis and bin: the gates that begin there or before, and those that end there or after.
    index: [Vec<[Gates; 2]>; 2],
}

fn each(mut gates: Gates) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (gates != 0).then(|| (gates.trailing_zeros() as usize, gates &= gates - 1).0))
}

impl Lookout {
    /// Watches the first 128 gates. A sheet has about half as many places at most.
    pub fn new(ground: &Frame, gates: Vec<(usize, Gate)>) -> Self {
        let gates = gates.into_iter().take(Gates::BITS as usize);
        let gates: Vec<_> = gates.map(|(number, gate)| (number, gate, gate.passed.widened(gate.slack))).collect();
        let mut lookout = Self { ground: *ground, gates, index: [0, 1].map(|_| vec![[0; 2]; BINS]) };
        for at in 0..lookout.gates.len() {
            let [across, up] = lookout.gates[at].1.passed.bounds();
            let ends = [0, 1].map(|end| lookout.bin([across[end], up[end]]));
            for (axis, bins) in lookout.index.iter_mut().enumerate() {
                let (first, last) = (ends[0][axis].min(ends[1][axis]), ends[0][axis].max(ends[1][axis]));
                bins[first..].iter_mut().for_each(|bin| bin[0] |= 1 << at);
                bins[..=last].iter_mut().for_each(|bin| bin[1] |= 1 << at);
            }
        }
        lookout
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.gates.iter().map(|gate| gate.0)
    }

    pub fn gates(&self) -> impl Iterator<Item = (usize, &Gate)> {
        self.gates.iter().map(|gate| (gate.0, &gate.1))
    }

    #[inline]
    fn bin(&self, point: At) -> [usize; 2] {
        let (pixel, size) = (self.ground.pixel_from_plane(point), [self.ground.width, self.ground.height]);
        [0, 1].map(|axis| ((pixel[axis] * BINS as f64 / size[axis] as f64) as usize).min(BINS - 1))
    }

    /// Calls `passed` with a place's number at each pass through it.
    pub fn follow(&self, path: impl Iterator<Item = At>, mut passed: impl FnMut(usize)) {
        let (mut last, mut inside): (Option<(At, [usize; 2])>, Gates) = (None, 0);
        for to in path {
            let end = (to, self.bin(to));
            let (from, bin) = last.replace(end).filter(|(from, _)| !self.ground.is_teleport(*from, to)).unwrap_or(end);
            let near = (0..2).fold(!inside, |near, axis| {
                let (first, last) = (bin[axis].min(end.1[axis]), bin[axis].max(end.1[axis]));
                near & self.index[axis][last][0] & self.index[axis][first][1]
            });
            for at in each(near).filter(|at| self.gates[*at].1.passed.meets_leg(from, to)) {
                passed(self.gates[at].0);
                inside |= 1 << at;
            }
            each(inside).filter(|at| !self.gates[*at].2.holds(to)).for_each(|at| inside &= !(1 << at));
        }
    }
}
