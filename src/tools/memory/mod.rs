//! The versions that the client has seen, from which a session supplies a missing `base`.

mod seen;
mod shifts;
mod uses;

use std::collections::HashMap;

use crate::text::lines::Lines;
use crate::{
    Edit, Engine, FileChange, FileId, Reason, Receipt, Request, Result, ToolError, View,
    ViewOptions,
};
use seen::{Mover, Seen};
use shifts::Shifts;
use uses::{Use, Uses};

/// What to do about line numbers that the client's own earlier edit has shifted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnShift {
    Refuse,
    TakePresentNumbers,
}

#[derive(Debug, Default)]
pub struct Memory {
    /// By path from the root.
    files: HashMap<String, Seen>,
    pub client_can_view: bool,
}

impl Memory {
    /// Reads some lines. They count as seen once they are passed to [`saw`](Self::saw).
    pub fn view(&mut self, engine: &Engine, path: &str, options: &ViewOptions) -> Result<View> {
        engine.view_with(path, options).inspect_err(|error| {
            // No view of it can bring the memory up to date.
            if matches!(error.reason(), Reason::NoFile | Reason::Protected | Reason::Binary) {
                self.files.remove(&engine.resolve(path).unwrap_or_default());
            }
        })
    }

    pub fn saw(&mut self, view: &View) {
        let seen = self.files.entry(view.path.clone());
        seen.or_insert_with(|| Seen::new(&view.id, None)).view(view);
    }

    /// The client now counts lines as `view` does, but has not read them.
    pub fn saw_numbers(&mut self, view: &View) {
        let seen = self.files.entry(view.path.clone());
        seen.or_insert_with(|| Seen::new(&view.id, None)).renumber(&view.id);
    }

    /// The client was shown these lines of what it has just written.
    pub fn showed(&mut self, path: &str, lines: impl IntoIterator<Item = usize>) {
        if let Some(seen) = self.files.get_mut(path) {
            seen.show(lines);
        }
    }

    /// A search showed these lines of the file as it is now. A request calls it `spelled`.
    pub fn found(&mut self, engine: &Engine, path: &str, spelled: &str, lines: &[usize]) {
        let Some(seen) = self.files.get_mut(path) else { return };
        let Ok(View { id, .. }) = engine.view(spelled, ..=1) else { return };
        if id != seen.latest {
            let shifts = shifts_between(engine, (path, &seen.latest), (path, &id));
            // Then the version that it saw is still the better base, which guards what changed.
            if lines.iter().all(|&line| shifts.follow(line) == Some(line)) {
                return;
            }
            seen.advance(&id, (shifts, Mover::Other));
        }
        seen.show(lines.iter().copied());
    }

    /// Applies `request` to the versions that the client meant.
    pub fn apply(&mut self, engine: &Engine, mut request: Request, on: OnShift) -> Result<Receipt> {
        let mut uses = uses::of(engine, &request);
        let mut warnings = match self.supply_bases(&mut request, &mut uses, on) {
            Err(_) if is_a_replay(engine, &request) => Vec::new(),
            supplied => supplied?,
        };
        let mut receipt = engine.apply(&request).map_err(|error| self.explain(error, &uses))?;
        if receipt.replayed {
            return Ok(receipt);
        }
        warnings.extend(tell_of_merges(engine, &request, &mut uses, &receipt));
        if !request.dry_run {
            self.note(engine, &uses, &receipt);
        }
        receipt.warnings.extend(warnings);
        Ok(receipt)
    }

    /// An undo or a rewind is one more of the client's own edits. It sends no text, so it shows no
    /// knowledge of a file that was not seen before.
    pub fn restored(&mut self, engine: &Engine, receipt: &Receipt) {
        for (file, diff) in sections(receipt).filter(|_| receipt.id.is_some()) {
            if self.files.contains_key(file.from.as_ref().unwrap_or(&file.path)) {
                self.wrote(file, None, |seen| moves_since(seen, engine, file, diff));
            }
        }
    }

    fn note(&mut self, engine: &Engine, uses: &Uses, receipt: &Receipt) {
        for (file, diff) in sections(receipt) {
            let used = uses.get(file.from.as_ref().unwrap_or(&file.path));
            self.wrote(file, used, |seen| moves_since(seen, engine, file, diff));
        }
    }

