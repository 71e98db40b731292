use playheat_tuning::{Curve, CurveError};
use proptest::{prelude::*, test_runner::RngSeed};

fn values<const N: usize>(text: &str, levels: [u32; N]) -> [f64; N] {
    let curve: Curve = toml::from_str(text).unwrap();
    levels.map(|level| curve.at(level).unwrap())
}

#[test]
fn one_curve_type_gives_health_time_nodes_and_experience() {
    let health = "step = 1\npieces = [{ from = 1, table = [40, 50, 60, 80, 90, 100] }, { from = 7, linear = { base = 40, slope = 10 } },
        { from = 16, origin = 15, power = { base = 190, scale = 15, exponent = 1.5 } }]";
    assert_eq!(values(health, [4, 7, 16, 20]), [80.0, 110.0, 205.0, 358.0]);
    assert_eq!(
        values("floor = 30\npieces = [{ from = 1, every = 3, linear = { base = 60, slope = -2 } }]", [1, 9, 99]),
        [60.0, 54.0, 30.0]
    );
    assert_eq!(
        values("cap = 12\npieces = [{ from = 1, every = 2, linear = { base = 3, slope = 1 } }]", [1, 2, 20]),
        [3.0, 4.0, 12.0]
    );
    let hybrid = "step = 1\npieces = [{ from = 1, origin = 1, exponential = { base = 100, factor = 2 } },
        { from = 4, origin = 3, logarithmic = { base = 400, scale = 100 } }]";
    assert_eq!(values(hybrid, [1, 3, 4]), [100.0, 400.0, 469.0]);
}

#[test]
fn a_level_without_a_value_is_an_error() {
    let curve = Curve::exponential(2, 1.0, 10.0);
    assert_eq!([curve.at(1), curve.at(999)], [Err(CurveError::NotCovered(1)), Err(CurveError::NotFinite(999))]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fitting_recovers_an_exponential(base in 1.0..1e4, factor in 0.5..2.0) {
        let points: Vec<_> = (3..12).map(|level| (level, Curve::exponential(2, base, factor).at(level).unwrap())).collect();
        let fitted = Curve::fit_exponential(2, &points).unwrap();
        prop_assert!((fitted.0 / base - 1.0).abs() < 1e-9 && (fitted.1 - factor).abs() < 1e-9);
    }
}
