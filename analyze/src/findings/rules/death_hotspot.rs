//! `death_hotspot`: a place is far deadlier, per pass, than the game's typical deadly place.

use super::*;
use crate::{findings::SMALL_PLAYTEST, views::places::Risk};

/// A place with less of its level's deaths than this is a stray and says nothing about what is typical.
const DEADLY_SHARE: f64 = 0.01;
/// A place with fewer deaths, by different players, is not even looked at.
const LEAST_DEATHS: f64 = 3.0;

const IN_AN_ARENA: &str =
    "If an objective is here, this may be meant. If not, add cover, or break the sight lines in its close-up.";

struct Deadly<'a> {
    number: usize,
    place: &'a Place,
    risk: Risk,
    deaths: f64,
}

pub fn look<'a>(data: &Evidence<'a>) -> Candidates {
    let deaths = |number| data.view.deaths_at(number).bottom();
    let deadly = |(number, place): (usize, &'a Place)| {
        Some(Deadly { number, place, risk: data.view.risk_at(number, place.sheet)?, deaths: deaths(number) })
    };
    let mut places: Vec<Deadly<'_>> = data.places().filter_map(deadly).collect();
    places.sort_by(|one, other| other.risk.value().total_cmp(&one.risk.value()));
    // Places that stand out are the game's hazards. Without three of those, the busy ground has to serve.
    let peers = [false, true].map(|per_pass| {
        let counted = |place: &&Deadly<'_>| {
            let on_level = data.view.sheets[&place.place.sheet].deaths.drawn as f64;
            place.risk.per_pass == per_pass && (place.place.is_hazard || place.deaths >= DEADLY_SHARE * on_level)
        };
        let hazards: Vec<_> = places.iter().filter(counted).filter(|place| place.place.is_hazard).collect();
        if hazards.len() > 3 { hazards } else { places.iter().filter(counted).collect() }
    });
    let counts = data.levels.iter().map(|level| data.counts(level.id));
    let in_game =
        counts.fold([0.0; 2], |[deaths, tries], own| [deaths + own.mapped_losses as f64, tries + own.tries as f64]);
    let mut named: Vec<&Place> = Vec::new();
    Candidates::at(places.iter().filter(|place| place.risk.deaths.even_hits() >= LEAST_DEATHS), |place| {
        let near = |other: &Place| {
            other.sheet == place.place.sheet
                && distance(other.peak.centre, place.place.peak.centre)
                    < other.peak.radius() + 5.0 * data.plan.grounds[other.sheet].blob
        };
        // Without passes to divide by, only a place that stands out from its surroundings is a place at all.
        let is_place = place.place.is_hazard || (place.risk.per_pass && !named.iter().any(|other| near(other)));
        let peers = &peers[usize::from(place.risk.per_pass)];
        let typical = typical(data, place, peers, in_game)?;
        if place.risk.value() < data.limits.hotspot_ratio * typical {
            return None;
        }
        named.push(place.place);
        is_place.then(|| candidate(data, place, typical))?
    })
}

/// The risk of the game's other deadly places. `peers` are in order of risk.
fn typical(data: &Evidence<'_>, place: &Deadly<'_>, peers: &[&Deadly<'_>], [deaths, tries]: [f64; 2]) -> Option<f64> {
    if peers.len() >= 50 {
        return Some(peers[peers.len() / 2].risk.value());
    }
    let mut risks: Vec<f64> =
        peers.iter().filter(|peer| peer.number != place.number).map(|peer| peer.risk.value()).collect();
    let own = data.counts(place.place.level);
    let (deaths, tries) = (deaths - own.mapped_losses as f64, tries - own.tries as f64);
    let Some(elsewhere) =
        (deaths >= LEAST_DEATHS && data.players < SMALL_PLAYTEST && data.plan.is_winnable()).then(|| deaths / tries)
    else {
        return median(risks);
    };
    // With few players, a place shows only if it was unlucky. But it kills no more than a whole level does.
    risks.extend((risks.len() < 3).then_some(elsewhere / 2.0));
    median(risks).map(|typical| typical.min(elsewhere))
}

fn candidate(data: &Evidence<'_>, deadly: &Deadly<'_>, typical: f64) -> Option<Candidate> {
    let Deadly { number, place, risk, deaths } = deadly;
    let (at, cause, lost) = (data.place_point(*number)?, data.place_cause(*number), data.view.deaths_at(*number));
    let (share, unit) =
        (deaths / data.counts(place.level).mapped_losses as f64, if risk.per_pass { "passes" } else { "tries" });
    let mostly_one_cause = data.view.causes_at(*number).first().is_some_and(|top| 2.0 * top.1.bottom() > *deaths);
    let advice = if data.is(Structure::Arena) { IN_AN_ARENA } else { advice(&cause) };
    let noun = data.counts(place.level).loss_noun();
    let title = format!(
        "{}: {} of {} are at {at}{}. It {} {} of every 100 {unit}, {} times the game's typical deadly place{}.",
        data.title(place.level),
        percent(share),
        words::many(noun),
        if cause == "unknown" || !mostly_one_cause { String::new() } else { format!(", by {cause}") },
        if noun == "death" { "kills" } else { "ends" },
        words::number(100.0 * risk.value()),
        words::number(risk.value() / typical),
        data.leavers(place.level, lost.touched)
    );
    // Noise in the typical risk itself is why the null is further up than halfway.
    let null = (data.limits.hotspot_ratio.powf(0.65) * typical).min(1.0);
    let p = risk.deaths.p_above(null);
    let candidate = Candidate::new(DeathHotspot, title, advice)
        .on(place.level)
        .about(cause)
        .at(Some(at), Some(*number))
        .support(p, data.counts(place.level).players)
        .costing(data.place_cost(*number))
        .fixed_when(Metric::Risk(data.kept_place(*number)), AtMost(data.limits.hotspot_ratio * typical))
        .fact("deaths", *deaths as u64)
        .fact("share", share)
        .fact("typical_risk", typical)
        .chart_of_shares(format!("{unit} that end in {}", if noun == "death" { noun } else { "a loss" }));
    Some(candidate.figure("risk", "here", risk.rate()).beside("typical deadly place", Rate::exact(typical)))
}

pub fn advice(cause: &str) -> &'static str {
    let lower = cause.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphabetic());
    let mentions = |starts: &[&str]| words.clone().any(|word| starts.iter().any(|start| word.starts_with(start)));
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
