//! `lost_players`: players go back and forth at one place, and then give up or take far longer.

use std::cmp::Reverse;

use super::*;
use crate::{figures, playtest::wander, report::Point};

/// Spells are gathered on a grid with this many cells along the level's longer side.
const CELLS: u32 = 12;
/// Where more than this share of spells end in a death, they are a fight.
const FIGHT_SHARE: f64 = 0.25;
/// In a small playtest, even one tester who is lost for this long is worth a mention.
const STRIKING_SECONDS: f64 = 60.0;

pub static LOST: Figure =
    Figure::by(&["level"], |frames| frames.derived(Kind::Position, spells)?.share_of(col("is_lost")));
static SPELLS: Figure = Figure::by(&["level", "column", "cell"], |frames| {
    frames
        .derived(Kind::Position, spells)?
        .filter(col("is_lost"))
        .means_of(&["gave_up", "died", "seconds", "x", "y", "z"])
});
pub static FIGURES: [&Figure; 2] = [&LOST, &SPELLS];

/// A row for each player whose movement on a level is known, with their longest spell if it cost them.
fn spells(frames: &Frames<'_>) -> DataFrame {
    let (plan, mut tries) = (frames.plan, frames.selected.clone());
    tries.retain(|attempt| {
        attempt.sampled && plan.counts_for_findings(attempt) && !plan.level(attempt.level).sheets.is_empty()
    });
    tries.sort_by_key(|attempt| (attempt.player, attempt.level));
    let rows = tries.chunk_by(|one, next| (one.player, one.level) == (next.player, next.level)).map(|tries| {
        let spells = tries.iter().filter_map(|attempt| Some((*attempt, wander::find(plan, attempt)?)));
        let costly = spells.filter(|(attempt, spell)| {
            (spell.ends_try && !attempt.won()) || 3.0 * spell.seconds >= attempt.last().time - attempt.first().time
        });
        let longest = costly.max_by(|one, other| one.1.seconds.total_cmp(&other.1.seconds));
        let ground = &plan.grounds[plan.level(tries[0].level).sheets[0]];
        let spell = longest.map(|(attempt, spell)| {
            let side = ground.width.max(ground.height) as f32 / CELLS as f32;
            let [x, y] = ground.pixel_at(spell.centre).map(|pixel| ((pixel / side) as u32).min(CELLS));
            let (died, gave_up) =
                (spell.ends_try && Ending::of(plan, attempt) == Ending::Died, tries.iter().any(|attempt| attempt.quit));
            (y * 2 * CELLS + x, [gave_up, died], spell.seconds, spell.row.at)
        });
        (tries[0], spell.is_some(), spell.unwrap_or_default())
    });
    frame!(for (one, is_lost, (cell, [gave_up, died], seconds, [x, y, z])) in rows => {
        player: one.player, level: one.level, is_lost: is_lost, cell: cell, gave_up: gave_up, died: died,
        seconds: seconds, x: x, y: y, z: z,
    })
}

pub struct Spell {
    pub at: Point,
    pub gave_up: u64,
    players: u64,
    seconds: f64,
}

/// The place on a level where most players were lost.
pub fn worst_spell(data: &Evidence<'_>, level: &Level) -> Option<Spell> {
    let is_near = |one: Id, other: Id| {
        (one % (2 * CELLS)).abs_diff(other % (2 * CELLS)).max((one / (2 * CELLS)).abs_diff(other / (2 * CELLS))) <= 1
    };
    let around = |column: Id, middle: Id| -> Ratio {
        data.under(&SPELLS, [level.id, column])
            .into_iter()
            .filter(|(cell, _)| is_near(*cell, middle))
            .map(|cell| cell.1)
            .sum()
    };
    let cells = data
        .under(&SPELLS, [level.id, 0])
        .into_iter()
        .filter(|(cell, _)| around(1, *cell).value() <= Some(FIGHT_SHARE));
    let (middle, _) = cells.min_by_key(|(cell, own)| Reverse((around(0, *cell).players, own.players)))?;
    let (gave_up, at) = (around(0, middle), [3, 4, 5].map(|axis| around(axis, middle).value()));
    let at = figures::point(data.plan, level.id, at)?;
    Some(Spell { at, gave_up: gave_up.touched, players: gave_up.players, seconds: around(2, middle).value()? })
}

pub fn look(data: &Evidence<'_>) -> Candidates {
    let threshold = data.limits.lost_share;
    Candidates::at(data.levels_with(&LOST).filter(|_| !data.is(Structure::Arena)), |(level, traced)| {
        let spell = worst_spell(data, level)?;
        let (lost, is_striking) = (Ratio::of_players(spell.players, traced.players), spell.seconds >= STRIKING_SECONDS);
        let rate = lost.rate().filter(|rate| rate.value >= threshold || is_striking)?;
        let left =
            if spell.gave_up > 0 { format!(", and {} of them gave up", count(spell.gave_up)) } else { String::new() };
        let (name, [some, all]) = (data.title(level.id), [spell.players, traced.players].map(count));
        let title = format!(
            "{name}: {some} of {all} players went back and forth around {} for about {} s{left}.",
            spell.at,
            number(spell.seconds)
        );
        let advice = "Make the way on plain here: a light, a sign, a turn of the camera, or a hint after a while.";
        let p = lost.p_above(threshold / 2.0);
        let candidate = Candidate::new(LostPlayers, title, advice)
            .on(level.id)
            .at(Some(spell.at), None)
            .support(if rate.value >= threshold { p } else { p.max(0.5) }, traced.players)
            .costing(data.part_cost(level.id, spell.gave_up, spell.players))
            .fixed_when(Metric::Lost, AtMost(threshold))
            .fact("seconds", spell.seconds)
            .chart_of_shares("players who get lost here");
        Some(Candidate { is_striking, ..candidate.figure("lost", name, rate).band([0.0, threshold]) })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::title;

    fn said(stay: &str, end: &str) -> String {
        let walk = |from: u32, to: u32| {
            (from..to).map(|at| format!("position x={} y={} +0.5;", 4 * at, at % 2)).collect::<String>()
        };
        let script = format!(
            "start level=1; {} {} {}",
            walk(0, 15),
            stay.repeat(12),
            if end == "quit" { end.into() } else { walk(15, 30) + end }
        );
        title(LostPlayers, "", &[(8, &script), (4, &format!("start level=1; {} complete", walk(0, 30)))])
    }

    #[test]
    fn going_back_and_forth_is_being_lost_and_standing_or_fighting_is_not() {
        let paces = [60, 56, 52, 48, 52, 56].map(|x| format!("position x={x} y=0 +0.5;")).concat();
        assert!(
            said(&paces, "complete").starts_with("Level 1: 8 of 12 players went back and forth around (5"),
            "{}",
            said(&paces, "complete")
        );
        assert!(said(&paces, "quit").ends_with("and 8 of them gave up."));
        assert_eq!(said(&"position x=60.2 y=0.3 +0.5; position x=59.7 y=0 +0.5;".repeat(9), "complete"), "");
        assert_eq!(said(&(paces.clone() + "damage cause=boss +0;"), "complete"), "");
        assert_eq!(said("position x=60 y=0 +50;", "quit"), "");
    }
}
