//! Orders one commit's edits, all of which describe the tree before that commit.

use std::collections::{HashMap, HashSet};

use crate::{BinaryPatch, Edit};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Copy,
    Delete,
    /// Files that trade names step aside first.
    MoveAside,
    Move,
    Change,
}

fn stage(edit: &Edit) -> Stage {
    match edit {
        Edit::Copy { .. } => Stage::Copy,
        Edit::Delete { .. } | Edit::Binary(BinaryPatch { after: None, .. }) => Stage::Delete,
        Edit::Move { .. } => Stage::Move,
        _ => Stage::Change,
    }
}

/// Whether the edit makes room for others, or needs a file before they change it.
pub(super) fn needs_ordering(edit: &Edit) -> bool {
    stage(edit) != Stage::Change
}

/// The path that an edit leaves a file at.
fn result(edit: &Edit) -> Option<&str> {
    match edit {
        Edit::Move { to, .. } | Edit::Copy { to, .. } => Some(to),
        Edit::Delete { .. } | Edit::Binary(BinaryPatch { after: None, .. }) => None,
        edit => Some(edit.path()),
    }
}

/// One commit's edits. A section about an earlier one's result starts a new round.
pub(super) fn in_working_order(sections: Vec<Vec<Edit>>) -> impl Iterator<Item = Edit> {
    let trading = in_cycles(&sections);
    let (mut ranked, mut written, mut round) = (Vec::new(), HashSet::new(), 0);
    for section in sections {
        let consumed = section.first().and_then(|first| match first {
            Edit::Copy { to, .. } => Some(to.as_str()),
            Edit::Move { path, .. } if trading.contains(path) => None,
            edit => Some(edit.path()),
        });
        if consumed.is_some_and(|path| written.contains(path)) {
            written = HashSet::new();
            round += 1;
        }
        written.extend(section.last().and_then(result).map(str::to_owned));
        for edit in section {
            match edit {
                Edit::Move { path, to } if trading.contains(&path) => {
                    // The name exists only while the request is planned.
                    let aside = format!("{path}.gixedit-swap");
                    ranked.push(((round, Stage::MoveAside), Edit::rename(path, &aside)));
                    ranked.push(((round, Stage::Move), Edit::rename(aside, to)));
                }
                edit => ranked.push(((round, stage(&edit)), edit)),
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, edit)| edit)
}

/// The files whose renames go round in a circle, as those of a swap do.
fn in_cycles(sections: &[Vec<Edit>]) -> HashSet<String> {
    let moves = sections.iter().flatten().filter_map(|edit| match edit {
        Edit::Move { path, to } => Some((path.as_str(), to.as_str())),
        _ => None,
    });
    let mut unvisited: HashMap<&str, &str> = moves.clone().collect();
    let mut trading = HashSet::new();
    for (start, _) in moves {
        let (mut chain, mut at) = (Vec::new(), start);
        while let Some(to) = unvisited.remove(at) {
            chain.push(std::mem::replace(&mut at, to));
        }
        if at == start {
            trading.extend(chain.into_iter().map(str::to_owned));
        }
    }
    trading
}
