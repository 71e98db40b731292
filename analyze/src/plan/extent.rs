//! How far a level's events spread, kept so that strays can be told from the level itself.

use playheat_schema::settings::{Band, Bounds, Plane};
use rustc_hash::FxHashMap;

use crate::heat::Frame;

/// A gap this many times the level's size is not crossed: downwards, as by a fall, and in any other direction.
const FALL_GAP: f64 = 3.0;
const OTHER_GAP: f64 = 50.0;
/// Attackers may stand well off the players' ground, but must not shrink it to a dot.
const ATTACKER_GAP: f64 = 3.0;
/// Fewer points than this say little about a level's size, so the gaps widen, and their distance from zero counts too.
const ENOUGH_POINTS: u64 = 30;

#[derive(Clone, Copy, Debug)]
struct Bucket {
    count: u64,
    low: f32,
    high: f32,
}

/// Values by their leading bits, 64 buckets to a power of two. Each keeps its exact ends, so all merge exactly.
type Buckets = FxHashMap<u32, Bucket>;

#[inline]
fn add(buckets: &mut Buckets, more: Bucket) {
    // Adding zero takes the sign off a negative one.
    let total = buckets.entry((more.low + 0.0).to_bits() >> 17).or_insert(Bucket { count: 0, ..more });
    *total = Bucket { count: total.count + more.count, low: total.low.min(more.low), high: total.high.max(more.high) };
}

#[inline]
fn add_point(axes: &mut [Buckets; 3], point: [f32; 3]) {
    let values = axes.iter_mut().zip(point).filter(|(_, value)| !value.is_nan());
    values.for_each(|(axis, value)| add(axis, Bucket { count: 1, low: value, high: value }));
}

/// Buckets in order.
struct Axis(Vec<Bucket>);

impl Axis {
    fn of(buckets: &Buckets) -> Self {
        let mut buckets: Vec<Bucket> = buckets.values().copied().collect();
        buckets.sort_by(|one, other| one.low.total_cmp(&other.low));
        Self(buckets)
    }

    fn count(&self) -> u64 {
        self.0.iter().map(|bucket| bucket.count).sum()
    }

    /// The range left when `tail` of the values is cut from each end.
    fn core(&self, tail: f64) -> Option<Band> {
        let cut = (self.count() as f64 * tail) as u64;
        let past_cut = |passed: &mut u64, bucket: &Bucket| {
            *passed += bucket.count;
            *passed > cut
        };
        let (mut below, mut above) = (0, 0);
        let low = self.0.iter().find(|bucket| past_cut(&mut below, bucket))?.low;
        Some([low.into(), self.0.iter().rev().find(|bucket| past_cut(&mut above, bucket))?.high.into()])
    }

    /// Grows `range` over every value that it can reach without crossing a gap of `widest(range)`, which is
    /// given for below it and for above.
    fn grow(&self, mut range: Band, widest: impl Fn(Band) -> [f64; 2]) -> Band {
        for _ in 0..2 {
            for bucket in self.0.iter() {
                if f64::from(bucket.low) - range[1] <= widest(range)[1] {
                    range[1] = range[1].max(bucket.high.into());
                }
            }
            for bucket in self.0.iter().rev() {
                if range[0] - f64::from(bucket.high) <= widest(range)[0] {
                    range[0] = range[0].min(bucket.low.into());
                }
            }
        }
        range
    }
}

fn span(range: Band) -> f64 {
    range[1] - range[0]
}

#[derive(Clone, Debug, Default)]
pub struct Extent {
    events: [Buckets; 3],
    /// Movement samples are apart, because those of an endless fall leave no gap to find.
    samples: [Buckets; 3],
    attackers: [Buckets; 3],
}

impl Extent {
    #[inline]
    pub fn add(&mut self, point: [f32; 3], is_sample: bool) {
        add_point(if is_sample { &mut self.samples } else { &mut self.events }, point);
    }

    /// One at the origin is a position that was never set.
    #[inline]
    pub fn add_attacker(&mut self, point: [f32; 3]) {
        point.iter().any(|axis| axis.abs() > 0.0).then(|| add_point(&mut self.attackers, point));
    }

    pub fn merge(&mut self, other: &Self) {
        let own = [&mut self.events, &mut self.samples, &mut self.attackers].into_iter().flatten();
        for (axis, others) in own.zip([&other.events, &other.samples, &other.attackers].into_iter().flatten()) {
            others.values().for_each(|bucket| add(axis, *bucket));
        }
    }

    fn all(&self, axis: usize) -> Axis {
        let mut all = self.events[axis].clone();
        self.samples[axis].values().for_each(|bucket| add(&mut all, *bucket));
        Axis::of(&all)
    }

