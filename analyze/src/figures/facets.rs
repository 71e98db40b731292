//! The values that a filter can be picked from.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    plan::Survey,
    report::Facets,
    source::{Id, NONE, Names},
};

const MOST_VALUES: usize = 200;
const MOST_TAGS: usize = 8;

pub fn of(names: &Names, survey: &Survey) -> Facets {
    let sorted = |ids: &BTreeSet<Id>| {
        let mut texts: Vec<&str> = ids.iter().map(|id| if *id == NONE { "unknown" } else { names.text(*id) }).collect();
        texts.sort_by(|one, other| natord::compare(one, other));
        texts.dedup();
        texts.into_iter().map(str::to_owned)
    };
    let builds = names.all_labels().map(|labels| labels.build).filter(|build| *build != NONE).collect();
    let platforms = names.all_labels().map(|labels| labels.platform).filter(|platform| *platform != NONE).collect();
    let mut tags: BTreeMap<Id, BTreeSet<Id>> = BTreeMap::new();
    for (name, value) in names.all_labels().flat_map(|labels| &labels.tags) {
        tags.entry(*name).or_default().insert(*value);
    }
    let tags = tags.iter().filter(|(_, values)| values.len() <= MOST_VALUES).take(MOST_TAGS);
    Facets {
        builds: sorted(&builds).rev().take(MOST_VALUES).collect(),
        causes: sorted(&survey.causes).take(MOST_VALUES).collect(),
        platforms: sorted(&platforms).take(MOST_VALUES).collect(),
        tags: tags.map(|(name, values)| (names.text(*name).to_owned(), sorted(values).collect())).collect(),
    }
}
