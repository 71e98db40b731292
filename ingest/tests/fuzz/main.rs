//! Seeded mutation fuzzing of the body reader. `PLAYHEAT_LONG` makes it a long run.

mod check;

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

const BODIES: [&str; 5] = [
    include_str!("bodies/repeats.json"),
    include_str!("bodies/envelope.json"),
    include_str!("bodies/lines.jsonl"),
    include_str!("bodies/posthog.json"),
    include_str!("bodies/form.txt"),
];
const SPLICES: [&str; 26] = [
    "\"",
    "\\",
    "\\u0000",
    "\\ud800",
    "\\u",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\n",
    "\0",
    "é",
    "\u{feff}",
    "\u{2212}",
    "-",
    ".",
    "e999",
    "9223372036854775807",
    "null",
    "\"time\":",
    "\"tags\":",
    "ph_",
    "000",
    " ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: if std::env::var_os("PLAYHEAT_LONG").is_some() { 1_000_000 } else { 10_000 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_body_is_refused_or_accounted_for_and_storable(
        start in select(&BODIES[..]),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(&SPLICES[..]), any::<Option<u8>>()), 1..4),
    ) {
        let mut bytes = start.as_bytes().to_vec();
        for (at, removed, splice, byte) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + removed).min(bytes.len()), byte.map_or(splice.as_bytes().to_vec(), |byte| vec![byte]));
        }
        check::body(&bytes);
    }
}
