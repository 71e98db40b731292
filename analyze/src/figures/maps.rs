//! The maps that a sheet's data allows.

use std::sync::Arc;

use crate::{
    heat::{Heat, Layer, Side, routes},
    plan::Plan,
    report::{Map, MapKind, Maps},
    views::{SheetGrids, View, Views},
};

pub fn of_sheet(plan: &Plan<'_>, views: &Views, index: usize) -> Maps {
    let (sheet, all) = (&plan.sheets[index], views.all());
    let none = SheetGrids::default();
    let is_played = |level: &crate::plan::Level| level.sheets.contains(&index) && all.counts(level.id).players > 0;
    let Some(grids) = all.sheets.get(&index).or_else(|| plan.levels.iter().any(is_played).then_some(&none)) else {
        return Maps::new();
    };
    let traffic = (grids.samples.drawn > 0).then(|| Arc::new(grids.movement.through.clone()));
    let map = |layer: &Layer, heat| Map {
        png: String::new(),
        layer: String::new(),
        bounds: sheet.frame.bounds,
        plane: sheet.frame.plane,
        blob: sheet.frame.blob,
        drawn: layer.drawn,
        outside: layer.outside.values().sum(),
        unplaced: layer.unplaced,
        fails: grids.fails,
        compares: None,
        sheet: sheet.clone(),
        heat,
        outline: traffic.clone(),
        edge_marks: layer.outside.iter().map(|(edge, events)| (edge.map(|axis| axis as f32), *events)).collect(),
        routes: Vec::new(),
    };
    let of_events = |layer: &Layer| map(layer, Heat::Events(layer.grid.clone()));
    let mut maps = Maps::from([(MapKind::Deaths, of_events(&grids.deaths))]);
    for (kind, layer) in
        [(MapKind::Quits, &grids.quits), (MapKind::Killers, &grids.killers), (MapKind::Events, &grids.picked)]
    {
        maps.extend((layer.drawn > 0 || !layer.outside.is_empty()).then(|| (kind, of_events(layer))));
    }
    if let Some(traffic) = &traffic {
        let routes = if sheet.frame.is_strip() { Vec::new() } else { routes::find(&sheet.frame, &grids.movement.flow) };
        maps.insert(MapKind::Traffic, Map { routes, ..map(&grids.samples, Heat::Traffic((**traffic).clone())) });
        let risk = Heat::Risk { weights: grids.risk.clone(), traffic: grids.movement.near.clone() };
        maps.extend(all.has_risk_per_pass(index).then(|| (MapKind::Risk, map(&grids.deaths, risk))));
    }
    if let Some(pair) = views.mapped_pair()
        && let [Some(before), Some(after)] =
            pair.map(|view| view.sheets.get(&index).filter(|grids| grids.counted_tries > 0))
        && before.deaths.drawn + after.deaths.drawn > 0
    {
        let side = |grids: &SheetGrids| Side {
            deaths: grids.counted_deaths.clone(),
            variance: grids.variance.clone(),
            tries: grids.counted_tries as f64,
        };
        let (old, new) = (&before.deaths, &after.deaths);
        let change = Map {
            drawn: old.drawn + new.drawn,
            outside: old.outside.values().chain(new.outside.values()).sum(),
            unplaced: old.unplaced + new.unplaced,
            compares: Some(pair.map(|view| label(plan, view))),
            ..map(&Layer::default(), Heat::Change { before: side(before), after: side(after) })
        };
        maps.insert(MapKind::Change, change);
    }
    maps
}

fn label(plan: &Plan<'_>, view: &View) -> String {
    if view.tag.is_some() { view.name(plan) } else { format!("build {}", view.name(plan)) }
}
