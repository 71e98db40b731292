use playheat_analyze::heat::{Affine, Field, Frame, Grid, Layer, Placement, Spot};
use playheat_schema::settings::{Anchor, Bounds, Plane};
use proptest::{prelude::*, test_runner::RngSeed};

const SQUARE: Bounds = Bounds { left: 0.0, right: 128.0, top: 0.0, bottom: 128.0 };

fn points(within: std::ops::Range<f32>) -> impl Strategy<Value = Vec<[f32; 3]>> {
    prop::collection::vec([within.clone(), within.clone(), within], 1..60)
}

fn binned(frame: &Frame, points: &[[f32; 3]]) -> Grid {
    let mut layer = Layer::default();
    points.iter().for_each(|point| layer.add(frame, *point));
    layer.grid
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_grid_and_the_blur_conserve_weight(inside in points(30.0..98.0), outside in points(129.0..1e6), blob in 1.0..8.0) {
        let frame = Frame::new(Plane::Xy, SQUARE, 128, blob);
        let grid = binned(&frame, &[inside.clone(), outside].concat());
        prop_assert_eq!(grid.entries().map(|(_, weight)| weight as usize).sum::<usize>(), inside.len());
        let blobs = Field::splat(&frame, &grid).values.iter().map(|value| f64::from(*value)).sum::<f64>() / (std::f64::consts::TAU * blob * blob);
        prop_assert!((blobs / inside.len() as f64 - 1.0).abs() < 0.002);
    }

    /// The blur is within 0.5% of the peak. Binning moves a point by up to 0.71 pixels, which adds 0.71 / σ of it.
    #[test]
    fn binning_then_blurring_agrees_with_direct_splatting(points in points(0.0..128.0), blob in 5.0..16.0) {
        let frame = Frame::new(Plane::Xy, SQUARE, 128, blob);
        let field = Field::splat(&frame, &binned(&frame, &points));
        let centred = points.iter().map(|point| point.map(|axis| axis.floor() + 0.5)).collect();
        for (points, tolerance) in [(centred, 0.005), (points, 0.005 + 0.71 / blob)] {
            let allowed = tolerance * f64::from(field.peak());
            for (at, value) in field.values.iter().enumerate().step_by(7) {
                let [across, down] = [at % 128, at / 128].map(|axis| axis as f64 + 0.5);
                let away = |[x, y, _]: &[f32; 3]| (f64::from(*x) - across).hypot(f64::from(*y) - down);
                let direct: f64 = points.iter().map(|point| (-0.5 * (away(point) / blob).powi(2)).exp()).sum();
                prop_assert!((direct - f64::from(*value)).abs() <= allowed);
            }
        }
    }

    #[test]
    fn a_point_lands_on_its_pixel_in_every_plane_and_flip(x in 0..200_usize, y in 0..50_usize, flips in any::<[bool; 2]>(), offset in -1e3..1e3) {
        let [across, down] = flips.map(|flipped| if flipped { -2.0 } else { 2.0 });
        let bounds = Bounds { left: offset, right: offset + 200.0 * across, top: -offset, bottom: 50.0 * down - offset };
        let [a, b] = [offset + (x as f64 + 0.5) * across, (y as f64 + 0.5) * down - offset].map(|axis| axis as f32);
        let planes = [(Plane::Xy, [a, b, 9.0]), (Plane::Xz, [a, 9.0, b]), (Plane::Yz, [9.0, a, b]), (Plane::Yx, [b, a, 9.0]), (Plane::Zx, [b, 9.0, a]), (Plane::Zy, [9.0, b, a])];
        for (plane, point) in planes {
            let frame = Frame::new(plane, bounds, 100, 4.0);
            let field = Field::splat(&frame, &binned(&frame, &[point]));
            prop_assert_eq!((field.width, field.values[y * 200 + x]), (200, 1.0));
        }
    }

    #[test]
    fn anchors_put_a_point_on_its_pixel_under_any_rotation(turn in 0.0..6.2_f64, zoom in 0.1..9.0, y_down: bool, pixel in [1.0..799.0, 1.0..599.0]) {
        let hand = if y_down { 1.0 } else { -1.0 };
        let world = |[x, y]: [f64; 2]| [7.0 + zoom * (x * turn.cos() - y * turn.sin()), hand * zoom * (x * turn.sin() + y * turn.cos()) - 40.0];
        let anchors = [[100.0, 500.0], [700.0, 80.0], [650.0, 550.0]].map(|pixel| Anchor { world: world(pixel), pixel });
        for pixel_from_world in [Affine::from_anchors(&anchors, None), Affine::from_anchors(&anchors[..2], Some(y_down))] {
            let [x, y] = pixel_from_world.apply(world(pixel));
            prop_assert!((x - pixel[0]).hypot(y - pixel[1]) < 1e-6);
            let bounds = Placement { path: "".into(), size: [800.0, 600.0], pixel_from_world }.bounds();
            let [x, y] = world(pixel).map(|axis| axis as f32);
            prop_assert!(matches!(Frame::new(Plane::Xy, bounds, 512, 1.0).spot([x, y, 0.0]), Spot::Inside(_)));
        }
    }
}
