//! What to push next, and how dynamic difficulty would have gone.

pub mod replay;
mod response;
mod steps;

pub use steps::{STEERED, Steering, rounded_knob};
