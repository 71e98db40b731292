//! A picture of a level, drawn from its design.

use image::{Rgb, RgbImage};

use crate::design::{Level, SPIKE_HEIGHT, Thing};

const PIXELS_PER_UNIT: f32 = 18.0;

type Colour = [u8; 3];

/// Fills the level's `bounds` edge to edge.
pub fn draw_level(level: &Level) -> RgbImage {
    let [left, right, top, bottom] = level.bounds();
    let [width, height] = [right - left, top - bottom].map(|side| (side * PIXELS_PER_UNIT) as u32);
    let mut image = RgbImage::new(width, height);
    for column in 0..width {
        let x = left + (column as f32 + 0.5) / PIXELS_PER_UNIT;
        let near = level.pieces.iter().min_by(|one, other| (one.x - x).abs().total_cmp(&(other.x - x).abs()));
        let (floor, hills) =
            (level.floor(x), [5.0 + 1.6 * (x / 7.0).sin() + 0.7 * (x / 2.9).sin(), 2.0 + 1.1 * (x / 4.3 + 2.0).sin()]);
        let in_gap =
            near.is_some_and(|piece| matches!(piece.thing, Thing::Gap { width } if (x - piece.x).abs() < width / 2.0));
        for row in 0..height {
            let y = top - (row as f32 + 0.5) / PIXELS_PER_UNIT;
            let thing = near
                .and_then(|piece| shape(piece.thing, x - piece.x, y - floor))
                .or_else(|| {
                    level
                        .door
                        .filter(|door| (x - door - 0.8).abs() < 0.5 && (0.0..3.2).contains(&(y - floor)))
                        .map(|_| [190, 130, 70])
                })
                .or_else(|| flag(x - level.length, y - floor, [240, 240, 240]));
            let colour =
                thing.unwrap_or_else(|| if y < floor && !in_gap { ground(x, y, floor) } else { sky(y, hills) });
            image.put_pixel(column, row, Rgb(colour));
        }
    }
    image
}

fn sky(y: f32, hills: [f32; 2]) -> Colour {
    let (base, light) = match y {
        _ if y < hills[1] => ([38, 52, 78], (y + 6.0) / 8.0),
        _ if y < hills[0] => ([50, 68, 100], 1.0),
        _ => ([66, 88, 128], 1.25 - y / 20.0),
    };
    base.map(|part: u8| (f32::from(part) * light.clamp(0.25, 1.2)) as u8)
}

fn ground(x: f32, y: f32, floor: f32) -> Colour {
    let course = (y / 0.75).floor();
    let mortar = (y / 0.75).rem_euclid(1.0) < 0.1 || (x / 1.5 + course / 2.0).rem_euclid(1.0) < 0.05;
    match floor - y {
        ..0.35 => [124, 200, 112],
        _ if mortar => [104, 88, 78],
        _ => [138, 116, 98],
    }
}

fn flag(x: f32, y: f32, colour: Colour) -> Option<Colour> {
    let pole = x.abs() < 0.07 && (0.0..2.8).contains(&y);
    (pole || (x > 0.0 && (y - 2.3).abs() < 0.5 - x / 2.4)).then_some(if pole { [210, 210, 215] } else { colour })
}

/// `x` and `y` are from the foot of the thing's middle.
fn shape(thing: Thing, x: f32, y: f32) -> Option<Colour> {
    let disc = |at: [f32; 2], radius: f32| (x - at[0]).hypot(y - at[1]) < radius;
    let block = |half: f32, from: f32, to: f32| x.abs() < half && (from..to).contains(&y);
    match thing {
        Thing::Spikes { width } => {
            let tooth = 1.0 - 2.0 * (((x + width / 2.0) / width * 5.0).rem_euclid(1.0) - 0.5).abs();
            block(width / 2.0, 0.0, 1.6 * SPIKE_HEIGHT * tooth).then_some([240, 240, 248])
        }
        Thing::Enemy(kind) => {
            let body = match kind {
                0 => disc([0.0, 1.3], 0.4) || (x.abs() < 1.1 && (y - 1.3 - 0.4 * x.abs()).abs() < 0.3 - 0.2 * x.abs()),
                1 => {
                    block(0.3, 0.0, 1.1)
                        || disc([0.0, 1.3], 0.33)
                        || (x < -0.4 && disc([-0.1, 0.9], 0.75) && !disc([-0.1, 0.9], 0.63))
                }
                _ => block(0.5, 0.0, 1.75) || ((x + 0.8).abs() < 0.07 && (0.5..2.2).contains(&y)),
            };
            body.then_some(if disc([-0.15, 1.35], 0.1) {
                [20, 20, 20]
            } else {
                [[200, 160, 240], [150, 225, 170], [200, 208, 224]][kind.min(2)]
            })
        }
        Thing::Checkpoint => flag(x, y, [110, 220, 240]),
        Thing::Treasure => {
            block(0.65, 0.0, 0.9).then_some(if (0.5..0.6).contains(&y) { [110, 70, 30] } else { [236, 190, 80] })
        }
        Thing::Gap { .. } | Thing::Step { .. } => None,
    }
}
