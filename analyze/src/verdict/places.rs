//! Each deadly place in one release against the same place in another.

use playheat_schema::settings::Structure;

use super::{Change, Estimate, Unit};
use crate::{
    figures::levels::{DEATHS_PER_MINUTE, DEATHS_PER_VISIT},
    plan::Plan,
    source::Id,
    stats::Ratio,
    views::{View, Views},
};

/// Of the false alarms allowed in a comparison, these parts go to other ground and to hazards.
const SHARES: [f64; 2] = [0.05, 0.2];
const AGREES_AT: f64 = 0.05;

/// Deaths per try also move when another hazard does. Those against what else befalls players then do not.
pub fn against_the_rest(plan: &Plan<'_>, view: &View, level: Id, deaths: Ratio) -> Option<Estimate> {
    let (counts, hits) = (view.counts(level), deaths.top());
    let figure = match plan.structure {
        Structure::Arena => &DEATHS_PER_MINUTE,
        Structure::World => &DEATHS_PER_VISIT,
        _ => return Estimate::rough_share(hits, hits + counts.wins as f64, deaths.touched + counts.completed),
    };
    let (all, spread) = (Estimate::count(view.sums.get(figure, [level]))?, (hits / deaths.even_hits()).max(1.0));
    Some(Estimate { value: hits / all.n, worth: all.n / spread, ..all })
}

/// Whether figures against the rest agree that one side is the deadlier. Where nobody wins, they cannot object.
pub fn rest_agrees(deadlier: Option<Estimate>, safer: Option<Estimate>) -> bool {
    let has_no_wins = |side: Option<Estimate>| side.is_none_or(|side| side.unit == Unit::Share && side.value == 1.0);
    (has_no_wins(deadlier) && has_no_wins(safer))
        || deadlier.zip(safer).is_some_and(|(deadlier, safer)| deadlier.p_above(&safer) <= AGREES_AT)
}

pub fn is_per_pass(pair: [&View; 2], sheet: usize) -> bool {
    pair.iter().all(|view| view.has_risk_per_pass(sheet))
}

/// With the places' numbers. `strictness` divides the false alarms that are allowed.
pub fn changes(plan: &Plan<'_>, views: &Views, pair: [&View; 2], strictness: f64) -> Vec<(usize, Change)> {
    let places = &views.places.all;
    let looks =
        [false, true].map(|is_hazard| places.iter().filter(|place| place.is_hazard == is_hazard).count() as f64);
    let change = |number: usize| {
        let (place, allowed) = (&places[number], plan.settings.thresholds.false_alarm_rate);
        let [before, after] = pair.map(|view| view.risk_per(is_per_pass(pair, place.sheet), number, place.sheet));
        let (before, after) = before.zip(after)?;
        let p_needed =
            allowed * SHARES[usize::from(place.is_hazard)] / looks[usize::from(place.is_hazard)] / strictness;
        let change = Change::between(Estimate::share(before.deaths)?, Estimate::share(after.deaths)?, p_needed);
        let [old, new] =
            [(0, before), (1, after)].map(|(at, risk)| against_the_rest(plan, pair[at], place.level, risk.deaths));
        let is_its_own = after.per_pass
            || if after.value() > before.value() { rest_agrees(new, old) } else { rest_agrees(old, new) };
        is_its_own.then_some((number, change))
    };
    (0..places.len()).filter_map(change).collect()
}
