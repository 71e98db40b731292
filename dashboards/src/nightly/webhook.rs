//! Posting to Slack or Discord. Anyone with the game's key can write its text, so none of it may mention or link.

use std::time::Duration;

use playheat_analyze::report::{Report, Status};
use playheat_store::Game;
use serde_json::{Value, json};

use super::{Options, headline};
use crate::text::{entries, markdown_text, opening, rank};

const FINDINGS: usize = 5;
/// Discord takes 2,000 characters, and the link needs room.
const MOST_CHARACTERS: usize = 1_700;
const TRIES: u32 = 3;

pub fn summary(report: &Report) -> Vec<String> {
    let findings = entries(report, FINDINGS).into_iter().take(FINDINGS).map(|finding| {
        let new = if finding.status == Some(Status::New) { ", new" } else { "" };
        format!("\u{2022} {}{new}: {}", rank(finding), finding.title)
    });
    let fixed = report.fixed.iter().flatten().take(FINDINGS).map(|fixed| format!("\u{2022} Fixed: {}", fixed.title));
    [format!("{}: {}", report.game, headline(report))]
        .into_iter()
        .chain(opening(report))
        .chain(findings)
        .chain(fixed)
        .collect()
}

fn message(url: &str, lines: &[String], link: Option<&str>) -> Value {
    let is_discord = url.contains("/api/webhooks/") && !url.trim_end_matches('/').ends_with("/slack");
    let plain = |line: &String| {
        // A zero-width space leaves the text as it looks, and no longer a mention or an address.
        let line = line.replace(char::is_control, " ").replace('@', "@\u{200b}").replace("://", ":\u{200b}//");
        if is_discord {
            markdown_text(&line)
        } else {
            line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        }
    };
    let text: String = lines.iter().map(plain).collect::<Vec<_>>().join("\n").chars().take(MOST_CHARACTERS).collect();
    let text = link.iter().fold(text, |text, link| format!("{text}\n{link}"));
    match is_discord {
        true => json!({"content": text, "allowed_mentions": {"parse": []}}),
        false => json!({"text": text, "link_names": false, "unfurl_links": false}),
    }
}

/// The error never holds the webhook's address, which is a secret.
pub async fn post(options: &Options, lines: &[String], link: Option<&str>) -> Result<(), String> {
    let Some(url) = options.webhook.clone().filter(|url| !url.is_empty()) else { return Ok(()) };
    let body = message(&url, lines, link).to_string();
    let send = move || {
        let config = ureq::Agent::config_builder().max_redirects(0).timeout_global(Some(Duration::from_secs(15)));
        let agent = ureq::Agent::from(config.build());
        let mut tries = 0;
        loop {
            tries += 1;
            match agent.post(&url).content_type("application/json").send(&body) {
                Ok(reply) if reply.status().is_success() => return Ok(()),
                Err(ureq::Error::StatusCode(429 | 500..)) if tries < TRIES => {
                    std::thread::sleep(Duration::from_secs(tries.into()))
                }
                Ok(reply) => return Err(format!("it answered {}", reply.status().as_u16())),
                Err(ureq::Error::StatusCode(status)) => return Err(format!("it answered {status}")),
                Err(ureq::Error::Io(error)) => return Err(error.to_string()),
                Err(_) => return Err("it could not be reached".into()),
            }
        }
    };
    let sent = tokio::task::spawn_blocking(send).await.unwrap_or_else(|error| Err(error.to_string()));
    sent.map_err(|reason| format!("Nothing was posted to the webhook: {reason}."))
}

pub async fn post_failure(options: &Options, game: &Game, problem: &str) {
    let lines = [format!("{}: the nightly report failed. The last good one stands.", game.name), problem.to_owned()];
    if let Err(problem) = post(options, &lines, None).await {
        tracing::warn!("{problem}");
    }
}
