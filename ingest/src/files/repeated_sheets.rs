//! Workbooks that hold their rows twice, as when one sheet has them all and the others have them again by level.

use playheat_schema::{
    json::{Member, digest_members},
    read::{mapping::field_for, names::Field},
    settings::Input,
};
use rustc_hash::FxHashMap;

pub type Rows<'a> = Vec<Vec<Member<'a>>>;
type Counts = FxHashMap<u64, u64>;

fn counts(digests: &[u64]) -> Counts {
    let mut counts = Counts::default();
    digests.iter().for_each(|digest| *counts.entry(*digest).or_default() += 1);
    counts
}

/// For each sheet, whether each of its rows is one that a larger sheet has.
///
/// Two testers' sheets may have equal rows by chance. So unless rows say who played and when, it takes a whole sheet.
pub fn repeats(sheets: &[Rows<'_>], input: &Input) -> Vec<Vec<bool>> {
    let columns = |rows: &Rows<'_>| rows.iter().take(1).flatten().map(|(name, _)| name.to_string()).collect::<Vec<_>>();
    let headers: Vec<Vec<String>> = sheets.iter().map(columns).filter(|header| !header.is_empty()).collect();
    let mut shared = headers.first().cloned().unwrap_or_default();
    shared.retain(|name| headers.iter().all(|header| header.contains(name)));
    let shares = |fields: &[Field]| {
        shared.iter().filter_map(|name| field_for(input, name)).any(|(field, _)| fields.contains(&field))
    };
    let (who, when) = (shares(&[Field::Session, Field::Player]), shares(&[Field::Time, Field::Seq, Field::Id]));
    // A copy may leave out a column or add one, such as the level that its sheet is named for.
    let by_shared = who && when && shares(&[Field::Type]);
    let digest = |row: &Vec<Member<'_>>| {
        digest_members(row.iter().filter(|(name, _)| !by_shared || shared.iter().any(|one| one == name)), 0)
    };
    let digests: Vec<Vec<u64>> = sheets.iter().map(|rows| rows.iter().map(digest).collect()).collect();

    let mut by_size: Vec<usize> = (0..sheets.len()).collect();
    by_size.sort_by_key(|sheet| std::cmp::Reverse((digests[*sheet].len(), columns(&sheets[*sheet]).len())));
    let Some((largest, others)) = by_size.split_first() else { return Vec::new() };
    let mut kept = counts(&digests[*largest]);
    let others_make_up_the_largest =
        counts(&others.iter().flat_map(|sheet| digests[*sheet].clone()).collect::<Vec<_>>()) == kept;
    let mut repeats: Vec<Vec<bool>> = digests.iter().map(|rows| vec![false; rows.len()]).collect();
    for sheet in others {
        let mut own = Counts::default();
        let is_kept = |digest: &u64| {
            let earlier = own.entry(*digest).or_default();
            *earlier += 1;
            kept.get(digest).is_some_and(|kept| *earlier <= *kept)
        };
        let found: Vec<bool> = digests[*sheet].iter().map(is_kept).collect();
        if (who && when) || others_make_up_the_largest || (who && !found.contains(&false)) {
            repeats[*sheet] = found;
        }
        for (digest, count) in own {
            let most = kept.entry(digest).or_default();
            *most = count.max(*most);
        }
    }
    repeats
}
