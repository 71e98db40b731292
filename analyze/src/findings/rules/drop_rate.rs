//! `drop_rate`: a loot table does not pay at its designed odds.

use super::*;

pub static DROPS: Figure = Figure::by(&["cause", "name"], |frames| {
    let drops = frames.derived(Kind::Drop, |frames| frames.events(|row| row.kind == Kind::Drop))?;
    drops.filter(col("nth").lt(lit(resource_imbalance::MOST_EVENTS))).share_of(lit(1.0))
});

pub fn look(data: &Evidence<'_>) -> Candidates {
    let threshold = data.limits.drop_rate_error;
    let mut looked = Candidates::default();
    for (table, odds) in &data.plan.settings.drops {
        let Some(id) = data.plan.names.id(table) else { continue };
        let rolls: f64 = data.under(&DROPS, [id]).iter().map(|(_, drops)| drops.bottom()).sum();
        let players = data.under(&DROPS, [id]).iter().map(|(_, drops)| drops.players).max().unwrap_or(0);
        let items = odds.iter().filter(|(_, designed)| rolls > 0.0 && **designed > 0.0);
        let items = Candidates::at(items, |(item, &designed)| {
            let drops = data.plan.names.id(item).map_or(0.0, |item| data.get(&DROPS, [id, item]).bottom());
            // Rolls are independent, so it does not matter whose they are.
            let ratio = Ratio::of_players(drops as u64, rolls as u64);
            let rate = ratio.rate().filter(|rate| (rate.value / designed - 1.0).abs() >= threshold)?;
            let (p, goal) = if rate.value < designed {
                (ratio.p_below(designed * (1.0 - threshold / 4.0)), AtLeast(designed * (1.0 - threshold)))
            } else {
                (ratio.p_above(designed * (1.0 + threshold / 4.0)), AtMost(designed * (1.0 + threshold)))
            };
            let dry_run = (3.0 / designed).round();
            let dry = |chance: f64| (1.0 - chance).powf(dry_run);
            let wait = if drops > 0.0 {
                format!("{} tries", number(1.0 / rate.value))
            } else {
                format!("over {} tries", number(rolls))
            };
            let title = format!(
                "The loot table {table} gives {item} {} of the time, against a designed {}.",
                percent(rate.value),
                percent(designed)
            );
            let advice = format!(
                "Check its roll. Players now wait {wait} for one, not {}, and {} go {dry_run} tries without, not {}.",
                number(1.0 / designed),
                percent(dry(rate.value)),
                percent(dry(designed))
            );
            let candidate = Candidate::new(DropRate, title, advice)
                .about(table)
                .support(2.0 * p, players)
                .costing(Cost::touching(players, data.players))
                .knob(&format!("drops.{table}.{item}"), Some(words::rounded(rate.value, 3)), designed)
                .fixed_when(Metric::Drops { table: table.clone(), item: item.clone() }, goal)
                .fact("item", item)
                .fact("designed", designed)
                .chart_of_shares(format!("rolls that give {item}"));
            Some(candidate.figure("observed", "observed", rate).beside("designed", Rate::exact(designed)))
        });
        // Odds add up to one, so one wrong item drags the others with it. The furthest off speaks for the table.
        let off = |one: &Candidate| {
            one.finding.action.from.zip(one.finding.action.to).map_or(0.0, |(from, to)| (from / to).ln().abs())
        };
        let is_further = |one: &Candidate, other: &Candidate| {
            one.p.max(1e-6).total_cmp(&other.p.max(1e-6)).then(off(other).total_cmp(&off(one)))
        };
        let furthest = items.candidates.into_iter().min_by(is_further);
        looked = looked.and(Candidates { looks: items.looks, candidates: furthest.into_iter().collect() });
    }
    looked
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    #[test]
    fn drops_are_set_against_their_designed_odds() {
        let rolls =
            |gems: usize| "drop cause=chest name=gem;".repeat(gems) + &"drop cause=chest name=coin;".repeat(10 - gems);
        let said = |gems| title(DropRate, "[drops.chest]\ngem = 0.3\ncoin = 0.7", &[(60, &rolls(gems))]);
        assert_eq!(said(1), "The loot table chest gives gem 10% of the time, against a designed 30%.");
        assert_eq!(said(3), "");
    }
}
