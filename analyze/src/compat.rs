//! Public items that the product no longer uses. They stay so that programs written against a release still compile.

use crate::heat::{Frame, Grid, Layer};

impl Grid {
    #[deprecated = "add the points to a `Layer`, and take its grid"]
    pub fn of_points(frame: &Frame, points: &[[f32; 3]]) -> Self {
        let mut layer = Layer::default();
        points.iter().for_each(|point| layer.add(frame, *point));
        layer.grid
    }
}
