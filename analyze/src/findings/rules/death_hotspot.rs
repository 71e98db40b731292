//! `death_hotspot`: a place is far deadlier, per pass, than the game's typical deadly place.

use crate::{
    findings::{Candidate, Case, Looked},
    heat::peaks::distance,
    observe::places::{Place, Risk},
    stats::{Rate, binomial_tail, median},
    words::{self, percent},
};

/// A place with less of its level's deaths than this is a stray and says nothing about what is typical.
const DEADLY_SHARE: f64 = 0.01;
/// A place with fewer deaths, by different players, is not even looked at.
const LEAST_DEATHS: f64 = 3.0;

struct Deadly<'a> {
    number: usize,
    place: &'a Place,
    risk: Risk,
    deaths: f64,
}

pub fn look(case: &Case<'_>) -> Looked {
    let measured = case.places().filter_map(|(number, place)| {
        Some(Deadly {
            number,
            place,
            risk: case.detail.risk_at(number, place)?,
            deaths: case.detail.deaths(number).bottom(),
        })
    });
    let mut places: Vec<Deadly<'_>> = measured.collect();
    places.sort_by(|one, other| other.risk.rate.value.total_cmp(&one.risk.rate.value));
    // Places that stand out are the game's hazards. Without three of those, the busy ground has to serve.
    let peers = [false, true].map(|per_pass| {
        let counted = |place: &&Deadly<'_>| {
            let on_level = case.views.advice().summary.sheets[&place.place.sheet].deaths.drawn as f64;
            place.risk.per_pass == per_pass && (place.place.peak.stands_out || place.deaths >= DEADLY_SHARE * on_level)
        };
        let hazards: Vec<_> = places.iter().filter(counted).filter(|place| place.place.peak.stands_out).collect();
        if hazards.len() > 3 { hazards } else { places.iter().filter(counted).collect() }
    });
    let mut named: Vec<&Place> = Vec::new();
    Looked::at(places.iter().filter(|place| place.risk.even_deaths >= LEAST_DEATHS), |place| {
        let near = |other: &Place| {
            other.sheet == place.place.sheet
                && distance(other.peak.centre, place.place.peak.centre) < 3.0 * other.peak.radius
        };
        // Without passes to divide by, only a place that stands out from its surroundings is a place at all.
        let is_place = place.place.peak.stands_out || (place.risk.per_pass && !named.iter().any(|other| near(other)));
        let peers = &peers[usize::from(place.risk.per_pass)];
        let typical = match peers.len() {
            0..50 => median(peers.iter().filter(|peer| peer.number != place.number).map(|peer| peer.risk.rate.value))?,
            many => peers[many / 2].risk.rate.value,
        };
        if place.risk.rate.value < case.limits.hotspot_ratio * typical {
            return None;
        }
        named.push(place.place);
        is_place.then(|| candidate(case, place, typical))?
    })
}

fn candidate(case: &Case<'_>, Deadly { number, place, risk, deaths }: &Deadly<'_>, typical: f64) -> Option<Candidate> {
    let (at, cause, lost) = (case.place_point(*number)?, case.place_cause(*number), case.detail.deaths(*number));
    let (share, unit) =
        (deaths / case.counts(place.level).mapped_losses as f64, if risk.per_pass { "passes" } else { "tries" });
    let mostly_one_cause =
        case.detail.causes(*number).first().is_some_and(|(_, by_cause)| 2.0 * *by_cause as f64 > *deaths);
    let advice = match case.is(playheat_schema::settings::Structure::Arena) {
        true => {
            "If an objective is here, this may be meant. If not, add cover, or break the sight lines in its close-up."
        }
        false => advice(&cause),
    };
    let noun = case.counts(place.level).loss_noun();
    let title = format!(
        "{}: {} of {} are at {at}{}. It {} {} of every 100 {unit}, {} times the game's typical deadly place{}.",
        case.title(place.level),
        percent(share),
        words::many(noun),
        if cause == "unknown" || !mostly_one_cause { String::new() } else { format!(", by {cause}") },
        if noun == "death" { "kills" } else { "ends" },
        words::number(100.0 * risk.rate.value),
        words::number(risk.rate.value / typical),
        case.leavers(place.level, lost.touched)
    );
    // Noise in the typical risk itself is why the null is further up than halfway.
    let null = (case.limits.hotspot_ratio.powf(0.65) * typical).min(1.0);
    let candidate = Candidate::new("death_hotspot", title, advice)
        .on(place.level)
        .about(cause)
        .at(Some(at), Some(*number))
        .support(
            binomial_tail(risk.even_deaths, risk.even_deaths / risk.rate.value, null),
            case.counts(place.level).players,
        )
        .costing(case.place_cost(*number))
        .fact("deaths", *deaths as u64)
        .fact("share", share)
        .fact("typical_risk", typical)
        .chart_of_shares(format!("{unit} that end in {}", if noun == "death" { noun } else { "a loss" }));
    Some(candidate.figure("risk", "here", risk.rate).beside("typical deadly place", Rate::exact(typical)))
}

fn advice(cause: &str) -> &'static str {
    let mentions = |words: &[&str]| {
        cause
            .to_lowercase()
            .split(|c: char| !c.is_alphabetic())
            .any(|word| words.iter().any(|start| word.starts_with(start)))
    };
    if mentions(&["fall", "fell", "pit", "gap", "void", "abyss", "drown"]) {
        "Narrow the gap or widen the landing, or add a checkpoint before it."
    } else if mentions(&["spike", "lava", "saw", "laser", "trap", "fire", "acid", "crush"]) {
        "Shrink the hazard or make it easier to read, or teach the move somewhere safe first."
    } else if mentions(&["time"]) {
        "Time runs out here: give more of it, or make the way on from here easier to see."
    } else if cause == "unknown" {
        "Watch a player get past it. Log `cause` on deaths for more exact advice."
    } else {
        "Add cover or room to dodge, move what kills them, or teach the counter earlier."
    }
}