    /// The two axes along which events spread most.
    pub fn plane(&self) -> Option<Plane> {
        let spread = [0, 1, 2].map(|axis| {
            let all = self.all(axis);
            // Falls go one way only, so the middle half tells a floor from a height better than the ends do.
            Some((span(all.core(0.25)?) + span(all.core(0.05)?).min(span(all.core(0.25)?) * 4.0), span(all.core(0.0)?)))
        });
        match spread {
            [Some(_), None, None] => Some(Plane::X),
            [Some(_), Some(_), None] => Some(Plane::Xy),
            [Some(_), None, Some(_)] => Some(Plane::Xz),
            [None, Some(_), Some(_)] => Some(Plane::Yz),
            [Some(x), Some(y), Some(z)] if z <= x && z <= y => Some(Plane::Xy),
            [Some(x), Some(y), Some(_)] => Some(if y <= x { Plane::Xz } else { Plane::Zy }),
            _ => None,
        }
    }

    /// The level with a margin, without what fell or flew far out of it.
    pub fn bounds(&self, plane: Plane, y_down: bool) -> Option<Bounds> {
        let [across, up, _] = Frame::axes(plane);
        let (xs, mut ys) = (self.all(across), self.events[up].clone());
        let core_size = span(xs.core(0.02)?);
        let mut walked = Axis::of(&self.samples[up]).core(0.25).unwrap_or_default();
        let reach = 2.0 * core_size.max(span(walked)) + span(walked);
        walked = [walked[0] - reach, walked[1] + reach];
        let near = self.samples[up].values().filter(|bucket| (walked[0]..=walked[1]).contains(&bucket.low.into()));
        near.for_each(|bucket| add(&mut ys, *bucket));

        let ys = Axis::of(&ys);
        let tallest = ys.core(0.25).map_or(0.0, span);
        let doubt = (ENOUGH_POINTS as f64 / xs.count() as f64).max(1.0);
        let limit = |factor: f64, size: f64, [low, high]: Band| {
            let size = if doubt > 1.0 { size.max(low.abs().min(high.abs())) } else { size };
            if size > 0.0 { factor * doubt * size } else { f64::MAX }
        };
        let x = xs.grow(xs.core(0.25)?, |range| [limit(OTHER_GAP, span(range).max(tallest.min(core_size)), range); 2]);
        if plane == Plane::X {
            let margin = if span(x) > 0.0 { span(x) * 0.03 } else { 5.0 };
            return Some(Bounds { left: x[0] - margin, right: x[1] + margin, top: 0.5, bottom: -0.5 });
        }
        // Starting from the end that is nearer to zero, since even most deaths may be falls.
        let middle = ys.core(0.25)?;
        let seed = if middle[0].abs() < middle[1].abs() { middle[0] } else { middle[1] };
        let gaps = if y_down { [OTHER_GAP, FALL_GAP] } else { [FALL_GAP, OTHER_GAP] };
        let y = ys.grow([seed; 2], |range| gaps.map(|gap| limit(gap, span(range).max(span(x)), range)));
        let ground = span(x).max(span(y));
        let with_attackers = |axis: usize, range| {
            Axis::of(&self.attackers[axis]).grow(range, |_| [limit(ATTACKER_GAP, ground, range); 2])
        };
        let (x, y) = (with_attackers(across, x), with_attackers(up, y));
        let longest =
            Some(span(x).max(span(y))).filter(|size| *size > 1e-6 * x[0].abs().max(y[0].abs())).unwrap_or(10.0);
        let margin = 0.06 * (span(x) * span(y)).sqrt().max(longest / 4.0);
        let (low, high) = (y[0] - margin, y[1] + margin);
        let (top, bottom) = if y_down { (low, high) } else { (high, low) };
        Some(Bounds { left: x[0] - margin, right: x[1] + margin, top, bottom })
    }

    /// Bands of height that each hold a fair share of the events, with next to nothing between them.
    pub fn floors(&self, plane: Plane) -> Vec<Band> {
        let heights = self.all(Frame::axes(plane)[2]);
        let (total, Some(core)) = (heights.count(), heights.core(0.05)) else { return Vec::new() };
        const SLICES: usize = 12;
        let mut slices = [0; SLICES];
        for bucket in heights.0.iter().filter(|bucket| (core[0]..=core[1]).contains(&bucket.low.into())) {
            slices[(((f64::from(bucket.low) - core[0]) / span(core) * SLICES as f64) as usize).min(SLICES - 1)] +=
                bucket.count;
        }
        let busy: Vec<usize> = (0..SLICES).filter(|slice| slices[*slice] * 60 > total).collect();
        let storeys: Vec<&[usize]> = busy.chunk_by(|one, next| next - one <= 3).collect();
        let is_floor = |storey: &&[usize]| storey.iter().map(|slice| slices[*slice]).sum::<u64>() * 10 >= total;
        if total < 40 || storeys.len() < 2 || !storeys.iter().all(is_floor) {
            return Vec::new();
        }
        let divide = |pair: &[&[usize]]| {
            core[0] + span(core) * (pair[0][pair[0].len() - 1] + 1 + pair[1][0]) as f64 / (2 * SLICES) as f64
        };
        let [lowest, highest] = heights.core(0.0).unwrap_or(core);
        let edges: Vec<f64> = [lowest].into_iter().chain(storeys.windows(2).map(divide)).chain([highest]).collect();
        edges.windows(2).map(|pair| [pair[0], pair[1]]).collect()
    }
}
