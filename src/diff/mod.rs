//! Line diffs: which lines differ, and the unified diff that `git apply` accepts.

mod changes;
pub(crate) mod delta;
pub(crate) mod header;
pub(crate) mod hunks;
pub(crate) mod merge;

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

pub(crate) use changes::line_changes;

/// Above this many tokens Histogram can be quadratic, and Myers with its cut-offs takes over.
const HISTOGRAM_LIMIT: usize = 4000;
/// Above this many, Myers is slow too if few of them are distinct, and works a window at a time.
const REPETITIVE_LIMIT: usize = 20_000;
const WINDOW: usize = 512;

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

fn diff(old: &[&[u8]], new: &[&[u8]]) -> Vec<Run> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let len = old.len() + new.len();
    if len > REPETITIVE_LIMIT && 8 * (input.interner.num_tokens() as usize) < len {
        return diff_in_windows(old, new);
    }
    let algorithm = if len <= HISTOGRAM_LIMIT { Algorithm::Histogram } else { Algorithm::Myers };
    let mut diff = Diff::compute(algorithm, &input);
    diff.postprocess_lines(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Run { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// A true but perhaps longer diff, in linear time. Only the first half of a window is trusted,
/// since its end cuts both sides at unrelated places.
fn diff_in_windows(old: &[&[u8]], new: &[&[u8]]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let mut at = [0, 0];
    while at != [old.len(), new.len()] {
        let [old_part, new_part] =
            [&old[at[0]..], &new[at[1]..]].map(|rest| &rest[..rest.len().min(WINDOW)]);
        let found = diff(old_part, new_part);
        let is_trusted = |run: &&Run| run.old.start.max(run.new.start) < WINDOW / 2;
        let trusted = found.iter().take_while(is_trusted).count();
        for run in found[..trusted].iter().map(|run| run.offset(at[0], at[1])) {
            match runs.last_mut() {
                Some(last) if last.old.end == run.old.start => {
                    (last.old.end, last.new.end) = (run.old.end, run.new.end)
                }
                _ => runs.push(run),
            }
        }
        let passed = found
            .get(trusted)
            .map_or([old_part.len(), new_part.len()], |next| [next.old.start, next.new.start]);
        at = [at[0] + passed[0], at[1] + passed[1]];
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_repetitive_texts_get_a_true_diff() {
        let mut random = fastrand::Rng::with_seed(6);
        let mut lines = |count| -> Vec<&[u8]> {
            (0..count).map(|_| [&b"a"[..], b"b", b"c"][random.usize(..3)]).collect()
        };
        let (old, unrelated) = (lines(REPETITIVE_LIMIT), lines(5000));
        let shifted = [&[&b"top"[..]], &old[..], &[b"end"]].concat();
        assert_eq!(changed_runs(&old, &shifted).len(), 2);
        for new in [shifted, unrelated] {
            let mut patched = old.clone();
            for run in changed_runs(&old, &new).into_iter().rev() {
                patched.splice(run.old, new[run.new].iter().copied());
            }
            assert!(patched == new);
        }
    }
}
