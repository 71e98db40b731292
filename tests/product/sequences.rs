//! Are fixes and changes called rightly? The simulated demo game, in one build after another.

use playheat_analyze::{
    Request,
    report::{ChangeVerdict, Fixed},
};
use playheat_demo::{Design, Fault, Game, Played, Truth, settings_file};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::{Distribution, LogNormal};
use serde_json::json;

use crate::{
    evaluation::names,
    support::{NOW, Nights, analyse, report_of, size, table_until},
};

const DAY: f64 = 86_400.0;
const BEGINS: f64 = NOW as f64 - 90.0 * DAY;
/// Each build is the newest for this many days.
const BUILD_DAYS: f64 = 10.0;
const PLAYERS: [u32; 5] = [20, 60, 200, 600, 2_000];

/// The players of the build numbered `at`, from 0.
fn build(at: usize, design: &Design, seed: u64, players: u32, trickles: bool) -> Vec<Played> {
    let mut game = Game::sound(10 * seed + at as u64, players, 0.0);
    (game.builds, game.samples_per_second) = (vec![(["1.0", "1.1", "1.2"][at], 0.0, design.clone())], 0.5);
    let arrive = |number: u32| {
        let (mut played, spread) = (game.play(number), if trickles { BUILD_DAYS } else { 0.1 });
        let arrival = BEGINS + DAY * (BUILD_DAYS * at as f64 + spread * f64::from(number) / f64::from(players));
        let shift = arrival - played.sessions[0][0].seconds;
        played.sessions.iter_mut().flatten().for_each(|logged| logged.seconds += shift);
        Played { player: format!("{at}-{number}"), ..played }
    };
    (0..players).map(arrive).collect()
}

/// A small report keeps only one core busy.
pub fn in_two_threads<T: Sync, R: Send>(items: &[T], each: impl Fn(&T) -> R + Sync) -> Vec<R> {
    std::thread::scope(|scope| {
        let each = &each;
        let half = move |first: usize| items.iter().skip(first).step_by(2).map(each).collect::<Vec<_>>();
        [0, 1].map(|first| scope.spawn(move || half(first))).into_iter().flat_map(|half| half.join().unwrap()).collect()
    })
}

fn is_about(fixed: &Fixed, truth: &Truth) -> bool {
    let levels = &Design::default().levels[truth.levels.clone()];
    fixed.kind == truth.kind
        && (levels.is_empty() || levels.iter().any(|level| fixed.level.as_deref() == Some(level.name)))
        && truth.subject.is_none_or(|subject| fixed.subject.as_deref() == Some(subject))
}

/// The first build has a fault, the second leaves it, and the third mends it. Says whether it was called fixed too
/// early, and whether by the night when all the third's players are done. `None` if it was never found.
fn follow(fault: Fault, seed: u64, players: u32) -> Option<[bool; 2]> {
    let (truth, sound) = (fault.truth(), Design::default());
    let faulty = Game::sound(0, 1, 0.0).with(&[fault]).newest().clone();
    let mut designs = [faulty.clone(), faulty.clone(), sound.clone()];
    if fault == Fault::BrokenInUpdate {
        designs[0] = sound.clone();
    } else if seed / 2 % 2 == 1 {
        let others = designs[1].levels.iter_mut().enumerate().filter(|(at, _)| !truth.levels.contains(at));
        others.for_each(|(_, level)| level.widen_hazards(0.25));
    }
    let played = (0..).zip(&designs).flat_map(|(at, design)| build(at, design, seed, players, seed % 2 == 1));
    let (played, mut nights) = (played.collect::<Vec<_>>(), Nights::default());
    let (mut was_found, mut fixed) = (false, [false; 2]);
    for day in [2.0, 9.9, 10.5, 12.0, 15.0, 19.9, 23.0, 30.0, 39.0] {
        let (now, is_mended) = (BEGINS + day * DAY, day > 2.0 * BUILD_DAYS);
        let report =
            nights.report(&table_until(&played, now), &settings_file(&designs[2 * usize::from(is_mended)]), now);
        let is_found = report.findings.iter().any(|finding| names(finding, &truth));
        let is_fixed = report.fixed.iter().flatten().chain(&report.fixes).any(|fixed| is_about(fixed, &truth));
        was_found |= is_found && !is_mended;
        fixed[usize::from(is_mended)] =
            !is_found && (is_fixed || fixed[usize::from(is_mended)]) || (fixed[0] && !is_mended);
        if day > 30.0 && was_found && fixed != [false, true] {
            let stories = report
                .findings
                .iter()
                .filter(|finding| names(finding, &truth))
                .map(|one| one.story.as_ref().map(|story| &story.text));
            let reasons =
                report.unverified.iter().flatten().filter(|one| one.kind == truth.kind).map(|one| Some(&one.reason));
            println!("{fault:?} {seed} with {players}: {fixed:?} {:?}", stories.chain(reasons).collect::<Vec<_>>());
        }
        if day > 19.0 && !was_found {
            return None;
        }
    }
    Some(fixed)
}

