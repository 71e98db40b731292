//! The lines that players travel most.

use super::{
    Frame, Grid,
    walk::{STEPS, cell_index},
};

const MOST_ROUTES: usize = 5;

/// In pixels. Each is found by following the heaviest steps both ways from the heaviest left.
pub fn find(frame: &Frame, flow: &Grid) -> Vec<Vec<[f32; 2]>> {
    let (side, across, down) = frame.cells();
    let flow = flow.to_dense(across * down * STEPS.len());
    let mut taken = vec![false; across * down];
    let mut routes = Vec::new();
    let busiest = flow.iter().copied().max().unwrap_or(0);
    let mut seeds: Vec<_> =
        flow.iter().copied().zip(0_usize..).filter(|(weight, _)| *weight >= 5.max(busiest / 5)).collect();
    seeds.sort_unstable();
    for _ in 0..8 * MOST_ROUTES {
        let Some((weight, seed)) = std::iter::from_fn(|| seeds.pop()).find(|(_, at)| !taken[at / STEPS.len()]) else {
            break;
        };
        let start = [(seed / STEPS.len() % across) as i32, (seed / STEPS.len() / across) as i32];
        let mut line = vec![start];
        for sign in [-1, 1] {
            line.reverse();
            // Never more than a right angle from the first step, so that a route cannot curl up on itself.
            let (mut cell, heading) = (start, seed % STEPS.len());
            loop {
                let choices = [6, 7, 0, 1, 2].into_iter().filter_map(|turn| {
                    let direction = (heading + turn) % STEPS.len();
                    let next = [0, 1].map(|axis| cell[axis] + sign * STEPS[direction][axis]);
                    let next_index =
                        cell_index(next, across, down).filter(|index| !taken[*index] && !line.contains(&next))?;
                    let leaving = if sign > 0 { cell_index(cell, across, down)? } else { next_index };
                    Some((flow[leaving * STEPS.len() + direction], direction, next))
                });
                let Some((_, _, next)) = choices.max().filter(|choice| choice.0 >= 4.max(weight / 25)) else {
                    break;
                };
                cell = next;
                line.push(next);
            }
        }
        for [x, y] in &line {
            let around = (-3..=3).flat_map(|dy| (-3..=3).map(move |dx| [x + dx, y + dy]));
            around.filter_map(|cell| cell_index(cell, across, down)).for_each(|index| taken[index] = true);
        }
        // Milling about in a busy spot gives a long line that goes nowhere.
        let ([x, y], [end_x, end_y]) = (line[0], line[line.len() - 1]);
        let reach = (end_x - x).abs().max((end_y - y).abs()) as usize;
        if reach >= 8 && 2 * reach >= line.len() && routes.len() < MOST_ROUTES {
            let centre = |cells: &[[i32; 2]]| {
                [0, 1].map(|axis| (cells.iter().map(|cell| cell[axis] as f32).sum::<f32>() / 3.0 + 0.5) * side)
            };
            routes.push(line.windows(3).map(centre).collect());
        }
    }
    routes
}
