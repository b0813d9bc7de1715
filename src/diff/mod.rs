//! Line diffs: which lines differ, and the unified diff that `git apply` accepts.

mod changes;
pub(crate) mod header;
pub(crate) mod hunks;
pub(crate) mod merge;

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

pub(crate) use changes::line_changes;

/// Above this many tokens Histogram can be quadratic, and Myers with its cut-offs takes over.
const HISTOGRAM_LIMIT: usize = 4000;

/// A run of old items that gives way to a run of new ones. Either may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Run {
    /// The same run, for items that start at `old` and `new` instead of 0.
    pub fn offset(&self, old: usize, new: usize) -> Self {
        Self {
            old: old + self.old.start..old + self.old.end,
            new: new + self.new.start..new + self.new.end,
        }
    }
}

/// The run that is left when the items that both lists start and end with are set aside.
pub(crate) fn between_common_ends<T: PartialEq>(old: &[T], new: &[T]) -> Run {
    let prefix = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let from_end = old[prefix..].iter().rev().zip(new[prefix..].iter().rev());
    let suffix = from_end.take_while(|(old, new)| old == new).count();
    Run { old: prefix..old.len() - suffix, new: prefix..new.len() - suffix }
}

/// Where two lists of lines or words differ. Their common first and last items are paired first.
pub(crate) fn changed_runs(old: &[&[u8]], new: &[&[u8]]) -> Vec<Run> {
    let run = between_common_ends(old, new);
    match (run.old.len(), run.new.len()) {
        (0, 0) => Vec::new(),
        (0, _) | (_, 0) | (1, 1) => vec![run],
        _ => {
            let runs = diff(&old[run.old.clone()], &new[run.new.clone()]);
            runs.iter().map(|inner| inner.offset(run.old.start, run.new.start)).collect()
        }
    }
}

fn diff<T: AsRef<[u8]> + Copy + Default + Eq + Hash>(old: &[T], new: &[T]) -> Vec<Run> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let is_small = old.len() + new.len() <= HISTOGRAM_LIMIT;
    let mut diff =
        Diff::compute(if is_small { Algorithm::Histogram } else { Algorithm::Myers }, &input);
    diff.postprocess_lines(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Run { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}
