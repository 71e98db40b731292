//! The `visits` frame: what each player did on each level. Its sums give the order of levels, and the doubts about them.

use playheat_schema::{Kind, Settings};
use polars::prelude::DataFrame;

use crate::{
    columns::{frame, totals},
    mend,
    source::{Id, Names, Player},
};

totals! {
    pub struct Visits {
        events, samples, outcomes, wins, placed_fails,
        deaths, placed_deaths, origin_deaths, deaths_at_spawn, repeated_deaths,
        /// Outcomes of those who are not known to be one person.
        unowned_outcomes,
        /// Other outcomes that are all there is of a session with no player.
        single_rows,
        /// Players who reached it, and the sum of how many levels each had reached before.
        players, rank_sum,
        /// Of the players who began here: those with a win, with several, and with several outcomes.
        winners, winners_again, played_on,
    }
}

pub fn of_player(player: &Player, names: &Names, settings: &Settings) -> Vec<(Id, Visits)> {
    let (mut levels, mut reached, death) = (Vec::<(Id, Visits)>::new(), 0, names.id("death"));
    for session in &player.sessions {
        let at_spawn = mend::deaths_at_spawn(&session.rows, settings.thresholds.spawn_kill_seconds);
        for rows in session.rows.chunk_by(|one, next| one.level == next.level) {
            let known = levels.iter().rposition(|(level, _)| *level == rows[0].level);
            let at = known.unwrap_or_else(|| (levels.len(), levels.push((rows[0].level, Visits::default()))).0);
            let (seen, mut played) = (&mut levels[at].1, false);
            seen.events += rows.len() as u64;
            for row in rows {
                played |= row.kind.is_outcome() || matches!(row.kind, Kind::Start | Kind::Spawn | Kind::Position);
                seen.outcomes += u64::from(row.kind.is_outcome());
                match row.kind {
                    Kind::Position => seen.samples += u64::from(row.is_placed()),
                    Kind::Complete => seen.wins += 1,
                    Kind::Fail => seen.placed_fails += u64::from(row.is_placed()),
                    Kind::Custom => seen.repeated_deaths += u64::from(Some(row.type_name) == death),
                    Kind::Death => {
                        seen.deaths += 1;
                        seen.placed_deaths += u64::from(row.is_placed());
                        seen.origin_deaths += u64::from(row.is_at_origin());
                    }
                    _ => {}
                }
            }
            if played && seen.players == 0 {
                (seen.players, seen.rank_sum, reached) = (1, reached, reached + 1);
            }
        }
        for at in at_spawn {
            let level = levels.iter_mut().rfind(|(level, _)| *level == session.rows[at].level);
            level.into_iter().for_each(|(_, seen)| seen.deaths_at_spawn += 1);
        }
    }
    let (is_nobody, is_single_row) = (player.is_nobody(), !player.has_id() && player.rows().nth(1).is_none());
    let (outcomes, wins) = levels.iter().fold((0, 0), |sum, (_, seen)| (sum.0 + seen.outcomes, sum.1 + seen.wins));
    for (_, seen) in levels.iter_mut().filter(|_| is_nobody || is_single_row) {
        *(if is_nobody { &mut seen.unowned_outcomes } else { &mut seen.single_rows }) = seen.outcomes;
    }
    let first = &mut levels[0].1;
    [first.winners, first.winners_again, first.played_on] = [wins > 0, wins > 1, outcomes > 1].map(u64::from);
    levels
}

pub fn table(players: &[Player], names: &Names, settings: &Settings) -> DataFrame {
    let rows = players.iter().flat_map(|player| {
        let owner = player.owner() as i64;
        of_player(player, names, settings).into_iter().map(move |(level, seen)| (owner, level, seen))
    });
    let rows: Vec<_> = rows.collect();
    let keys = frame!(for (owner, level, _) in &rows => { owner: *owner, level: *level });
    crate::columns::with_totals(keys, rows.iter().map(|row| row.2))
}
