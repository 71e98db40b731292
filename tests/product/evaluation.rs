//! Does the advice hold up? Simulated games of 500 players, with and without built-in faults.

use playheat_analyze::{
    Request,
    report::{Finding, Report, Severity},
    stats::{Rate, Ratio},
};
use playheat_demo::{Fault, Game, Truth, settings_file};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::{Beta, Distribution};

use crate::support::{NOW, analyse, simulated_table, size};

pub fn game(seed: u64, players: u32) -> Game {
    Game::sound(seed, players, (NOW - 60 * 86_400) as f64)
}

pub fn report(game: &Game) -> Report {
    analyse(&simulated_table(game), &settings_file(game.newest()), Request::default())
}

/// The severities that fit what the fault truly costs, by the simulator's own count of who left, with the fault
/// and without. Within two points of the line between `high` and `medium`, 500 players cannot tell, and either fits.
fn true_severities(fault: Fault) -> &'static [Severity] {
    let Truth { kind, levels, .. } = fault.truth();
    let lost = |mut game: Game| {
        game.samples_per_second = 0.01;
        let span = if levels.is_empty() { 0..game.newest().levels.len() } else { levels.clone() };
        let reached: Vec<_> =
            (0..game.players).map(|number| game.play(number)).filter(|played| played.reached > span.start).collect();
        let stayed = |played: &&playheat_demo::Played| {
            played.reached > span.end || (played.won_last && played.reached == game.newest().levels.len())
        };
        1.0 - reached.iter().filter(stayed).count() as f64 / reached.len() as f64
    };
    match kind {
        "no_rest" | "improvement" | "data_quality" => &[Severity::Low],
        "regression" => &[Severity::High],
        _ => match lost(game(0, 3_000).with(&[fault])) - lost(game(0, 3_000)) {
            0.07.. => &[Severity::High],
            0.03.. => &[Severity::High, Severity::Medium],
            _ => &[Severity::Medium],
        },
    }
}

pub fn on_changed_level(finding: &Finding, truth: &Truth) -> bool {
    playheat_demo::Design::default().levels[truth.levels.clone()]
        .iter()
        .any(|level| finding.level.as_deref() == Some(level.name))
}

pub fn names(finding: &Finding, truth: &Truth) -> bool {
    finding.kind == truth.kind
        && (truth.levels.is_empty() || on_changed_level(finding, truth))
        && truth.subject.is_none_or(|subject| finding.subject.as_deref() == Some(subject))
        && truth.x.is_none_or(|x| finding.at.and_then(|at| at.x).is_some_and(|at| (at - f64::from(x)).abs() < 3.0))
}

#[test]
fn built_in_faults_are_found_and_little_else() {
    let (mut found, mut games, mut strays, mut findings) = (0, 0, 0, 0);
    for (number, fault) in (0..).zip(Fault::ALL) {
        let (truth, severities) = (fault.truth(), true_severities(fault));
        for seed in 1..=size(1, 6) {
            let report = report(&game(100 * number + seed, 500).with(&[fault]));
            let named = report.findings.iter().find(|finding| names(finding, &truth));
            let is_right = named.is_some_and(|finding| severities.contains(&finding.severity));
            let said = named
                .or(report.leads.iter().find(|lead| names(lead, &truth)))
                .map(|finding| (finding.severity, finding.players_needed, &finding.title));
            if seed == 1 || !is_right {
                println!("{} {fault:?} {severities:?}: {said:?}", if is_right { "found " } else { "MISSED" });
            }
            // A fault's other true effects, on the level or thing that it changed, are about it too.
            let about_it = |finding: &&Finding| {
                on_changed_level(finding, &truth)
                    || (finding.subject.is_some() && finding.subject.as_deref() == truth.subject)
            };
            strays += report
                .findings
                .iter()
                .filter(|finding| !about_it(finding))
                .inspect(|stray| println!("  stray: {}", stray.title))
                .count();
            (found, games, findings) = (found + u32::from(is_right), games + 1, findings + report.findings.len());
        }
    }
    println!("found {found} of {games} faults; {strays} of {findings} findings were about something else");
    assert!(found * 100 >= games * 95 && strays * 10 <= findings);
}

#[test]
fn sound_games_raise_no_alarm() {
    let games = size(20, 120);
    let alarmed = (0..games).filter(|seed| {
        let mut game = game(10_000 + seed, 500);
        match seed % 4 {
            0 => game.skill_spread = 0.55,
            1 => game.obsessive_deaths = 1_000,
            2 => game = game.with_update(),
            _ => {}
        }
        let findings = report(&game).findings;
        findings
            .iter()
            .filter(|finding| finding.severity != Severity::Low)
            .inspect(|alarm| println!("seed {seed}: {}", alarm.title))
            .count()
            > 0
    });
    let alarmed = alarmed.count() as u64;
    println!("{alarmed} of {games} sound games got a high or medium finding");
    assert!(alarmed * 20 <= games);
}

#[test]
fn intervals_cover_the_truth() {
    let mut dice = StdRng::seed_from_u64(4);
    let mut covered = [0; 2];
    const INTERVALS: u32 = 3_600;
    for round in 0..INTERVALS {
        let truth = f64::from(round % 9 + 1) / 10.0;
        // Players differ widely, so one player's tries are far from independent.
        let skill = Beta::new(4.0 * truth, 4.0 * (1.0 - truth)).unwrap();
        let (mut tries, mut first_wins) = (Ratio::default(), 0);
        for _ in 0..500 {
            let (chance, count) = (skill.sample(&mut dice), dice.random_range(1..=12));
            tries.add_player((0..count).filter(|_| dice.random_bool(chance)).count() as f64, count.into());
            first_wins += u64::from(dice.random_bool(chance));
        }
        for (covered, rate) in covered.iter_mut().zip([tries.rate(), Rate::of(first_wins, 500)]) {
            *covered += u32::from(rate.is_some_and(|rate| (rate.low..=rate.high).contains(&truth)));
        }
    }
    let coverage = covered.map(|covered| f64::from(covered) / f64::from(INTERVALS));
    println!("coverage of {INTERVALS} intervals over tries, and over players: {coverage:?}");
    assert!(coverage.iter().all(|coverage| (0.93..=0.97).contains(coverage)));
}

#[test]
fn a_published_test_gives_its_p_values() {
    let p = |one, other| Ratio::of_players(one, 44_700).share_gap(&Ratio::of_players(other, 45_489)).unwrap().p_value();
    assert!((p(8_502, 8_279) - 0.00155).abs() < 0.000_005);
    assert!((p(20_034, 20_119) - 0.0744).abs() < 0.000_05);
}

#[test]
fn one_part_and_seven_give_the_same_report() {
    let game = game(5, 150).with(&Game::SHOWN_FAULTS);
    let [one, seven] = [1, 7].map(|parts| {
        analyse(&simulated_table(&game).in_parts(parts), &settings_file(game.newest()), Request::default())
    });
    assert_eq!(serde_json::to_string(&one).unwrap(), serde_json::to_string(&seven).unwrap());
    for (one, seven) in one.levels[2].maps.values().zip(seven.levels[2].maps.values()) {
        assert!(one.heat.field(&one.sheet.frame) == seven.heat.field(&seven.sheet.frame));
    }
}
