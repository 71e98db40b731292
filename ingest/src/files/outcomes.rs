//! How a row's try ended, where its event's name alone does not say: a second column, or a count of deaths.

use playheat_schema::{
    Kind,
    json::Member,
    read::{
        Draft,
        names::{known_type, plain, words},
    },
    settings::Input,
};

use super::columns::{Column, Sample, core_of, text_of, value_at};

/// What a game calls the thing that is won or lost.
const UNITS: [&str; 13] = [
    "level",
    "stage",
    "round",
    "game",
    "match",
    "run",
    "mission",
    "wave",
    "puzzle",
    "map",
    "attempt",
    "try",
    "progression",
];
/// With a unit or alone, these name an event that ends a try either way.
const ENDINGS: [&str; 10] =
    ["end", "ended", "finish", "finished", "over", "result", "outcome", "done", "summary", "progression"];
/// Ways of ending that are no event's name, beside those that are.
const OUTCOMES: [(Kind, &[&str]); 3] = [
    (
        Kind::Complete,
        &["pass", "passed", "clear", "cleared", "succeeded", "successful", "solved", "beaten", "finished"],
    ),
    (Kind::Fail, &["defeat", "defeated", "timeout", "timedout", "timeup", "timesup", "outoftime"]),
    (
        Kind::Quit,
        &["abandon", "abandoned", "abort", "aborted", "exit", "exited", "gaveup", "giveup", "restart", "restarted"],
    ),
];
const DEATH_COUNTS: [&str; 7] =
    ["deaths", "deathcount", "deathscount", "numdeaths", "numberofdeaths", "timesdied", "leveldeaths"];

fn is_among(word: &str, table: &[&str]) -> bool {
    table.contains(&word)
}

/// The outcome that a word such as `Win` or `timeout` names.
fn kind_of(word: &str) -> Option<Kind> {
    let is_of_a_try = |kind: &Kind| kind.is_outcome() || matches!(kind, Kind::Start | Kind::Quit);
    let listed = || OUTCOMES.iter().find(|(_, names)| is_among(&plain(word), names)).map(|(kind, _)| *kind);
    known_type(word).map(Kind::of).filter(is_of_a_try).or_else(listed)
}

/// Our type for their name, by `[input] types` or by itself.
pub fn our_type<'i>(theirs: &'i str, input: &'i Input) -> Option<&'i str> {
    let mapped = input.types.get(theirs).map(String::as_str);
    known_type(mapped.unwrap_or(theirs)).or(mapped)
}

/// The type that a name such as `BEGIN.0`, `wave_cleared` or `DieByGoomba` suggests.
pub fn likely_type(name: &str) -> Option<&'static str> {
    let mut words = words(name);
    words.retain(|word| !is_among(word, &UNITS) && word != "player" && !word.starts_with(char::is_numeric));
    let kind = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [only] => kind_of(only)?,
        ["death" | "die" | "died" | "dead" | "killed", "by" | "from" | "to", ..] => Kind::Death,
        [what, "death"] if !is_among(what, &["enemy", "boss", "npc", "monster"]) => Kind::Death,
        _ => return None,
    };
    kind.name()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutcomeColumn {
    /// Such as `result`, which holds words.
    Words,
    /// Such as `won`, which holds yes or no.
    Flag,
}

impl OutcomeColumn {
    pub fn named(name: &str) -> Option<Self> {
        core_of(name, &[&UNITS, &["is", "has", "did", "was", "player", "end"]], &|word| match word {
            "result" | "outcome" | "status" => Some(Self::Words),
            _ => (kind_of(word) == Some(Kind::Complete)).then_some(Self::Flag),
        })
    }

    fn read(self, value: &str, input: &Input) -> Option<Kind> {
        if let Some(ours) = input.types.get(value) {
            return kind_of(ours);
        }
        // Beside `result`, a number may be a code or a score.
        match (value.to_ascii_lowercase().as_str(), self) {
            ("true", _) | ("1" | "1.0" | "yes" | "y" | "t", Self::Flag) => Some(Kind::Complete),
            ("false", _) | ("0" | "0.0" | "no" | "n" | "f", Self::Flag) => Some(Kind::Fail),
            _ => kind_of(value),
        }
    }
}

/// What a file's first rows say about how its tries end.
#[derive(Default)]
pub struct Outcomes {
    pub column: Option<(String, OutcomeColumn)>,
    /// No other column says what type a row is, so every row ends a try.
    pub is_the_type: bool,
    /// What the file's own events already say, which an ending must not say again.
    said: Vec<Kind>,
    /// The column is filled for events of any kind and never says "won", so it is no guide to a `complete`.
    is_filler: bool,
    /// The column that counts the deaths before each row's outcome.
    pub deaths: Option<String>,
}

/// A row's type, where it is not the one that its event's name gives.
pub struct Outcome {
    /// `None` for a word that is not known, such as `draw`.
    pub kind: Option<Kind>,
    /// What the second column says.
    pub word: Option<String>,
}

impl Outcome {
    pub fn apply(&self, draft: &mut Draft) {
        let as_it_is = || self.word.clone().map(Into::into);
        draft.type_name = self.kind.and_then(Kind::name).map(Into::into).or(draft.type_name.take()).or_else(as_it_is);
        // `timeout` says why a try was lost, and `lose` does not.
        let reason = self.word.as_deref().filter(|word| self.kind == Some(Kind::Fail) && plain(word).contains("time"));
        draft.cause = draft.cause.take().or(reason.map(Into::into));
    }