    fn supply_bases(
        &mut self,
        request: &mut Request,
        uses: &mut Uses,
        on_shift: OnShift,
    ) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for (path, used) in uses.iter_mut().filter(|(_, used)| used.base.is_none()) {
            let Some(seen) = self.files.get(path) else { continue };
            match seen.shifted(&used.lines, used.fewest_lines) {
                None => {}
                Some(Mover::Client) if on_shift == OnShift::TakePresentNumbers => {
                    warnings.push(format!(
                        "{path}: your earlier edit shifted these lines, and their present numbers \
                         were used"
                    ));
                }
                Some(mover) => {
                    let refusal = shifted(path, seen, mover, on_shift);
                    if !self.client_can_view && mover == Mover::Other {
                        self.files.remove(path);
                    }
                    return Err(refusal);
                }
            }
            let id = if used.writes_all { &seen.oldest } else { &seen.latest };
            request.assume_base(&used.spelled, id.as_str());
            (used.base, used.is_assumed) = (Some(id.to_string()), true);
        }
        Ok(warnings)
    }

    /// Says where a `base` came from that the client never sent.
    fn explain(&mut self, error: ToolError, uses: &Uses) -> ToolError {
        let path = error.details().path.clone().unwrap_or_default();
        let is_at_fault = |used: &&Use| used.is_assumed && error.reason() == Reason::Stale;
        let Some(used) = uses.get(&path).filter(is_at_fault) else { return error };
        let advice = if error.details().present.is_none() || !self.client_can_view {
            // No view could bring the memory up to date, so this refusal has to do.
            self.files.remove(&path);
            "A new call will take the file as it is now"
        } else if used.writes_all {
            "View the whole file first"
        } else {
            "View the file first"
        };
        error.amended(format_args!(". That version is the one that you saw. {advice}"))
    }

    /// `shifts` tells what has moved from a version to the file as it is now.
    fn wrote(
        &mut self,
        file: &FileChange,
        used: Option<&Use>,
        shifts: impl FnOnce(&FileId) -> (Shifts, Mover),
    ) {
        let old = self.files.remove(file.from.as_ref().unwrap_or(&file.path));
        let Some(after) = &file.after else { return };
        let is_merged = used.is_some_and(|used| is_merged(file, used));
        let writes_all = used.is_some_and(|used| used.writes_all);
        let Some(before) = file.before.as_ref().filter(|_| is_merged || !writes_all) else {
            let total_lines = file.before.is_none().then_some(file.added);
            self.files.insert(file.path.clone(), Seen::new(after, total_lines));
            return;
        };
        let mut seen = old.unwrap_or_else(|| Seen::new(before, None));
        if *before == seen.oldest {
            seen.oldest = after.clone();
        }
        if writes_all {
            // The client counts lines in what it sent, which never was a version of the file.
            seen.renumber(after);
            seen.advance(after, (Shifts::unknown(), Mover::Other));
        } else {
            if !is_merged && used.is_some_and(|used| used.base.is_some() && !used.is_assumed) {
                seen.renumber(before);
            }
            match *after == seen.numbered {
                true => seen.renumber(after),
                false => seen.advance(after, shifts(&seen.latest)),
            }
        }
        self.files.insert(file.path.clone(), seen);
    }
}

/// Each of a receipt's files with its part of the diff, which is empty if that cannot be told.
pub fn sections(receipt: &Receipt) -> impl Iterator<Item = (&FileChange, &str)> {
    // A file that becomes a link has two parts, and then no part can be trusted to be its own.
    let mut diffs = Vec::from_iter(receipt.diff.split("\ndiff --git "));
    if diffs.len() != receipt.files.len() {
        diffs.clear();
    }
    receipt.files.iter().zip(diffs.into_iter().chain(std::iter::repeat("")))
}

/// Which lines moved between two versions, each given by its path and id.
fn shifts_between(engine: &Engine, old: (&str, &FileId), new: (&str, &FileId)) -> Shifts {
    let both = engine.version(old.0, old.1).zip(engine.version(new.0, new.1));
    both.map_or_else(Shifts::unknown, |(old, new)| Shifts::between(&old, &new))
}

