//! Turning a batch of paths into passes by cell.
//!
//! Only steps are counted along the way. A step brings the same cells within reach as any other from that cell in that
//! direction, so passes follow from the totals. Where a path is near its own tracks, that counts some cells twice, and
//! they are taken off at once.

use super::{
    Frame,
    walk::{BITS, Cell, Leg, STEPS, cell_index, legs},
};

/// A pass counts for every cell this near to its line, across and down.
pub const REACH: i32 = 2;
const SIDE: i32 = 2 * REACH + 1;
/// Coming back counts as a new pass only after this many cells elsewhere.
pub const AWAY_CELLS: usize = 12;
/// A long path's cells are counted whenever there are this many.
const MOST_LISTED: usize = 2_048;
/// With room for one more leg, which is at most half of the longest frame.
const LISTED: usize = 8_192;

/// A cell's place in rows that have a margin, so that an offset never wraps into another row's cells.
type Place = u32;
const OUTSIDE: Place = 1 << 30;

/// Some of the cells within reach of one: a bit for each, row by row, and [`SAME_CELL`].
type Around = u32;
/// For passing through the middle cell, and not just near it.
const SAME_CELL: Around = 1 << 31;

/// The last moves of a path, four bits each: left, right, up and down. A jump has all four.
type Moves = u64;
const JUMP: Moves = 0b1111;

#[derive(Clone, Copy)]
struct Step {
    direction: u32,
    moves: u32,
    /// The earlier moves without which it cannot come near its own tracks.
    turns: Moves,
}

/// Counts for every cell of a frame.
pub struct Counts {
    /// Steps out of the cell, for each of eight directions.
    pub steps: Vec<[u32; STEPS.len()]>,
    pub through: Vec<u32>,
    pub near: Vec<u32>,
}

pub fn trace<'p>(frame: &Frame, paths: impl Iterator<Item = &'p [[f32; 2]]>) -> Counts {
    let mut tracer = Tracer::new(frame);
    let mut places = [OUTSIDE; LISTED];
    for path in paths {
        places[..AWAY_CELLS].fill(OUTSIDE);
        let (mut end, mut last, mut moves) = (AWAY_CELLS, [i32::MIN; 2], None);
        for leg in legs(frame, path.iter().copied()) {
            end = tracer.list(&leg, last, &mut places, end);
            last = leg.cell(0);
            if end >= MOST_LISTED {
                moves = Some(tracer.count(&places[..end], moves));
                places.copy_within(end - AWAY_CELLS..end, 0);
                end = AWAY_CELLS;
            }
        }
        tracer.count(&places[..end], moves);
    }
    tracer.finish()
}

struct Tracer {
    across: usize,
    down: usize,
    row: i32,
    /// By place.
    counts: Counts,
    /// By offset, with zero in the middle. Those that are no step have no moves.
    steps: Vec<Step>,
    /// What a pass through a cell counts for around another, by offset, from two reaches above and to the left. The last
    /// is for all that are further away.
    shared: Vec<Around>,
    /// By the bits of an [`Around`].
    offsets: [i32; 32],
}

#[inline]
fn step_between(from: Place, to: Place, steps: &[Step]) -> Option<&Step> {
    steps.get((to + steps.len() as u32 / 2).wrapping_sub(from) as usize).filter(|step| step.moves != 0)
}

/// Until one could be near its tracks, or is a jump. Says how many there were. Most of the time goes here.
#[inline(never)]
fn count_clear_steps(places: &[Place], steps: &[Step], counts: &mut [[u32; STEPS.len()]], moves: &mut Moves) -> usize {
    let (mut recent, mut from) = (*moves, places[0]);
    let mut count = |to: Place| {
        let Some(step) = step_between(from, to, steps).filter(|step| recent & step.turns == 0) else { return false };
        counts[from as usize][step.direction as usize % STEPS.len()] += 1;
        (recent, from) = (recent << 4 | Moves::from(step.moves), to);
        true
    };
    let counted = places[1..].iter().position(|to| !count(*to)).unwrap_or(places.len() - 1);
    *moves = recent;
    counted
}

impl Tracer {
    fn new(frame: &Frame) -> Self {
        let (_, across, down) = frame.cells();
        let row = across as i32 + 2 * SIDE;
        let (places, offset) = (row as usize * (down + SIDE as usize), |[x, y]: Cell| y * row + x);
        let square = |reach: i32| (-reach..=reach).flat_map(move |y| (-reach..=reach).map(move |x| [x, y]));

        let mut steps = vec![Step { direction: 0, moves: 0, turns: 0 }; offset([2, 2]) as usize + 1];
        for (direction, [x, y]) in (0..).zip(STEPS) {
            let moves = |[x, y]: Cell| [x < 0, x > 0, y < 0, y > 0].iter().fold(0, |all, is| all << 1 | u32::from(*is));
            let turns = (0..AWAY_CELLS).fold(0, |all, _| all << 4 | Moves::from(moves([-x, -y])));
            steps[offset([x + 1, y + 1]) as usize] = Step { direction, moves: moves([x, y]), turns };
        }
        let mut shared = vec![0; offset([4 * REACH; 2]) as usize + 2];
        for [x, y] in square(2 * REACH) {
            let near = (0..).zip(square(REACH)).filter(|(_, at)| (at[0] - x).abs().max((at[1] - y).abs()) <= REACH);
            shared[offset([x + 2 * REACH, y + 2 * REACH]) as usize] =
                near.fold(if [x, y] == [0, 0] { SAME_CELL } else { 0 }, |all, (bit, _)| all | 1 << bit);
        }
        let mut offsets = [0; 32];
        offsets.iter_mut().zip(square(REACH)).for_each(|(own, cell)| *own = offset(cell));
        let counts = Counts { steps: vec![[0; STEPS.len()]; places], through: vec![0; places], near: vec![0; places] };
        Self { across, down, row, counts, steps, shared, offsets }
    }