    /// What to call such rows, if `name` alone will not do: `level_end (win)`.
    pub fn label(self, name: Option<&str>) -> Option<String> {
        let word = self.word.filter(|word| Some(word.as_str()) != name)?;
        Some(name.map_or_else(|| word.clone(), |name| format!("{name} ({word})")))
    }
}

impl Outcomes {
    /// `names` has each row's event name, if it has one. `free` are the columns that feed no other field.
    pub fn of(
        sample: &Sample<'_>,
        names: &[Option<String>],
        free: &[&Column],
        type_path: Option<&str>,
        input: &Input,
    ) -> Self {
        let mut distinct: Vec<&str> = names.iter().flatten().map(String::as_str).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let (endings, others): (Vec<&str>, Vec<&str>) = distinct.iter().partition(|name| is_ending(name, input));
        let said = distinct.iter().filter_map(|name| our_type(name, input)).map(Kind::of).collect();
        let mut outcomes = Self { said, ..Self::default() };

        let has_no_type = type_path.is_none() && !input.defaults.contains_key("type");
        let mut most = 0;
        for column in free {
            let Some(kind) = OutcomeColumn::named(column.name()) else { continue };
            let is_the_type = has_no_type || type_path == Some(&column.path);
            let read = |row: &&[Member<'_>]| kind.read(text_of(&value_at(row, &column.path)?)?, input);
            let on = |events: &[&str]| {
                let is_one = |name: &Option<String>| name.as_deref().is_some_and(|name| events.contains(&name));
                let rows = sample.rows.iter().zip(names).filter(|(_, name)| is_the_type || is_one(name));
                rows.filter_map(|(row, _)| read(row)).collect::<Vec<Kind>>()
            };
            let read_on_endings = on(&endings);
            if read_on_endings.len() > most {
                most = read_on_endings.len();
                outcomes.column = Some((column.path.clone(), kind));
                outcomes.is_the_type = is_the_type;
                outcomes.is_filler =
                    !is_the_type && !read_on_endings.contains(&Kind::Complete) && !on(&others).is_empty();
            }
        }

        // Beside other events, such a column is a running count of deaths that are logged themselves.
        let counted = free.iter().find(|column| is_among(&plain(column.name()), &DEATH_COUNTS)).filter(|column| {
            let ends_a_level = |(row, name): (&&[Member<'_>], &Option<String>)| {
                matches!(
                    outcomes.kind(name.as_deref(), row, input),
                    Some(Kind::Complete | Kind::Fail | Kind::Quit) | None
                )
            };
            let has_other_events = !outcomes.is_the_type && others.iter().any(|name| our_type(name, input).is_none());
            sample.values(column).any(|value| value.as_str().is_some_and(|count| count.parse::<f64>().is_ok()))
                && !has_other_events
                && sample.rows.iter().zip(names).all(ends_a_level)
        });
        outcomes.deaths = counted.map(|column| column.path.clone());
        outcomes
    }

    /// The columns that are read here, each with what it is read as.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let outcome =
            self.column.iter().map(|(path, _)| (path.as_str(), if self.is_the_type { "type" } else { "outcome" }));
        outcome.chain(self.deaths.iter().map(|path| (path.as_str(), "deaths")))
    }

    pub fn read(&self, name: Option<&str>, row: &[Member<'_>], input: &Input) -> Option<Outcome> {
        if name.is_some_and(|name| input.types.contains_key(name)) {
            return None;
        }
        let own = name.and_then(known_type).map(Kind::of);
        let is_new = |kind: &Kind| self.is_the_type || own.is_some() || !self.said.contains(kind);
        let asks_column = || {
            self.is_the_type || name.is_some_and(|name| is_ending(name, input) && !(own.is_some() && self.is_filler))
        };
        if let Some((path, column)) = self.column.as_ref().filter(|_| asks_column())
            && let Some(word) = value_at(row, path).as_ref().and_then(text_of)
        {
            let kind = column.read(word, input).filter(is_new);
            // A `game_over` for `death` follows a `death` of its own, if the file has those.
            let repeats_a_death = kind == Some(Kind::Death) && !self.is_the_type && self.said.contains(&Kind::Death);
            return (own.is_none() || (kind.is_some() && !repeats_a_death))
                .then(|| Outcome { kind, word: Some(word.to_owned()) });
        }
        let kind = name.filter(|_| own.is_none()).and_then(of_a_level).filter(is_new)?;
        Some(Outcome { kind: Some(kind), word: None })
    }

    /// A row's kind by any means, or `None` if it has no type.
    pub fn kind(&self, name: Option<&str>, row: &[Member<'_>], input: &Input) -> Option<Kind> {
        let name = name.or(input.defaults.get("type").map(|label| label.0.as_str()));
        let by_name = || name.map(|name| our_type(name, input).map_or(Kind::Custom, Kind::of));
        self.read(name, row, input).and_then(|outcome| outcome.kind).or_else(by_name)
    }
}

/// Whether the event may end a try either way. Games send `level_complete` and `game_over` for both.
fn is_ending(name: &str, input: &Input) -> bool {
    let is_worded_so = || core_of(name, &[&UNITS, &ENDINGS], &|word| is_among(word, &ENDINGS).then_some(())).is_some();
    !input.types.contains_key(name) && (known_type(name) == Some("complete") || is_worded_so())
}

/// The type of `WonLevel` or `level_cleared`. A wave or a round may be only part of a level.
fn of_a_level(name: &str) -> Option<Kind> {
    if !name.as_bytes().windows(5).any(|letters| letters.eq_ignore_ascii_case(b"level")) {
        return None;
    }
    let verb = |word: &str| kind_of(word).filter(|kind| *kind != Kind::Quit && !is_among(word, &ENDINGS));
    core_of(name, &[&["level"]], &verb)
}
