//! One request's trip: receive, parse, authorise, decode, commit, answer.

use std::{sync::Arc, time::Instant};

use axum::{
    Json,
    extract::Request,
    http::{header, request::Parts},
    response::{IntoResponse, Response},
};
use playheat_schema::{Code, Problem, time};
use playheat_store::{
    Game, LiveKey,
    write::{Batch, Prepared, Stamped},
};

use super::{
    Dialect, Refusal, Service, body,
    decode::{self, Arrival, Decoded, Notes},
    parse,
    reply::Reply,
};

/// Up to this much text is parsed in place. More waits its turn, since its parsed form is many times larger.
const SMALL_TEXT_BYTES: usize = 64 << 10;

pub async fn handle(service: Arc<Service>, dialect: Dialect, request: Request) -> Response {
    let began = Instant::now();
    let outcome = ingest(&service, dialect, request).await;
    let code = outcome.as_ref().map_or_else(|refusal| refusal.status_and_code().1, |_| "ok");
    service.metrics.request(code, began.elapsed().as_secs_f64());
    let reply = match outcome {
        Ok(reply) => reply,
        Err(refusal) => return refusal.into_response(),
    };
    service.metrics.events("accepted", reply.accepted);
    service.metrics.events("duplicate", reply.duplicates);
    service.metrics.events("rejected", reply.rejected.len());
    service.metrics.events("repaired", reply.repaired.chunk_by(|one, next| one.index == next.index).count());
    if dialect == Dialect::PostHogV1 { Json(reply.by_uuid()).into_response() } else { Json(reply).into_response() }
}

async fn ingest(service: &Service, dialect: Dialect, request: Request) -> Result<Reply, Refusal> {
    let (head, body) = request.into_parts();
    let game = match key_in_head(&head) {
        Some(key) => Some(authorise(service, &key).await?),
        None => None,
    };
    let mut reservation = service.budget.reservation();
    let bytes = body::receive(body, &service.limits, &mut reservation).await?;
    let (prepared, notes, bytes) = read(service, dialect, &head, bytes, game).await?;
    service.rates.take(prepared.batch.originals.game.id, notes.sent.max(1), Instant::now())?;
    reservation.hold_decoded(bytes)?;
    let verdicts = service.queue.store(prepared, reservation).await?;
    Ok(Reply::new(notes, &verdicts))
}

fn header_text<'h>(head: &'h Parts, name: &str) -> Option<&'h str> {
    head.headers.get(name)?.to_str().ok()
}

pub fn key_in_head(head: &Parts) -> Option<String> {
    let bearer = header_text(head, header::AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key);
    let in_query = || head.uri.query()?.split('&').find_map(|pair| pair.strip_prefix("key="));
    bearer.or_else(in_query).map(|key| percent_encoding::percent_decode_str(key).decode_utf8_lossy().into_owned())
}

/// Also turns away a game that is over its rate limit, before any work is spent on it.
async fn authorise(service: &Service, key: &str) -> Result<Game, Refusal> {
    let (LiveKey { game, over_size_cap, .. }, _) = service.keys.find(key).await?;
    if over_size_cap {
        return Err(Refusal::StorageFull);
    }
    service.rates.take(game.id, 0, Instant::now())?;
    Ok(game)
}

/// Also gives the bytes that the batch holds.
async fn read(
    service: &Service,
    dialect: Dialect,
    head: &Parts,
    bytes: Vec<u8>,
    game: Option<Game>,
) -> Result<(Prepared, Notes, usize), Refusal> {
    let limits = &service.limits;
    let deflate = header_text(head, "content-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("deflate"));
    let mut text = body::text(&bytes, deflate, SMALL_TEXT_BYTES.min(limits.max_inflated_bytes));
    let mut turn = None;
    if text == Ok(None) {
        turn = Some(service.large_bodies.lock().await);
        text = tokio::task::block_in_place(|| body::text(&bytes, deflate, limits.max_inflated_bytes));
    }
    let too_large = || Refusal::TooLarge(format!("the body inflates to over {} bytes", limits.max_inflated_bytes));
    let text = match text.and_then(|text| text.ok_or_else(too_large)) {
        Ok(text) => text,
        Err(refusal) => return Err(keep_unreadable(service, game, refusal, "").await),
    };
    let is_large = turn.is_some();
    let mut groups = match aside(is_large, || parse::groups(&text, dialect, limits)) {
        Ok(groups) => groups,
        Err(refusal) => return Err(keep_unreadable(service, game, refusal, &text).await),
    };
    let key_in_body = parse::take_key(&mut groups, dialect.key_names());
    let game = match (game, key_in_body) {
        (Some(game), _) => game,
        (None, Some(key)) => authorise(service, &key).await?,
        (None, None) => return Err(Refusal::MissingKey),
    };
    let sent_at = header_text(head, "posthog-request-timestamp").and_then(|text| time::from_text(text, None).ok());
    let arrival = Arrival { dialect, received_at: chrono::Utc::now().timestamp_micros(), sent_at };
    aside(is_large, || {
        let Decoded { batch, notes, bytes } = decode::decode(groups, game, &arrival, limits)?;
        let prepared = service.queue.prepare(batch);
        let bytes = bytes + prepared.bytes_held();
        Ok((prepared, notes, bytes))
    })
}

/// Long work first hands this thread's other requests to another thread.
fn aside<T>(is_long: bool, work: impl FnOnce() -> T) -> T {
    if is_long { tokio::task::block_in_place(work) } else { work() }
}

/// Keeps the start of an unreadable body for whoever is wiring the game up. The refusal stands either way.
async fn keep_unreadable(service: &Service, game: Option<Game>, refusal: Refusal, text: &str) -> Refusal {
    let Refusal::Unreadable(reason) = &refusal else { return refusal };
    let game = match (game, parse::find_key(text)) {
        (None, Some(key)) => authorise(service, key).await.ok(),
        (game, _) => game,
    };
    if let Some(game) = game.filter(|game| service.rates.take(game.id, 1, Instant::now()).is_ok()) {
        let mut batch = Batch::new(game, None);
        batch.rejects.push(decode::kept(Problem::new(Code::UnreadableBody, reason), text, None));
        let store = service.queue.store(service.queue.prepare(Stamped { originals: batch, stamps: Vec::new() }), ());
        let _ = tokio::time::timeout(std::time::Duration::from_millis(250), store).await;
    }
    refusal
}
