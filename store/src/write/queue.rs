//! Lets waiting requests share a transaction, and so share the cost of its flush to disk.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use playheat_schema::ledger::Verdict;
use tokio::{
    sync::{Mutex, mpsc, oneshot},
    time::timeout,
};

use super::{Append, CurrentNames, Prepared, Stamped, Writer};
use crate::{Address, Db, Error, Result};

const WRITERS: usize = 2;
/// The next writer begins only once a transaction has taken this long. Beside a quick one, it would spend a whole
/// transaction on the first request to arrive.
const HEAD_START: Duration = Duration::from_millis(2);
const WAITING_REQUESTS: usize = 4_096;
const EVENTS_PER_TRANSACTION: usize = 20_000;
const IDLE_CHECK: Duration = Duration::from_millis(500);
const APPLICATION: &str = "playheat-writer";

#[derive(Clone, Debug, thiserror::Error)]
pub enum QueueError {
    #[error("too many requests are waiting")]
    Full,
    /// The batch may or may not have been committed.
    #[error("the database is not available")]
    Unavailable,
    #[error("the database refused a value in this batch: {0}")]
    Refused(String),
}

struct Work {
    prepared: Prepared,
    /// Released when the batch's memory is, even if its request has gone.
    _reservation: Box<dyn Send + Sync>,
}

struct Job {
    work: Arc<Work>,
    reply: oneshot::Sender<Result<Vec<Verdict>, QueueError>>,
}

impl Job {
    /// Lets go of the work first, which leaves its freeing to the request.
    fn answer(self, outcome: Result<Vec<Verdict>, QueueError>) {
        drop(self.work);
        let _ = self.reply.send(outcome);
    }
}

#[derive(Clone)]
pub struct Queue {
    jobs: mpsc::Sender<Job>,
    names: CurrentNames,
    deadline: Duration,
}

impl Queue {
    /// Also gives the writers' end, which comes once every copy of the queue is dropped and their work is done.
    /// They have their own thread, or the database would stand idle while its answer waited behind requests.
    pub fn start(address: &Address, deadline: Duration) -> std::io::Result<(Self, oneshot::Receiver<()>)> {
        let ((jobs, receiver), (ending, end)) = (mpsc::channel(WAITING_REQUESTS), oneshot::channel());
        let queue = Self { jobs, names: CurrentNames::default(), deadline };
        let (address, names) = (address.named(APPLICATION), queue.names.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name(APPLICATION.into()).spawn(move || {
            let receiver = Mutex::new(receiver);
            let worker = || Worker {
                address: address.clone(),
                names: names.clone(),
                deadline,
                writer: None,
                last_warning: None,
            };
            let workers = runtime.block_on(join_all((0..WRITERS).map(|_| worker().connected())));
            runtime.block_on(join_all(workers.into_iter().map(|worker| worker.run(&receiver))));
            let _ = ending.send(());
        })?;
        Ok((queue, end))
    }

    pub fn prepare(&self, batch: Stamped) -> Prepared {
        Prepared { append: Append::of(&batch, self.names.get()), batch }
    }

    /// Returns after the batch has been committed.
    pub async fn store(
        &self,
        prepared: Prepared,
        reservation: impl Send + Sync + 'static,
    ) -> Result<Vec<Verdict>, QueueError> {
        let (reply, answer) = oneshot::channel();
        let work = Arc::new(Work { prepared, _reservation: Box::new(reservation) });
        self.jobs.try_send(Job { work: work.clone(), reply }).map_err(|_| QueueError::Full)?;
        match timeout(2 * self.deadline, answer).await {
            Ok(Ok(outcome)) => outcome,
            _ => Err(QueueError::Unavailable),
        }
    }
}

struct Worker {
    address: Address,
    names: CurrentNames,
    deadline: Duration,
    writer: Option<Writer>,
    last_warning: Option<Instant>,
}

impl Worker {
    async fn run(mut self, receiver: &Mutex<mpsc::Receiver<Job>>) {
        let mut turn = None;
        loop {
            let next = async {
                let mut receiver = match turn.take() {
                    Some(receiver) => receiver,
                    None => receiver.lock().await,
                };
                Some((gather(&mut receiver).await?, receiver))
            };
            match timeout(IDLE_CHECK, next).await {
                Ok(Some((jobs, receiver))) => {
                    let mut commit = pin!(self.commit(jobs));
                    if timeout(HEAD_START, &mut commit).await.is_ok() {
                        turn = Some(receiver);
                    } else {
                        drop(receiver);
                        commit.await;
                    }
                }
                Ok(None) => return,
                Err(_idle) => self.check_connection().await,
            }
        }
    }