#[test]
fn evaluation_of_fixes_over_sequences_of_builds() {
    let is_followed = |fault: &Fault| {
        !["improvement", "experiment_result", "sample_mismatch", "data_quality"].contains(&fault.truth().kind)
    };
    // The largest games are slow, so a fault has fewer of them.
    let sizes = |number: u64| {
        size(vec![1; usize::from(number.is_multiple_of(2))], vec![0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4])
    };
    let faults = (0..).zip(Fault::ALL.into_iter().filter(is_followed));
    let runs = faults.flat_map(|(number, fault)| {
        (0..).zip(sizes(number)).map(move |(run, at)| (fault, 101 * number + number / 2 + run, at))
    });
    let followed =
        in_two_threads(&runs.collect::<Vec<_>>(), |&(fault, seed, at)| Some((at, follow(fault, seed, PLAYERS[at])?)));
    let mut totals = [[0; 3]; PLAYERS.len()];
    for (at, [early, in_time]) in followed.into_iter().flatten() {
        totals[at] = [totals[at][0] + 1, totals[at][1] + u32::from(early), totals[at][2] + u32::from(in_time)];
    }
    let [found, early, in_time] = [0, 1, 2].map(|column| totals.iter().map(|row| row[column]).sum::<u32>());
    println!("by players {PLAYERS:?}: found, fixed while unmended, fixed once mended {totals:?}");
    println!("of {found} faults, {early} were called fixed while unmended, and {in_time} once mended");
    assert!(found >= 4 && early * 50 <= found && in_time * 10 >= found * 9);
}

fn has_moved(report: &playheat_analyze::report::Report) -> bool {
    let levels = &report.comparison.as_ref().unwrap().levels;
    levels.iter().any(|level| !matches!(level.verdict, ChangeVerdict::Same | ChangeVerdict::Unknown))
}

#[test]
fn evaluation_of_equal_builds() {
    let (pairs, design) = (size(20, 400), Design::default());
    let moved = (0..pairs).filter(|seed| {
        let players = [seed % 5, seed / 5 % 5].map(|at| PLAYERS[at as usize].min(size(200, 2_000)));
        let played = [0, 1].into_iter().flat_map(|at| build(at, &design, 5_000 + seed, players[at], seed % 2 == 1));
        // Half are asked while the second build is still being played.
        let now = BEGINS + DAY * if seed % 4 < 2 { 15.0 } else { 40.0 };
        let request = Request { until: Some((now * 1e6) as i64), ..Request::default() };
        has_moved(&analyse(&table_until(played, now), "", request))
    });
    let moved = moved.count() as u64;
    println!("{moved} of {pairs} pairs of equal builds had a level that was not same or unknown");
    assert!(moved * 20 <= pairs);
}

#[test]
fn evaluation_of_equal_builds_of_worlds_and_arenas() {
    let pairs = size(40, 600);
    let moved = (0..pairs).filter(|seed| {
        let (mut dice, mut events, clumsiness) = (StdRng::seed_from_u64(*seed), Vec::new(), LogNormal::new(0.0, 0.6).unwrap());
        for (build, at) in [("1", seed % 4), ("2", seed / 4 % 4)] {
            for player in 0..PLAYERS[at as usize] {
                let (clumsiness, mut time) = (clumsiness.sample(&mut dice), 0.0);
                for room in (0..dice.random_range(1..12)).map(|visit| (player + visit) % 6) {
                    let deaths = (0..8).take_while(|_| dice.random_bool((0.08 * f64::from(room + 1) * clumsiness).min(0.9))).count();
                    for kind in ["spawn", "death"].repeat(deaths).into_iter().chain(["spawn", "position"]) {
                        time += dice.random_range(1.0..40.0);
                        events.push(json!({"session": format!("{build}-{player}"), "build": build, "type": kind, "level": room, "time": time}));
                    }
                }
            }
        }
        has_moved(&report_of(&events, ["structure = 'world'", "structure = 'arena'"][(seed / 16 % 2) as usize]))
    });
    let moved = moved.count() as u64;
    println!("{moved} of {pairs} pairs of equal builds of worlds and arenas had a level that was not same or unknown");
    assert!(moved * 20 <= pairs);
}
