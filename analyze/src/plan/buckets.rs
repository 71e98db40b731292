//! Values along one axis, in buckets of their leading bits. Each keeps its exact ends, and all merge exactly.

/// Buckets for each power of two.
const PAGE: usize = 64;
/// One for each sign and exponent.
const PAGES: usize = 512;
/// Values go into their buckets this many at a time, so that those are in the processor's cache for most of them.
const MOST_WAITING: usize = 2_048;
const EMPTY: Bucket = Bucket { count: 0, low: f32::INFINITY, high: f32::NEG_INFINITY };

#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    pub count: u64,
    pub low: f32,
    pub high: f32,
}

impl Bucket {
    fn of(value: f32) -> Self {
        Self { count: 1, low: value, high: value }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Buckets {
    /// Each page's place in `pages`, if it has one.
    places: Vec<u16>,
    pages: Vec<[Bucket; PAGE]>,
    waiting: Vec<f32>,
}

impl Buckets {
    /// It must not be NaN.
    #[inline]
    pub fn add_value(&mut self, value: f32) {
        self.waiting.push(value);
        if self.waiting.len() == MOST_WAITING {
            let mut waiting = std::mem::take(&mut self.waiting);
            waiting.drain(..).for_each(|value| self.add(Bucket::of(value)));
            self.waiting = waiting;
        }
    }

    #[inline]
    pub fn add(&mut self, bucket: Bucket) {
        // Adding zero takes the sign off a negative one.
        let number = ((bucket.low + 0.0).to_bits() >> (32 - (PAGES * PAGE).ilog2())) as usize;
        let known = self.places.get(number / PAGE).and_then(|place| self.pages.get_mut(usize::from(*place)));
        let total = &mut match known {
            Some(page) => page,
            None => self.new_page(number / PAGE),
        }[number % PAGE];
        *total = Bucket {
            count: total.count + bucket.count,
            low: if bucket.low < total.low { bucket.low } else { total.low },
            high: if bucket.high > total.high { bucket.high } else { total.high },
        };
    }

    #[cold]
    fn new_page(&mut self, number: usize) -> &mut [Bucket; PAGE] {
        self.places.resize(PAGES, u16::MAX);
        self.places[number] = self.pages.len() as u16;
        self.pages.reserve_exact(1);
        self.pages.push_mut([EMPTY; PAGE])
    }

    /// In no order. Only adding them to other buckets is sure to bring each together.
    pub fn iter(&self) -> impl Iterator<Item = Bucket> {
        self.pages
            .as_flattened()
            .iter()
            .copied()
            .filter(|bucket| bucket.count > 0)
            .chain(self.waiting.iter().copied().map(Bucket::of))
    }
}
