//! `data_quality` for the mistakes that were mended or set aside: what was seen, what was done, and what to log.

use super::*;
use crate::plan::Visits;

struct Mistake {
    subject: &'static str,
    /// How many events, sessions or rows have it.
    cases: u64,
    /// What was seen, and what was done about it.
    title: String,
    advice: String,
}

pub fn all(data: &Evidence<'_>) -> impl Iterator<Item = Candidate> {
    let checks = [
        no_level,
        no_player,
        repeated_deaths,
        deaths_at_spawn,
        placeholder_player,
        sign_in,
        duplicate_rows,
        wrong_clock,
    ];
    checks.into_iter().map(|check| check(data)).filter(|mistake| mistake.cases > 0).map(|mistake| {
        Candidate::new(DataQuality, mistake.title, mistake.advice).about(mistake.subject).fact("cases", mistake.cases)
    })
}

fn total(data: &Evidence<'_>, of: impl Fn(&Level, &Visits) -> u64) -> u64 {
    data.plan.levels.iter().map(|level| of(level, &data.plan.survey.levels[&level.id])).sum()
}

/// Nothing if it is every level.
fn on_levels(data: &Evidence<'_>, is_doubtful: fn(&Level) -> bool) -> String {
    let names: Vec<String> =
        data.levels.iter().filter(|level| is_doubtful(level)).map(|level| data.title(level.id)).collect();
    match names.len() {
        all if all == data.levels.len() => String::new(),
        ..=3 => format!(" on {}", words::list(&names)),
        many => format!(" on {many} levels"),
    }
}

fn no_level(data: &Evidence<'_>) -> Mistake {
    let advice = match data.plan.remarks.likely_level() {
        Some(column) => format!(
            "`{column}` looks like the level. Send it as `level`, or for files set `fields = {{ level = {} }}` under [input].",
            playheat_schema::reading::quoted(column)
        ),
        None => "Send `level` with each `start`, even if the game has only one.".to_owned(),
    };
    Mistake {
        subject: "no_level",
        cases: if data.plan.levels.iter().any(|level| level.doubts.no_level) {
            data.plan.survey.total(|seen| seen.events)
        } else {
            0
        },
        title: format!(
            "No event has a level, though there seem to be several{}. All play is shown as one level, `world`, with no \
             advice on its targets.",
            data.plan.remarks.likely_level().map_or_else(String::new, |column| format!(", perhaps in `{column}`"))
        ),
        advice,
    }
}

fn no_player(data: &Evidence<'_>) -> Mistake {
    let cases = total(data, |_, seen| data.plan.doubts.unowned(seen));
    let done = match data.plan.levels.iter().any(|level| level.doubts.no_player) {
        true => {
            format!("completion, retries and quits are left blank{}", on_levels(data, |level| level.doubts.no_player))
        }
        false => "none counts as a quit".to_owned(),
    };
    Mistake {
        subject: "no_player",
        cases,
        title: format!(
            "{} of {} cannot be tied to a player. Win rates hold, but {done}.",
            count(cases),
            plural(total(data, |_, seen| seen.outcomes), "outcome")
        ),
        advice: "Log a `player` id with every event, or at least a `session` that lasts the whole sitting.".to_owned(),
    }
}

fn repeated_deaths(data: &Evidence<'_>) -> Mistake {
    let (cases, deaths) = (total(data, |_, seen| seen.repeated_deaths), total(data, |_, seen| seen.deaths));
    Mistake {
        subject: "repeated_deaths",
        cases,
        title: format!(
            "{} of {} came within {} s of the same player's last, with no respawn between. Each death is counted once, \
             which leaves {}.",
            count(cases),
            plural(cases + deaths, "death event"),
            crate::mend::repeat_within(data.plan.settings),
            count(deaths)
        ),
        advice: "Log `death` once, as the player dies, and `spawn` when they come back. If players can truly die this \
                 fast, lower `repeat_within`."
            .to_owned(),
    }
}

fn deaths_at_spawn(data: &Evidence<'_>) -> Mistake {
    let on_those =
        |of: fn(&Visits) -> u64| total(data, |level, seen| if level.doubts.deaths_at_spawn { of(seen) } else { 0 });
    let cases = on_those(|seen| seen.deaths_at_spawn);
    Mistake {
        subject: "deaths_at_spawn",
        cases,
        title: format!(
            "{} of {}{} lie exactly where their try began, so they were probably logged after the respawn. They count as \
             deaths, but are left off the maps and out of advice on places.",
            count(cases),
            plural(on_those(|seen| seen.deaths), "death"),
            on_levels(data, |level| level.doubts.deaths_at_spawn)
        ),
        advice: "Log `death` with the player's position before the game moves them back.".to_owned(),
    }
}

fn placeholder_player(data: &Evidence<'_>) -> Mistake {
    let placeholders = &data.plan.survey.placeholders;
    let (cases, ids) = (placeholders.values().sum(), placeholders.keys().take(3).map(|id| format!("`{id}`")));
    Mistake {
        subject: "placeholder_player",
        cases,
        title: format!(
            "{} a placeholder for a player id: {}. It is read as no player, so each session counts as a player of its own.",
            if cases == 1 { "1 session has".to_owned() } else { format!("{} sessions have", count(cases)) },
            words::list(&ids.collect::<Vec<_>>())
        ),
        advice: "Where the platform gives no id, make a random one on the first start and keep it.".to_owned(),
    }
}

fn sign_in(data: &Evidence<'_>) -> Mistake {
    let cases = data.plan.remarks.sign_ins;
    Mistake {
        subject: "sign_in",
        cases,
        title: format!(
            "In {}, only some events have a player, as when one signs in. The rest are counted as that player's too.",
            plural(cases, "session")
        ),
        advice: "Send one `player` id from the first event on, such as a random one that the device keeps.".to_owned(),
    }
}

fn duplicate_rows(data: &Evidence<'_>) -> Mistake {
    let cases = data.plan.remarks.reading.as_ref().map_or(0, |reading| reading.duplicate_rows);
    Mistake {
        subject: "duplicate_rows",
        cases,
        title: format!(
            "Some of a workbook's sheets repeat {} of its other sheets. Each row is read once.",
            plural(cases, "row")
        ),
        advice: "Keep each row in one sheet. If these rows are different tries, give them a `player` and a `time`."
            .to_owned(),
    }
}

fn wrong_clock(data: &Evidence<'_>) -> Mistake {
    let cases = data.plan.remarks.wrong_dates;
    Mistake {
        subject: "wrong_clock",
        cases,
        title: format!(
            "The date of {} is in the future or centuries ago, as from a wrong clock or another calendar. The play \
             counts, but those dates are not used.",
            plural(cases, "event")
        ),
        advice: "Log `time` as a Unix time, or format it with the invariant culture. Over HTTP, send `sent_at` too."
            .to_owned(),
    }
}
