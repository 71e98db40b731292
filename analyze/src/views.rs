//! The selections that one report needs: everything asked for, the release to advise on, and the pairs to compare.

use crate::{
    Request, Result,
    filter::{Key, Selection},
    fold::Fold,
    observe::{
        Summary, Sums,
        places::{self, Detail, Places},
    },
    plan::{Plan, order},
    releases::{Choice, Narrowing},
    report::{Build, Builds},
    source::Id,
    tries::History,
};

/// Everything measured for one selection.
pub struct View {
    /// What it is narrowed to: a build, and within that a tuning version or an arm.
    pub build: Option<Id>,
    pub tag: Option<(Id, Id)>,
    pub summary: Summary,
    pub detail: Detail,
}

impl View {
    /// `1.2.0`, `tuning 3` or `ab.gate=on`
    pub fn name(&self, plan: &Plan<'_>) -> String {
        match self.tag.map(|(tag, value)| (Some(tag) == plan.tunings.tag, plan.names.text(tag), plan.names.text(value)))
        {
            Some((true, _, "")) => "the game's own tuning".into(),
            Some((true, _, version)) => format!("tuning {version}"),
            Some((false, tag, arm)) => format!("{tag}={arm}"),
            None => self.build.map_or("", |build| plan.names.text(build)).to_owned(),
        }
    }
}

pub struct Views {
    views: Vec<View>,
    advice: usize,
    /// Each is before and after.
    builds: Option<[usize; 2]>,
    versions: Option<[usize; 2]>,
    /// The pair that change maps show.
    mapped: Option<[usize; 2]>,
    pub places: Places,
    pub warnings: Vec<String>,
}

impl Views {
    pub fn gather(fold: &Fold<'_>, plan: &Plan<'_>, selection: Selection, request: &Request) -> Result<Self> {
        let choice = Choice::of(plan, request)?;
        let mut narrowings = vec![choice.asked];
        let mut index_of = |only: Narrowing| {
            narrowings.iter().position(|known| *known == only).unwrap_or_else(|| {
                narrowings.push(only);
                narrowings.len() - 1
            })
        };
        let advice = index_of(choice.advice);
        let [builds, versions, mapped] =
            [choice.builds, choice.versions, choice.mapped].map(|pair| Some(pair?.map(&mut index_of)));
        let narrowed = |only: &Narrowing| {
            let keys = only
                .build
                .map(|build| (Key::Build, build))
                .into_iter()
                .chain(only.tag.map(|(tag, value)| (Key::Tag(tag), value)));
            keys.fold(selection.clone(), |selection, (key, value)| selection.with(key, value, plan.names))
        };
        let selections: Vec<Selection> = narrowings.iter().map(narrowed).collect();

        let sums = fold.over_tries(plan, || Sums::new(plan, &selections), Sums::add_player)?;
        let summaries = Sums::by_selection(sums, plan, selections.len())?;

        let is_narrowed = request.build.is_some() || request.baseline.is_some();
        let places =
            Places::find(plan, &summaries[0], mapped.filter(|_| is_narrowed).map(|[before, _]| &summaries[before]));
        let passes: Vec<_> = summaries.iter().map(|summary| places::passes_at_risk(plan, summary)).collect();
        let pass = |at: usize| places::Pass {
            plan,
            selection: &selections[at],
            summary: &summaries[at],
            places: &places,
            passes: &passes[at],
        };
        let blank = || selections.iter().map(|_| Detail::default()).collect::<Vec<_>>();
        let add_player = |details: &mut Vec<Detail>, history: &History<'_>| {
            let contexts = if selections.len() > 1 { history.player.contexts() } else { Vec::new() };
            for (at, detail) in details.iter_mut().enumerate() {
                if at == 0 || !selections[at].sees_nothing(&contexts, plan.names) {
                    pass(at).add_player(history, detail);
                }
            }
            Ok(())
        };
        let mut details = blank();
        for more in if plan.quick { Vec::new() } else { fold.over_tries(plan, blank, add_player)? } {
            details.iter_mut().zip(more).for_each(|(total, part)| total.merge(part, plan));
        }
        let view = |((Narrowing { build, tag }, summary), detail)| View { build, tag, summary, detail };
        let views = narrowings.into_iter().zip(summaries).zip(details).map(view).collect();
        Ok(Self { views, advice, builds, versions, mapped, places, warnings: choice.warnings })
    }

    pub fn all(&self) -> &View {
        &self.views[0]
    }

    pub fn advice(&self) -> &View {
        &self.views[self.advice]
    }

    fn pair(&self, pair: Option<[usize; 2]>) -> Option<[&View; 2]> {
        Some(pair?.map(|at| &self.views[at]))
    }

    /// The widest view in which anyone died at a place.
    pub fn detail_of(&self, place: usize) -> Option<&Detail> {
        self.views.iter().map(|view| &view.detail).find(|detail| detail.samples.contains_key(&place))
    }

    pub fn mapped_pair(&self) -> Option<[&View; 2]> {
        self.pair(self.mapped)
    }

    /// The baseline and the newest: of builds, then of tuning versions.
    pub fn release_pairs(&self) -> impl Iterator<Item = [&View; 2]> {
        [self.builds, self.versions].into_iter().filter_map(|pair| self.pair(pair))
    }

    pub fn builds(&self, plan: &Plan<'_>) -> Builds {
        let build = |id: Id| Build { build: plan.names.text(id).to_owned(), players: plan.survey.builds[&id].0 };
        let name = |view: &View| view.build.map(|build| plan.names.text(build).to_owned());
        let [baseline, newest] = self.pair(self.builds).map_or([None, None], |pair| pair.map(name));
        Builds {
            all: order::builds(&plan.survey, plan.names).into_iter().map(build).collect(),
            advice: name(self.advice()),
            newest,
            baseline,
        }
    }

    /// The tuning versions that advice is about and that are compared, where there are several. 0 is the game's own.
    pub fn versions(&self, plan: &Plan<'_>) -> [Option<u32>; 3] {
        let number = |view: &View| Some(plan.names.text(view.tag?.1).parse().unwrap_or(0));
        let [baseline, newest] = self.pair(self.versions).map_or([None, None], |pair| pair.map(number));
        [number(self.advice()), baseline, newest]
    }
}
