//! Works out which lines have moved once the client's edit has landed, and who moved them.

use gixedit::{Edit, Engine, FileChange, FileId, OnStale, Reason, Request, ToolError};

use super::seen::Mover;
use super::shifts::Shifts;

/// From the version `seen` to what `request` made of `file`, whose part of the reply is `diff`.
pub fn since(
    seen: &FileId,
    engine: &Engine,
    request: &Request,
    file: &FileChange,
    diff: &str,
) -> (Shifts, Mover) {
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
    if file.after.as_ref() == Some(seen) {
        return (Shifts::default(), Mover::Client);
    }
    let leads_to_it = |path: &&str| engine.resolve(path).is_ok_and(|path| path == file.path);
    let path = request.edits.iter().map(Edit::path).chain([file.path.as_str()]).find(leads_to_it);
    let all = path.and_then(|path| shown_by_a_refusal(seen, engine, path, file));
    let all = all.unwrap_or_else(Shifts::unknown);
    let mover = if is_all_own || all.is_like(&own) { Mover::Client } else { Mover::Other };
    (all, mover)
}

/// The `stale` refusal that shows all that changed since the version `id`, if anything did.
pub fn refusal_since(id: &str, engine: &Engine, path: &str) -> Option<ToolError> {
    let mut probe = Request::from(Edit::append(path, ""));
    probe.base.insert(path.to_owned(), id.to_owned());
    probe.on_stale = OnStale::Refuse;
    engine.prepare(&probe).err().filter(|error| error.reason() == Reason::Stale)
}

fn shown_by_a_refusal(
    seen: &FileId,
    engine: &Engine,
    path: &str,
    file: &FileChange,
) -> Option<Shifts> {
    let refusal = refusal_since(seen.as_str(), engine, path)?;
    // A diff that was cut to fit the error ends in an ellipsis.
    let diff = refusal.data::<String>("diff").filter(|diff| diff.ends_with('\n'))?;
    (refusal.data("present") == file.after).then(|| Shifts::read(&diff).0)
}
