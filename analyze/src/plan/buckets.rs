//! Values along one axis, in buckets of their leading bits. Each keeps its exact ends, and all merge exactly.

/// Buckets for each power of two.
const PAGE: usize = 64;
/// One for each sign and exponent.
const PAGES: usize = 512;
const EMPTY: Bucket = Bucket { count: 0, low: f32::INFINITY, high: f32::NEG_INFINITY };

#[derive(Clone, Copy, Debug)]
pub struct Bucket {
    pub count: u64,
    pub low: f32,
    pub high: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Buckets {
    /// Each page's place in `pages`, if it has one.
    places: Vec<u16>,
    pages: Vec<[Bucket; PAGE]>,
}

impl Buckets {
    /// Its ends must not be NaN.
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

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = Bucket> {
        self.pages.as_flattened().iter().copied().filter(|bucket| bucket.count > 0)
    }
}
