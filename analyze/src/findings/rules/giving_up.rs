//! `giving_up`: a level loses far more of its players than the others do.

use std::cmp::Reverse;

use super::*;
use crate::report::Point;

/// The level that the most players left on. Until anyone has, it is the one that most have stopped on.
pub fn worst<'a>(data: &Evidence<'a>) -> Option<&'a Level> {
    let leavers = |level: &&Level| Reverse((data.counts(level.id).quits, data.counts(level.id).may_quit));
    let worst = data.levels.iter().copied().min_by_key(leavers);
    worst.filter(|level| leavers(level) != Reverse((0, 0)) && !data.plan.is_single_life())
}

/// Where on a level most of its leavers were last seen: as words to end a sentence, as a point, and as a place.
pub fn whereabouts(data: &Evidence<'_>, level: &Level) -> (String, Option<Point>, Option<usize>) {
    let quits = data.counts(level.id).quits;
    let of_them = |some: u64| if some == quits { ",".to_owned() } else { format!(", {} of them", count(some)) };
    let places = data
        .places()
        .filter(|(_, place)| place.level == level.id)
        .map(|(number, _)| (data.view.deaths_at(number).touched, number));
    let most = places.max().filter(|(left, _)| 2 * left > quits);
    if let Some((left, number, at)) = most.and_then(|(left, number)| Some((left, number, data.place_point(number)?))) {
        let by = Some(data.place_cause(number)).filter(|cause| cause != "unknown").map(|cause| format!(", by {cause}"));
        let words = format!(
            "{} after a {} at {at}{}",
            of_them(left),
            data.counts(level.id).loss_noun(),
            by.unwrap_or_default()
        );
        return (words, Some(at), Some(number));
    }
    if let Some(spell) = lost_players::worst_spell(data, level).filter(|spell| 2 * spell.gave_up > quits) {
        return (format!("{} after wandering around {}", of_them(spell.gave_up), spell.at), Some(spell.at), None);
    }
    let after = endings::commonest(&data.view.sums, level.id, true).and_then(|(_, checkpoint)| checkpoint);
    (after.map_or_else(String::new, |checkpoint| format!(", mostly after {}", data.name(checkpoint))), None, None)
}

/// A level's share of leavers and that of all the others, and whether the first is large enough to matter.
pub fn shares(data: &Evidence<'_>, level: &Level, all: Ratio) -> Option<([Estimate; 2], bool)> {
    let counts = data.counts(level.id);
    let here = Estimate::share(Ratio::of_players(counts.quits, counts.players))?;
    let others = Estimate::share(Ratio::of_players(all.touched - counts.quits, all.players - counts.players))?;
    Some(([here, others], here.value > most_allowed(data, level, &others)))
}

/// A level that meets its target for completion loses no more than it is meant to.
fn most_allowed(data: &Evidence<'_>, level: &Level, others: &Estimate) -> f64 {
    let meant = level.settings.targets.completion_rate.map_or(0.0, |[low, _]| 1.0 - low + data.limits.target_margin);
    (data.limits.giving_up_ratio * others.value).max(others.value + data.limits.high_loss).max(meant)
}

pub fn everywhere(data: &Evidence<'_>) -> Ratio {
    data.levels
        .iter()
        .map(|level| data.counts(level.id))
        .map(|counts| Ratio::of_players(counts.quits, counts.players))
        .sum()
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let (all, worst) = (everywhere(data), worst(data).map(|level| level.id));
    Candidates::at(data.row().iter().filter(|_| data.row().len() > 1), |level| {
        let (([here, others], is_large), counts) = (shares(data, level, all)?, data.counts(level.id));
        let is_striking = Some(level.id) == worst;
        if counts.quits < 2 || !(is_large || is_striking) {
            return None;
        }
        let ((words, at, place), name) = (whereabouts(data, level), data.title(level.id));
        let [left, players] = [counts.quits, counts.players].map(count);
        let title = format!(
            "{name}: {left} of {players} players gave up{words}. The other levels lose {}.",
            percent(others.value)
        );
        let halfway =
            (data.limits.giving_up_ratio.sqrt() * others.value).max(others.value + data.limits.high_loss / 2.0);
        let p = here.p_above(&Estimate { value: halfway.min(1.0), ..others });
        let at_place = place.map(|number| death_hotspot::advice(&data.place_cause(number)).to_owned());
        let advice = at_place.unwrap_or_else(|| data.way_to_ease(level, true).0);
        let candidate = Candidate::new(GivingUp, title, advice)
            .on(level.id)
            .at(at, place)
            .support(if is_large { p } else { p.max(0.5) }, counts.players)
            .costing(data.level_cost(level.id, counts.quits))
            .fixed_when(Metric::Quits, AtMost(most_allowed(data, level, &others)))
            .chart_of_shares("players who give up")
            .figure("quit_rate", name, here.rate())
            .beside("other levels", others.rate());
        Some(Candidate { is_striking, ..candidate })
    })
}

impl Evidence<'_> {
    /// Advice that fits how a level's tries, or its leavers' last ones, end. Also whether a knob is likely to help.
    pub fn way_to_ease(&self, level: &Level, of_quits: bool) -> (String, bool) {
        let (ending, after) = endings::commonest(&self.view.sums, level.id, of_quits).unwrap_or((Ending::Won, None));
        let (who, after) = (
            if of_quits { "of their last tries" } else { "tries that are not won" },
            after.map(|after| self.name(after)),
        );
        let after = after.map_or_else(String::new, |checkpoint| format!(" after {checkpoint}"));
        let advice = match ending {
            Ending::Died if after.is_empty() => {
                "Ease it: fewer enemies or hazards before lower stats, which ripple through other fights.".into()
            }
            Ending::Died => {
                format!("Most {who} end in death{after}. Ease that part: fewer enemies or hazards before lower stats.")
            }
            Ending::TimedOut => format!(
                "Most {who} run out of time{after}. Give more of it, shorten the way, or make it easier to find."
            ),
            Ending::Failed => {
                format!("Most {who} are failed without a death{after}. Loosen the goal, or hint at how to reach it.")
            }
            Ending::WalkedAway => format!(
                "Most {who} end with the player walking away{after}. Make the next step plain, or the level shorter."
            ),
            _ => "Hardly a try is lost here, so shorten it, or make its way plainer.".into(),
        };
        (advice, ending != Ending::WalkedAway || level.settings.knob.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{levels, report};

    #[test]
    fn a_handful_of_testers_is_enough_and_advice_fits_how_they_left() {
        for (end, advice) in
            [("death cause=bat", "Ease it"), ("fail cause=timeout", "run out of time"), ("quit", "walking away")]
        {
            let leaves = levels(&[0]) + &format!("start level=2; {end}");
            let report = report(
                "preset = 'waves'\n[targets]\nwin_rate = [0.0, 1.0]\nwin_seconds = [0, 99]",
                &[(3, &levels(&[0; 12])), (7, &leaves)],
            );
            let first = report.findings.iter().chain(&report.leads).next().unwrap();
            assert!(
                first.title.starts_with("Level 2: 7 of 10 players gave up") && first.kind == <&str>::from(GivingUp),
                "{first:?}"
            );
            assert!(first.action.text.contains(advice) && first.players_needed.is_none(), "{first:?}");
        }
    }
}