    fn place(&self, [x, y]: Cell) -> Place {
        ((y + REACH) * self.row + x + REACH) as Place
    }

    /// Adds the cells that `leg` enters after `last` to the first `end` of `places`, and gives their new end.
    #[inline(never)]
    fn list(&self, leg: &Leg, mut last: Cell, places: &mut [Place; LISTED], mut end: usize) -> usize {
        let is_inside = |cell| cell_index(cell, self.across, self.down).is_some();
        if !(is_inside(leg.cell(leg.strides - 1)) && is_inside(leg.cell(0))) {
            for cell in (0..leg.strides).rev().map(|left| leg.cell(left)) {
                places[end] = if is_inside(cell) { self.place(cell) } else { OUTSIDE };
                end += usize::from(std::mem::replace(&mut last, cell) != cell);
            }
            return end;
        }
        // Both axes are added as one number, and one product makes a place of it. Neither is negative, so none borrows.
        let paired = |[x, y]: [i64; 2]| ((y << 32) + x) as u64;
        let (whole_cells, to_place) = (paired([0xffff; 2]), paired([self.row.into(), 1]));
        let mut point = paired(leg.place(leg.strides - 1).map(|axis| axis + i64::from(REACH << BITS)));
        let (stride, mut last) = (paired(leg.stride.map(i64::from)), places[end - 1]);
        for _ in 0..leg.strides {
            let place = ((point >> BITS & whole_cells).wrapping_mul(to_place) >> 32) as Place;
            places[end % LISTED] = place;
            end += usize::from(std::mem::replace(&mut last, place) != place);
            point = point.wrapping_add(stride);
        }
        end
    }

    /// The first [`AWAY_CELLS`] of `places` are only tracks. `moves` is `None` at the start of a path.
    fn count(&mut self, places: &[Place], moves: Option<Moves>) -> Moves {
        let mut at = AWAY_CELLS;
        if moves.is_none() && places.get(at).is_some_and(|first| *first != OUTSIDE) {
            self.add_passes(places[at], Around::MAX, 1);
            at += 1;
        }
        let mut moves = moves.unwrap_or(0);
        loop {
            at += count_clear_steps(&places[at - 1..], &self.steps, &mut self.counts.steps, &mut moves);
            let Some([tracks @ .., place]) = places[at - AWAY_CELLS..].first_chunk::<{ AWAY_CELLS + 1 }>() else {
                return moves;
            };
            let (from, counted) = (places[at - 1], self.counted(*place, tracks));
            let step = step_between(from, *place, &self.steps).copied();
            if let Some(step) = step {
                self.counts.steps[from as usize][step.direction as usize] += 1;
                self.add_passes(*place, counted & !self.counted(*place, &[from]), 1_u32.wrapping_neg());
            } else if *place != OUTSIDE {
                self.add_passes(*place, !counted, 1);
            }
            (at, moves) = (at + 1, moves << 4 | step.map_or(JUMP, |step| step.moves.into()));
        }
    }

    /// What passes through `tracks` count for, around `place`.
    #[inline]
    fn counted<const LENGTH: usize>(&self, place: Place, tracks: &[Place; LENGTH]) -> Around {
        let (corner, far) = (place.wrapping_sub((2 * REACH * (self.row + 1)) as u32), self.shared.len() - 1);
        tracks.iter().fold(0, |all, track| all | self.shared[(track.wrapping_sub(corner) as usize).min(far)])
    }

    /// Totals wrap, since some passes are taken off before they are added.
    #[inline]
    fn add_passes(&mut self, place: Place, around: Around, passes: u32) {
        let through = &mut self.counts.through[place as usize];
        *through = through.wrapping_add(passes * (around / SAME_CELL));
        let mut near = around & ((1 << (SIDE * SIDE)) - 1);
        while near != 0 {
            let offset = self.offsets[near.trailing_zeros() as usize];
            let total = &mut self.counts.near[place.wrapping_add_signed(offset) as usize];
            (*total, near) = (total.wrapping_add(passes), near & (near - 1));
        }
    }

    fn finish(mut self) -> Counts {
        let steps = std::mem::take(&mut self.counts.steps);
        for (from, steps) in (0..).zip(&steps).filter(|(_, steps)| **steps != [0; STEPS.len()]) {
            for (&steps, [x, y]) in steps.iter().zip(STEPS).filter(|(steps, _)| **steps > 0) {
                let place = Place::wrapping_add_signed(from, y * self.row + x);
                self.add_passes(place, !self.counted(place, &[from]), steps);
            }
        }
        let [through, near] = [&mut self.counts.through, &mut self.counts.near].map(std::mem::take);
        Counts { steps: self.trimmed(steps), through: self.trimmed(through), near: self.trimmed(near) }
    }

    /// Without the margin.
    fn trimmed<T: Copy>(&self, mut by_place: Vec<T>) -> Vec<T> {
        for y in 0..self.down {
            let start = self.place([0, y as i32]) as usize;
            by_place.copy_within(start..start + self.across, y * self.across);
        }
        by_place.truncate(self.across * self.down);
        by_place
    }
}
