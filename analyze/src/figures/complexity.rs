//! Designed complexity against measured difficulty, where levels declare `factors`.

use std::collections::BTreeSet;

use super::levels::FIRST_WINS;
use crate::{
    frames::Sums,
    plan::Plan,
    report::{Complexity, FactorWeight, LevelComplexity},
};

pub fn fit(plan: &Plan<'_>, sums: &Sums) -> Option<Complexity> {
    let measured = |level: &crate::plan::Level| {
        let wins = sums.get(&FIRST_WINS, [level.id]);
        Some(1.0 / wins.value().filter(|rate| *rate > 0.0 && wins.players >= 5)?)
    };
    let levels: Vec<_> = plan
        .levels
        .iter()
        .filter_map(|level| Some((level, level.settings.factors.as_ref()?, measured(level)?)))
        .collect();
    let factors: BTreeSet<&String> = levels.iter().flat_map(|(_, factors, _)| factors.keys()).collect();
    let weights: Vec<f64> =
        factors.iter().map(|factor| plan.settings.factors.get(*factor).copied().unwrap_or(1.0)).collect();
    let columns: Vec<Vec<f64>> = factors
        .iter()
        .map(|name| levels.iter().map(|level| level.1.get(*name).copied().unwrap_or(0.0)).collect())
        .collect();
    let combine = |weights: &[f64]| -> Vec<f64> {
        (0..levels.len()).map(|at| columns.iter().zip(weights).map(|(column, w)| column[at] * w).sum()).collect()
    };
    let designed = combine(&weights);
    let difficulty = centred(&levels.iter().map(|level| level.2.ln()).collect::<Vec<_>>());
    let size = |values: &[f64]| dot(&centred(values), &centred(values)).sqrt();
    // Fewer levels than this would fit any weights at all.
    let refitted = (levels.len() >= factors.len() + 2).then(|| least_squares(&columns, &difficulty));
    let to_designed_scale = refitted.as_ref().map_or(1.0, |refitted| size(&designed) / size(&combine(refitted)));
    let weight = |(at, factor): (usize, &&String)| FactorWeight {
        factor: (*factor).clone(),
        designed: weights[at],
        refitted: refitted
            .as_ref()
            .map(|refitted| refitted[at] * to_designed_scale)
            .filter(|weight| weight.is_finite()),
    };
    (!levels.is_empty()).then(|| Complexity {
        weights: factors.iter().enumerate().map(weight).collect(),
        levels: (levels.iter().zip(&designed))
            .map(|((level, _, tries_per_win), designed)| LevelComplexity {
                level: level.name.clone(),
                designed: *designed,
                tries_per_win: *tries_per_win,
            })
            .collect(),
        correlation: Some(dot(&centred(&designed), &difficulty) / (size(&designed) * size(&difficulty)))
            .filter(|r| r.is_finite()),
    })
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

fn centred(values: &[f64]) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| value - mean).collect()
}

/// By coordinate descent, with a slight ridge so that factors that rise together share their weight.
fn least_squares(columns: &[Vec<f64>], target: &[f64]) -> Vec<f64> {
    const RIDGE: f64 = 0.001;
    let columns: Vec<_> = columns.iter().map(|column| centred(column)).collect();
    let (mut weights, mut left) = (vec![0.0; columns.len()], target.to_vec());
    for _ in 0..2_000 {
        for (weight, column) in weights.iter_mut().zip(&columns).filter(|(_, column)| dot(column, column) > 0.0) {
            let step = (dot(column, &left) / dot(column, column) - RIDGE * *weight) / (1.0 + RIDGE);
            *weight += step;
            left.iter_mut().zip(column).for_each(|(left, value)| *left -= step * value);
        }
    }
    weights
}
