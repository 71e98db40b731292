//! Events become tries, tries become a summary, and the summary becomes figures, heat and findings.
//!
//! The analysis is a fold over parts of whole players, in three passes: `plan` fixes level order and map frames,
//! `observe` sums, and `observe::places` measures what needs those sums first. Everything merges exactly.

mod figures;
mod filter;
mod findings;
mod fold;
pub mod heat;
mod mend;
mod observe;
mod plan;
mod releases;
pub mod report;
pub mod source;
pub mod stats;
mod tries;
mod tune;
mod views;
pub mod words;

use std::{collections::BTreeSet, sync::Arc};

pub use filter::Condition;
use filter::{Exclusion, Selection};
use fold::Fold;
pub use plan::ImageSize;
use plan::Plan;
use playheat_schema::{
    Settings,
    time::{self, Micros},
};
use playheat_tuning::{Tuning, VERSION_TAG};
use report::Report;
use source::Source;
use views::Views;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there are no events to report on")]
    NoEvents,
    #[error(
        "all {0} events are left out by `exclude`, or come from an editor (report on those with --where editor=true)"
    )]
    AllExcluded(u64),
    #[error("none of the {0} events match --since, --until, --build and --where; loosen them")]
    NothingSelected(u64),
    #[error(
        "--where names `{key}`, which is no field or tag here. Use one of: level, build, platform, player, session, type, cause, name{tags}"
    )]
    UnknownKey { key: String, tags: String },
    #[error("no player has the build or version `{build}`; there are: {known}")]
    UnknownBuild { build: String, known: String },
    #[error(transparent)]
    Store(#[from] playheat_store::Error),
    #[error("{0}")]
    Cache(String),
    #[error("polars: {0}")]
    Polars(polars::error::PolarsError),
}

impl From<polars::error::PolarsError> for Error {
    fn from(error: polars::error::PolarsError) -> Self {
        Self::Polars(error)
    }
}

/// What to report on.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub game: String,
    pub now: Micros,
    pub since: Option<Micros>,
    pub until: Option<Micros>,
    pub build: Option<String>,
    pub baseline: Option<String>,
    pub conditions: Vec<Condition>,
    /// Just the level table and the death maps.
    pub quick: bool,
    /// Every version that was pushed, oldest first.
    pub tunings: Arc<[Tuning]>,
}

pub fn analyze(
    source: &dyn Source,
    settings: &Settings,
    request: &Request,
    image_size: ImageSize<'_>,
) -> Result<Report> {
    let (names, input) = (source.names(), source.input());
    let fold = Fold { source, exclusion: Exclusion::new(settings, &request.conditions, names), settings };
    let selection = Selection::new(request.since, request.until, &request.conditions, names)?;
    let releases = names.tag_named(VERSION_TAG).map(filter::Key::Tag).into_iter().chain([filter::Key::Build]);
    let survey = fold.survey(&releases.fold(selection.clone(), |selection, key| selection.without(key)))?;
    match (input.read - input.rejected, survey.events) {
        (0, _) => return Err(Error::NoEvents),
        (stored, 0) => return Err(Error::AllExcluded(stored)),
        _ => {}
    }
    let plan = Plan::new(survey, source.remarks(), settings, names, request, image_size);
    let views = Views::gather(&fold, &plan, selection, request)?;
    let all = views.all();
    if all.summary.events == 0 {
        return Err(Error::NothingSelected(plan.survey.events));
    }

    let experiments = figures::experiments::compare(&plan, &all.summary);
    let steering = tune::Steering::new(&plan, &views);
    let case = findings::Case::new(&plan, &views, &experiments, &steering, input);
    let judged = if plan.quick { Default::default() } else { findings::judge(&case) };
    let named_places: BTreeSet<usize> =
        judged.findings.iter().chain(&judged.leads).filter_map(|finding| finding.place).collect();
    let unknown = fold
        .exclusion
        .unknown_keys
        .iter()
        .map(|key| format!("`exclude` names `{key}`, which is no field or tag here."));
    Ok(Report {
        format: report::FORMAT,
        game: request.game.clone(),
        structure: plan.rules.structure,
        events: all.summary.events,
        sessions: all.summary.sessions,
        players: all.summary.players,
        input,
        reading: plan.remarks.reading.clone(),
        period: all.summary.dates.map(|dates| dates.map(time::format)),
        filters: request.filters(),
        quick: request.quick,
        builds: views.builds(&plan),
        warnings: plan
            .warnings
            .iter()
            .cloned()
            .chain(plan.remarks.reading.iter().flat_map(|reading| reading.warnings.clone()))
            .chain(unknown)
            .chain(request.conditions.iter().filter_map(|condition| condition.warning(names)))
            .chain(views.warnings.clone())
            .collect(),
        event_types: figures::tables::event_types(&plan, &all.summary),
        levels: figures::levels::all(&plan, &views, &named_places),
        world: figures::levels::world(&plan, &views),
        tuning: steering.advice(&judged.findings, views.versions(&plan)),
        dda: tune::replay::figures(&plan, &all.summary.tally),
        findings: judged.findings,
        leads: judged.leads,
        experiments: experiments.into_iter().map(|experiment| experiment.into_report(&plan)).collect(),
        fairness: judged.fairness,
        threats: figures::tables::threats(&plan, &views.advice().summary),
        stats: figures::tables::stats(&plan, &views.advice().summary),
        choices: figures::tables::choices(&plan, &views.advice().summary),
        complexity: figures::complexity::fit(&plan, &views.advice().summary),
        unlock: figures::tables::unlock(&plan),
        fixed: None,
        facets: figures::facets::of(names, &plan.survey),
    })
}

impl Request {
    fn filters(&self) -> Vec<String> {
        let dates = [("since", self.since), ("until", self.until)]
            .map(|(word, date)| Some(format!("{word} {}", time::format(date?))));
        let build = self.build.as_ref().map(|build| format!("build={build}"));
        dates.into_iter().chain([build]).flatten().chain(self.conditions.iter().map(Condition::to_string)).collect()
    }
}