/// Cuts `view` down to its first `count` lines. Gives the next line's number, if any were cut.
pub fn keep_lines(view: &mut View, count: usize) -> Option<usize> {
    let next = view.lines[0] + count;
    (next <= view.lines[1]).then(|| {
        view.text.truncate(Lines::new(view.text.as_bytes()).forward(0, count));
        view.lines[1] = next - 1;
        next
    })
}

/// Which lines moved from the version `seen` to what the client made of `file`, whose part of the
/// receipt is `diff`, and who moved them.
fn moves_since(seen: &FileId, engine: &Engine, file: &FileChange, diff: &str) -> (Shifts, Mover) {
    let own = match Shifts::read(diff) {
        (shifts, counts) if counts == [file.added, file.removed] => shifts,
        // The diff of a sensitive file, or of one whose lines end in CR, does not show its lines.
        _ if file.added == file.removed => Shifts::default(),
        _ => Shifts::unknown(),
    };
    let is_all_own = file.before.as_ref() == Some(seen);
    if is_all_own && !diff.is_empty() {
        return (own, Mover::Client);
    }
    let old = (file.from.as_ref().unwrap_or(&file.path).as_str(), seen);
    let between = |after| shifts_between(engine, old, (&file.path, after));
    let all = file.after.as_ref().map_or_else(Shifts::unknown, between);
    let mover = if is_all_own || all.is_like(&own) { Mover::Client } else { Mover::Other };
    (all, mover)
}

/// A warning for each whole file that does not read as it was sent, because of an assumed `base`.
fn tell_of_merges(
    engine: &Engine,
    request: &Request,
    uses: &mut Uses,
    receipt: &Receipt,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for (path, used) in uses.iter_mut().filter(|(_, used)| used.writes_all) {
        let was_merged = match receipt.files.binary_search_by(|file| file.path.cmp(path)) {
            Ok(index) => is_merged(&receipt.files[index], used),
            // Writing what was seen changes nothing, whatever the file holds now.
            Err(_) => used.base.as_ref().is_some_and(|it| !engine.is_version(&used.spelled, it)),
        };
        if was_merged && reads_as_sent(engine, request, &used.spelled) {
            used.base = None;
        } else if was_merged && used.is_assumed {
            warnings.push(format!("{path}: it changed since you saw it, and keeps that change"));
        }
    }
    warnings
}

/// Whether the file was no longer the request's `base`.
fn is_merged(file: &FileChange, used: &Use) -> bool {
    let both = file.before.as_ref().zip(used.base.as_ref());
    both.is_some_and(|(before, base)| !before.as_str().starts_with(&base.to_ascii_lowercase()))
}

/// Whether a merge added nothing, as when the client read the other change by other means.
fn reads_as_sent(engine: &Engine, request: &Request, path: &str) -> bool {
    let Some(Edit::Write { content, .. }) = request.edits.iter().rfind(|edit| edit.path() == path)
    else {
        return false;
    };
    engine.read(path).is_ok_and(|bytes| bytes == **content)
}

/// A retry names the lines that its own first try shifted.
fn is_a_replay(engine: &Engine, request: &Request) -> bool {
    request.key.is_some() && {
        let mut trial = request.clone();
        trial.dry_run = true;
        engine.apply(&trial).is_ok_and(|receipt| receipt.replayed)
    }
}

fn shifted(path: &str, seen: &Seen, mover: Mover, on_shift: OnShift) -> ToolError {
    let Seen { numbered, latest, .. } = seen;
    let cause = if mover == Mover::Client { "your earlier edit" } else { "someone else's change" };
    let advice = match on_shift {
        OnShift::Refuse if numbered != latest => format!(
            ", or set its `base` to {numbered} for the numbers that you saw or to {latest} for \
             those after your last edit"
        ),
        _ => String::new(),
    };
    let message = format!("{path}: {cause} has shifted these lines; view the file again{advice}");
    let error = ToolError::new(Reason::Stale, message).with_path(path);
    error.with_base(numbered.as_str()).with_present(latest.clone())
}