    async fn commit(&mut self, jobs: Vec<Job>) {
        let mut groups = vec![jobs];
        while let Some(mut jobs) = groups.pop().filter(|jobs| !jobs.is_empty()) {
            let prepared: Vec<_> = jobs.iter().map(|job| &job.work.prepared).collect();
            let error = match self.write(&prepared).await {
                Ok(verdicts) => {
                    // The task runs once this one waits, so Postgres has the next transaction before replies go out.
                    tokio::spawn(async {
                        jobs.into_iter().zip(verdicts).for_each(|(job, verdicts)| job.answer(Ok(verdicts)));
                    });
                    continue;
                }
                // Halve until the batch at fault stands alone, so that it fails no other request.
                Err(error) if error.is_bad_value() && jobs.len() > 1 => {
                    groups.extend([jobs.split_off(jobs.len() / 2), jobs]);
                    continue;
                }
                Err(error) => error,
            };
            if self.last_warning.is_none_or(|last| last.elapsed() > Duration::from_secs(5)) {
                tracing::warn!(%error, "could not store events");
                self.last_warning = Some(Instant::now());
            }
            let answer =
                if error.is_bad_value() { QueueError::Refused(error.to_string()) } else { QueueError::Unavailable };
            jobs.into_iter().for_each(|job| job.answer(Err(answer.clone())));
        }
    }

    /// A connection may have been closed since its last use, so its failure earns a second attempt. The first may
    /// have committed, so that is only for events that would be recognised.
    async fn write(&mut self, prepared: &[&Prepared]) -> Result<Vec<Vec<Verdict>>> {
        let (deadline, was_connected) = (self.deadline, self.writer.is_some());
        let attempts = async {
            match self.attempt(prepared).await {
                Err(error)
                    if was_connected && !error.is_bad_value() && prepared.iter().all(|each| each.can_be_resent()) =>
                {
                    self.attempt(prepared).await
                }
                outcome => outcome,
            }
        };
        timeout(deadline, attempts).await.unwrap_or(Err(Error::Deadline))
    }

    /// Any failure drops the connection: sqlx cannot cancel, and a silent one would be held for good.
    async fn attempt(&mut self, prepared: &[&Prepared]) -> Result<Vec<Vec<Verdict>>> {
        let mut writer = self.take_writer().await?;
        let verdicts = writer.write_prepared(prepared).await?;
        self.writer = Some(writer);
        Ok(verdicts)
    }

    async fn take_writer(&mut self) -> Result<Writer> {
        match self.writer.take() {
            Some(writer) => Ok(writer),
            None => Writer::sharing(connect(&self.address, self.deadline).await?, self.names.clone()).await,
        }
    }

    /// Connecting makes every writer forget its names, so it is best done before there are any.
    async fn connected(mut self) -> Self {
        self.writer = timeout(self.deadline, self.take_writer()).await.ok().and_then(Result::ok);
        self
    }

    /// Finds a connection that the server has closed while idle, before a request does.
    async fn check_connection(&mut self) {
        let Some(mut writer) = self.writer.take() else { return };
        if matches!(timeout(self.deadline, writer.db.is_writable()).await, Ok(Ok(true))) {
            self.writer = Some(writer);
        }
    }
}

async fn gather(receiver: &mut mpsc::Receiver<Job>) -> Option<Vec<Job>> {
    let mut jobs = vec![receiver.recv().await?];
    let mut events = jobs[0].work.prepared.batch.stamps.len();
    while events < EVENTS_PER_TRANSACTION
        && let Ok(job) = receiver.try_recv()
    {
        events += job.work.prepared.batch.stamps.len();
        jobs.push(job);
    }
    // Nobody was told that these were stored, so their senders will send them again.
    jobs.retain(|job| !job.reply.is_closed());
    Some(jobs)
}

/// A transaction stranded behind a dead link holds its ledger locks until the server notices, which can take
/// hours. Its owner gave it up at the deadline, so whoever connects next ends it.
async fn connect(address: &Address, deadline: Duration) -> Result<Db> {
    let mut db = address.connect().await?;
    sqlx::query(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE application_name = $1 AND datname = current_database() AND usename = current_user
           AND xact_start < now() - make_interval(secs => $2)",
    )
    .bind(APPLICATION)
    .bind(deadline.as_secs_f64())
    .execute(&mut db.connection)
    .await?;
    Ok(db)
}
