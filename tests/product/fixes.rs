//! Findings from night to night: fixed only when their own figure shows it.

use playheat_analyze::report::{Report, Severity};
use serde_json::Value;

use crate::{
    support::{NOW, Nights, report_of, table_of},
    verdicts::plays,
};

/// A game that grows, with a report each time.
#[derive(Default)]
struct Game {
    events: Vec<Value>,
    nights: Nights,
}

impl Game {
    /// The groups play on `day`, and the report is made `wait` days later.
    fn night(&mut self, [day, wait]: [f64; 2], settings: &str, groups: &[(&str, u32, &str)]) -> Report {
        self.events.extend(plays(100.0 - day, groups));
        self.nights.report(&table_of(&self.events), settings, NOW as f64 - (100.0 - day - wait) * 86_400.0)
    }
}

/// What a report says of a kind of finding.
fn mark(report: &Report, kind: &str) -> String {
    let found = report
        .findings
        .iter()
        .filter(|one| one.kind == kind)
        .map(|one| format!("{:?}", one.status.unwrap()).to_lowercase());
    let fixed = report.fixed.iter().flatten().filter(|one| one.kind == kind).map(|_| "fixed".to_owned());
    let unverified = report.unverified.iter().flatten().filter(|one| one.kind == kind).map(|_| "unverified".to_owned());
    found.chain(fixed).chain(unverified).collect::<Vec<_>>().join(" ")
}

const WINS: &str = "a:start a:complete";
const LOSES: &str = "a:start a:death";

fn with_saw(build: &str, players: u32, quitting: u32) -> [(&str, u32, &'static str); 2] {
    [
        (build, players - quitting, "a:death:bat a:death:bat a:death:saw a:complete"),
        (build, quitting, "a:death:bat a:death:bat a:death:saw"),
    ]
}

#[test]
fn a_build_too_young_for_quits_fixes_nothing_and_lowers_no_rank() {
    let (mut game, settings) = (Game::default(), "[targets]\ncompletion_rate = [0.1, 1.0]");
    let first = game.night([0.0, 5.0], settings, &with_saw("1.0", 1_000, 400));
    let second = game.night([6.0, 1.0], settings, &with_saw("1.0.1", 300, 120));
    assert_eq!([mark(&first, "quit_point"), mark(&second, "quit_point")], ["new", "persisting"]);
    let [before, after] = [&first, &second].map(|report| &report.findings[0]);
    assert_eq!((after.severity, after.players_lost), (before.severity, before.players_lost));
    assert!(
        after.about.as_deref() == Some("build 1.0")
            && after.story.as_ref().unwrap().text.contains("neither done nor gone")
    );

    let mended = game.night([8.0, 5.0], settings, &with_saw("1.1", 300, 3));
    assert_eq!(mark(&mended, "quit_point"), "fixed");
    let story = &mended.fixed.unwrap()[0].story.clone().unwrap();
    assert!(
        story.text.starts_with("Found in build 1.0, changed in build 1.1, and confirmed by 300 players"),
        "{story:?}"
    );
    assert_eq!(mark(&game.night([14.0, 1.0], settings, &[]), "quit_point"), "");
}

#[test]
fn a_day_old_hotfix_keeps_a_finding_s_rank_in_any_report() {
    let level = |build, players| {
        [(build, players, "1:complete 2:complete 3:complete"), (build, players, "1:complete 2:death 2:death")]
    };
    let report = report_of(&[plays(20.0, &level("1.0", 1_099)), plays(1.0, &level("1.0.1", 66))].concat(), "");
    let finding = report.findings.iter().find(|finding| finding.kind == "too_hard").unwrap();
    assert_eq!((finding.severity, finding.players_lost), (Severity::High, 1_099));
}

#[test]
fn a_regression_stands_through_later_builds_until_one_undoes_it() {
    let mut game = Game::default();
    let marks =
        [("1", 180), ("2", 80), ("3", 82), ("4", 78), ("5", 178)].into_iter().zip(0..).map(|((build, wins), at)| {
            mark(
                &game.night([5.0 * f64::from(at), 4.0], "", &[(build, wins, WINS), (build, 200 - wins, LOSES)]),
                "regression",
            )
        });
    assert_eq!(marks.collect::<Vec<_>>(), ["", "new", "persisting", "persisting", "fixed"]);
}

#[test]
fn a_spike_is_not_fixed_by_its_neighbours_getting_harder() {
    let script = |losses: [usize; 3]| {
        let level =
            |(level, losses): (u32, usize)| format!("{level}:death ").repeat(losses) + &format!("{level}:complete");
        (1..).zip(losses).map(level).collect::<Vec<_>>().join(" ")
    };
    let mut game = Game::default();
    // By the last nights, the first build has left the window.
    let nights = [(0.0, "1", [0, 5, 0]), (5.0, "2", [4, 5, 4]), (33.0, "3", [4, 5, 4]), (40.0, "4", [4, 0, 4])];
    let marks = nights.map(|(day, build, losses)| {
        mark(&game.night([day, 4.0], "", &[(build, 150, &script(losses))]), "difficulty_spike")
    });
    assert_eq!(marks, ["new", "persisting", "unverified", "fixed"]);
}

#[test]
fn a_finding_that_slips_to_a_lead_or_loses_its_settings_is_unverified() {
    let (mut game, strict) = (Game::default(), "structure = 'levels'\n[targets]\ncompletion_rate = [0.99, 1.0]");
    assert_eq!(mark(&game.night([0.0, 4.0], strict, &[("", 180, WINS), ("", 20, LOSES)]), "too_hard"), "new");
    let bare = game.night([5.0, 0.0], "", &[]);
    assert!(mark(&bare, "too_hard") == "unverified" && bare.unverified.unwrap()[0].reason.contains("other settings"));
    assert_eq!(mark(&game.night([6.0, 0.0], strict, &[]), "too_hard"), "persisting");
    let few = game.night([31.0, 4.0], strict, &[("", 24, WINS), ("", 1, LOSES)]);
    assert!(
        mark(&few, "too_hard") == "unverified" && few.unverified.unwrap()[0].reason.contains("went from 90% to 96%")
    );
}

#[test]
fn a_mended_fault_is_fixed_as_players_trickle_in_with_builds_or_without() {
    for builds in [["1", "2"], ["", ""]] {
        let mut game = Game::default();
        game.night([0.0, 4.0], "", &[(builds[0], 30, WINS), (builds[0], 30, LOSES)]);
        let marks = (5..45).map(|day| mark(&game.night([day.into(), 0.5], "", &[(builds[1], 5, WINS)]), "too_hard"));
        let mut marks: Vec<_> = marks.collect();
        let fixed_on = marks.iter().position(|mark| mark == "fixed");
        marks.retain(|mark| mark != "unverified");
        marks.dedup();
        assert!(
            marks == ["persisting", "fixed", ""] && (builds[0].is_empty() || fixed_on < Some(12)),
            "{marks:?} {fixed_on:?}"
        );
    }
}

#[test]
fn a_report_from_before_findings_were_followed_gives_no_false_fix() {
    let earlier = br#"{"findings": [{"kind": "too_hard", "level": "a", "subject": null, "title": "Hard."}, {"kind": "too_hard", "level": "b", "title": "Hard too."}]}"#;
    let mut report = report_of(&plays(9.0, &[("", 30, WINS), ("", 60, LOSES)]), "");
    report.mark(&playheat_analyze::report::Followed::from_report(earlier).unwrap());
    assert_eq!(mark(&report, "too_hard"), "persisting unverified");
}
