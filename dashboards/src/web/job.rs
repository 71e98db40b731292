//! A whole report that is being made behind the pages. It is called off when nobody waits for it any longer.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use playheat_analyze::{Request, report::Report};
use playheat_schema::{Settings, time::Micros};

use super::{
    Failure, lock,
    reports::{Loaded, ReportCache, ReportKey},
};
use crate::{image_size, pictures::name_files, priority};

/// A page that waits asks far more often than this.
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Job {
    pub key: ReportKey,
    /// When its events were loaded.
    pub now: Micros,
    steps: usize,
    steps_begun: AtomicUsize,
    /// `None` once it is to be finished in any case.
    last_asked: Mutex<Option<Instant>>,
    called_off: AtomicBool,
    /// With when it ended, and how long it took.
    outcome: OnceLock<(Result<Arc<Report>, Failure>, Instant, Duration)>,
}

impl Job {
    pub fn begin(
        cache: Arc<ReportCache>,
        loaded: Arc<Loaded>,
        key: ReportKey,
        settings: Settings,
        request: Request,
    ) -> std::io::Result<Arc<Self>> {
        let ((steps_begun, called_off, outcome), steps) = (Default::default(), loaded.analysis(&settings).steps());
        let last_asked = Mutex::new(Some(Instant::now()));
        let job = Arc::new(Self { key, now: loaded.now, steps, steps_begun, last_asked, called_off, outcome });
        let own = job.clone();
        std::thread::Builder::new().name("dashboard".into()).spawn(move || {
            priority::lower_thread();
            let (_turn, began) = (lock(&cache.turn), Instant::now());
            let make = || {
                let mut report = loaded.analysis(&settings).report(&request, &image_size, &|| own.goes_on(&cache))?;
                name_files(&mut report);
                *lock(&cache.facets) = report.facets.clone();
                Ok(Arc::new(report))
            };
            let report = catch_unwind(AssertUnwindSafe(make)).unwrap_or_else(|_| Err(Failure::stopped()));
            own.outcome.get_or_init(|| (report, Instant::now(), began.elapsed()));
        })?;
        Ok(job)
    }

    fn goes_on(&self, cache: &ReportCache) -> bool {
        while cache.previews.load(SeqCst) > 0 {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.steps_begun.fetch_add(1, SeqCst);
        let is_forsaken = lock(&self.last_asked).is_some_and(|asked| asked.elapsed() > PATIENCE);
        !(self.called_off.fetch_or(is_forsaken, SeqCst) || is_forsaken)
    }

    pub fn was_called_off(&self) -> bool {
        self.called_off.load(SeqCst)
    }

    /// The share that is done. Asking keeps it going.
    pub fn progress(&self) -> f64 {
        lock(&self.last_asked).iter_mut().for_each(|asked| *asked = Instant::now());
        self.steps_begun.load(SeqCst) as f64 / (self.steps + 1) as f64
    }

    pub fn finish_in_any_case(&self) {
        *lock(&self.last_asked) = None;
    }

    pub fn finished(&self) -> Option<Result<Arc<Report>, Failure>> {
        self.outcome.get().map(|outcome| outcome.0.clone())
    }

    pub fn wait(&self) -> Result<Arc<Report>, Failure> {
        self.finish_in_any_case();
        self.outcome.wait().0.clone()
    }

    /// So that however fast events arrive, reports that nobody waits for take at most a fifth of the time.
    pub fn is_worth_renewing(&self) -> bool {
        self.outcome.get().is_some_and(|(_, ended, took)| ended.elapsed() > 4 * *took)
    }
}
