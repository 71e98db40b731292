//! One game's events, held between requests, and the last few reports on them. These methods block.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use playheat_analyze::{
    report::{Facets, Report},
    source::{self, Stored},
};
use playheat_schema::{Settings, time::Micros};
use playheat_store::{Address, Day, Game, Image};

use super::{Failure, lock, question::Question};

/// A game that loads within this is loaded afresh for a page. A larger one is loaded behind it, for the next.
const QUICK_LOAD: Duration = Duration::from_millis(250);
/// Time alone changes who counts as gone.
const OLDEST: Duration = Duration::from_secs(600);
const FORGET_AFTER: Duration = Duration::from_secs(1_800);
const REPORTS_KEPT: usize = 4;

/// What the database holds at the moment of a request.
#[derive(Clone, PartialEq, Eq)]
pub struct Stamp {
    pub days: Vec<Day>,
    pub erasures: i64,
    pub tuning_version: u32,
}

pub struct Desk {
    game: Game,
    database: Address,
    cache: PathBuf,
    loaded: Mutex<Option<Arc<Loaded>>>,
    refreshing: AtomicBool,
    last_used: Mutex<Instant>,
    /// Of the last report, to offer beside a question that had no answer.
    facets: Mutex<Facets>,
}

pub struct Loaded {
    events: Stored,
    tunings: Arc<[playheat_tuning::Tuning]>,
    pub stamp: Stamp,
    pub now: Micros,
    began: Instant,
    took: Duration,
    reports: Mutex<Vec<Answer>>,
}

struct Answer {
    question: Question,
    images: Vec<Image>,
    report: Result<Arc<Report>, Failure>,
}

impl Desk {
    pub fn new(game: Game, database: Address, cache: PathBuf) -> Self {
        let (loaded, refreshing, facets) = Default::default();
        Self { game, database, cache, loaded, refreshing, last_used: Mutex::new(Instant::now()), facets }
    }

    pub fn is_in_use(&self) -> bool {
        lock(&self.last_used).elapsed() < FORGET_AFTER
    }

    pub fn facets(&self) -> Facets {
        lock(&self.facets).clone()
    }

    /// A page asks for `fresh` events. Its pictures do not, so that they match it.
    pub fn events(self: &Arc<Self>, stamp: &Stamp, fresh: bool) -> Result<Arc<Loaded>, Failure> {
        *lock(&self.last_used) = Instant::now();
        let mut slot = lock(&self.loaded);
        if let Some(loaded) = slot.clone().filter(|loaded| {
            (loaded.stamp.erasures, loaded.stamp.tuning_version) == (stamp.erasures, stamp.tuning_version)
        }) {
            let age = loaded.began.elapsed();
            if !fresh || (loaded.stamp == *stamp && age < OLDEST) {
                return Ok(loaded);
            }
            if loaded.took > QUICK_LOAD {
                // Loading takes at most a tenth of the time, however fast events arrive.
                if age > 10 * loaded.took && !self.refreshing.swap(true, Ordering::SeqCst) {
                    let (desk, stamp) = (self.clone(), stamp.clone());
                    std::thread::spawn(move || desk.refresh(stamp));
                }
                return Ok(loaded);
            }
        }
        *slot = None;
        Ok(slot.insert(self.load(stamp.clone())?).clone())
    }

    fn refresh(&self, stamp: Stamp) {
        match self.load(stamp) {
            Ok(loaded) => *lock(&self.loaded) = Some(loaded),
            Err(error) => tracing::warn!(%error, "could not load the newest events for the dashboard"),
        }
        self.refreshing.store(false, Ordering::SeqCst);
    }

    fn load(&self, stamp: Stamp) -> Result<Arc<Loaded>, Failure> {
        let now = chrono::Utc::now().timestamp_micros();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut db = runtime.block_on(self.database.connect())?;
        let began = Instant::now();
        let events = runtime.block_on(source::load(&mut db, &self.game, &self.cache))?;
        let tunings = runtime.block_on(source::tunings(&mut db, &self.game))?;
        Ok(Arc::new(Loaded { events, tunings, stamp, now, began, took: began.elapsed(), reports: Mutex::default() }))
    }

    /// One analysis at a time: a page and its pictures all want the same one.
    pub fn report(
        &self,
        loaded: &Loaded,
        question: &Question,
        settings: &Settings,
        images: &[Image],
    ) -> Result<Arc<Report>, Failure> {
        let mut reports = lock(&loaded.reports);
        let known = reports.iter().position(|answer| answer.question == *question && answer.images == images);
        let answer = known.map(|at| reports.remove(at)).unwrap_or_else(|| {
            let request = question.request(&self.game.name, loaded.now, loaded.tunings.clone());
            let report =
                playheat_analyze::analyze(&loaded.events, settings, &request, &crate::image_size).map(|mut report| {
                    crate::pictures::name_files(&mut report);
                    *lock(&self.facets) = report.facets.clone();
                    Arc::new(report)
                });
            Answer { question: question.clone(), images: images.to_vec(), report: report.map_err(Failure::from) }
        });
        reports.truncate(REPORTS_KEPT - 1);
        reports.insert(0, answer);
        reports[0].report.clone()
    }
}
