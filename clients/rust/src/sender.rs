//! One attempt to deliver a batch or to fetch the tuning, and what its answer means.

use std::{
    io::Write,
    time::{Duration, SystemTime},
};

use crate::{event::unix_millis, outbox::Batch, tuning::Kept};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub enum Answer {
    /// With why the first rejected event was rejected, and how many were.
    Stored(Option<(String, u64)>),
    TooLarge,
    Unreadable(String),
    /// The events stay queued, for a run with a key that works.
    WrongKey(String),
    TryLater(String, Option<Duration>),
}

pub struct Sender {
    agent: ureq::Agent,
    url: String,
    authorization: String,
}

impl Sender {
    pub fn new(url: &str, key: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(Duration::from_secs(30)));
        let url = url.trim_end_matches('/').trim_end_matches("/v1/events").to_owned();
        Self { agent: config.build().into(), url, authorization: format!("Bearer {}", key.trim()) }
    }

    /// Gives `known` back if it is still current.
    pub fn fetch_tuning(&self, known: Kept) -> Result<Kept, String> {
        let encoded = |text: &String| text.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
        let levels = known.levels.iter().map(encoded).collect::<Vec<_>>().join(",");
        let request =
            self.agent.get(format!("{}/v1/tuning?player={}&levels={levels}", self.url, encoded(&known.player)));
        let request = known.etag.iter().fold(request, |request, etag| request.header("if-none-match", etag));
        let mut response =
            request.header("authorization", &self.authorization).call().map_err(|error| error.to_string())?;
        let etag = response.headers().get("etag").and_then(|value| Some(value.to_str().ok()?.to_owned()));
        match response.status().as_u16() {
            200 => Ok(Kept {
                etag,
                reply: response.body_mut().read_to_string().map_err(|error| error.to_string())?,
                ..known
            }),
            304 => Ok(known),
            status => Err(format!("HTTP {status}")),
        }
    }

    pub fn send(&self, batch: &Batch) -> Answer {
        let Some(body) = body(&batch.text) else { return Answer::Unreadable("a queued batch is damaged".into()) };
        let request = self
            .agent
            .post(format!("{}/v1/events", self.url))
            .header("authorization", &self.authorization)
            .header("content-encoding", "gzip");
        let mut response = match request.header("content-type", "application/json").send(body) {
            Ok(response) => response,
            Err(error) => return Answer::TryLater(error.to_string(), None),
        };
        let retry_after =
            response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.trim().parse().ok());
        let reply: serde_json::Value =
            serde_json::from_slice(&response.body_mut().read_to_vec().unwrap_or_default()).unwrap_or_default();
        let detail = format!(
            "HTTP {}: {}",
            response.status().as_u16(),
            reply["detail"].as_str().unwrap_or("not an answer from playheat")
        );
        match (response.status().as_u16(), reply["rejected"].as_array()) {
            // A hotel's login page answers 200 too.
            (200, Some(rejected)) => Answer::Stored(
                rejected
                    .first()
                    .map(|first| (first["message"].as_str().unwrap_or_default().into(), rejected.len() as u64)),
            ),
            (413, _) => Answer::TooLarge,
            (400, _) if reply["code"].is_string() => Answer::Unreadable(detail),
            (401, _) if reply["code"].is_string() => Answer::WrongKey(detail),
            _ => Answer::TryLater(detail, retry_after.map(|seconds: u64| Duration::from_secs(seconds.min(3_600)))),
        }
    }
}

/// `sent_at` is stamped on each attempt, which is how the service corrects a wrong clock.
fn body(text: &str) -> Option<Vec<u8>> {
    let (envelope, events) = text.split_once('\n')?;
    let (fields, now) = (envelope.strip_suffix('}')?, unix_millis(SystemTime::now()));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    write!(gzip, "{fields},\"sent_at\":{now},\"events\":[{}]}}", events.trim_end().replace('\n', ",")).ok()?;
    gzip.finish().ok()
}

/// Doubles with each failure, with jitter so that players do not all come back at once.
pub fn pause(failures: u32, asked: Option<Duration>) -> Duration {
    let jitter = 0.5 + f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 510.0;
    FIRST_PAUSE.saturating_mul(1 << failures.min(10)).min(LONGEST_PAUSE).mul_f64(jitter).max(asked.unwrap_or_default())
}
