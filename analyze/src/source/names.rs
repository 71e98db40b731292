//! Text by id. Ids follow the order of the text, so ties break alike whatever the source.

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub type Id = u32;
/// No text. It sorts first, as the empty text that it stands for.
pub const NONE: Id = 0;

/// A context's build, platform and tags.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub build: Id,
    pub platform: Id,
    pub tags: Vec<(Id, Id)>,
}

#[derive(Debug, Default)]
pub struct Names {
    pub(super) texts: Vec<Arc<str>>,
    pub(super) contexts: FxHashMap<Id, Labels>,
}

impl Names {
    pub fn text(&self, id: Id) -> &str {
        &self.texts[id as usize]
    }

    pub fn id(&self, text: &str) -> Option<Id> {
        self.texts.binary_search_by(|known| (**known).cmp(text)).ok().map(|at| at as Id)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(|text| &**text)
    }

    pub fn labels(&self, context: Id) -> &Labels {
        static EMPTY: Labels = Labels { build: NONE, platform: NONE, tags: Vec::new() };
        self.contexts.get(&context).unwrap_or(&EMPTY)
    }

    pub fn all_labels(&self) -> impl Iterator<Item = &Labels> {
        self.contexts.values()
    }

    pub fn contexts(&self) -> impl Iterator<Item = (Id, &Labels)> {
        let mut ids: Vec<Id> = self.contexts.keys().copied().chain([NONE]).collect();
        ids.sort_unstable();
        ids.into_iter().map(|id| (id, self.labels(id)))
    }

    pub fn tag_named(&self, name: &str) -> Option<Id> {
        self.id(name).filter(|id| self.all_labels().any(|labels| labels.tag(*id) != NONE))
    }

    /// Every tag's name, in order.
    pub fn tag_names(&self) -> Vec<Id> {
        let mut tags: Vec<Id> = self.all_labels().flat_map(|labels| &labels.tags).map(|(name, _)| *name).collect();
        tags.sort_unstable();
        tags.dedup();
        tags
    }
}

impl Labels {
    pub fn tag(&self, name: Id) -> Id {
        self.tags.iter().find(|(tag, _)| *tag == name).map_or(NONE, |(_, value)| *value)
    }
}
