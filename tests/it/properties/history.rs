//! Edits, outside changes and undos end as a simple model says, and a damaged journal loses
//! nothing.

use std::fs;

use gixedit::{Config, Edit, Engine, LogFilter, OnStale, Reason, Request};

use super::Choices;

const SLOTS: usize = 5;

/// The file is one line for each slot. No value is ever used twice, so each has one history.
#[derive(Clone, Copy, PartialEq)]
struct File {
    values: [usize; SLOTS],
    line_end: &'static str,
}

impl File {
    fn text(&self) -> String {
        self.values
            .iter()
            .enumerate()
            .map(|(slot, value)| format!("{slot}={value};{}", self.line_end))
            .collect()
    }
}

struct Done {
    id: String,
    slot: usize,
    values: [usize; 2],
    /// The index of the operation that it reverses.
    undoes: Option<usize>,
}

fn is_undone(done: &[Done], index: usize) -> bool {
    done.iter()
        .rposition(|undo| undo.undoes == Some(index))
        .is_some_and(|undo| !is_undone(done, undo))
}

pub fn check_model(data: &[u8]) {
    let (mut choices, folder) = (Choices(data), tempfile::tempdir().unwrap());
    let (path, mut file) = (folder.path().join("f"), File { values: [0; SLOTS], line_end: "\n" });
    fs::write(&path, file.text()).unwrap();
    let engine = Config::new().root(".").state_in_memory().open(folder.path()).unwrap();
    let (mut done, mut seen): (Vec<Done>, Vec<(String, File)>) = (Vec::new(), Vec::new());
    for fresh in 1..=choices.below(60) {
        let slot = choices.below(SLOTS);
        match choices.below(8) {
            0 => {
                file.values[slot] = fresh;
                file.line_end = choices.pick(&[file.line_end, "\n", "\r\n"]);
                fs::write(&path, file.text()).unwrap();
            }
            1 => seen.push((engine.view("f", ..).unwrap().id.to_string(), file)),
            2..=5 => {
                let mut request =
                    Request::from(Edit::lines("f", slot + 1, slot + 1, format!("{slot}={fresh};")));
                let base = seen.get(choices.below(2 * seen.len())).cloned();
                request
                    .base
                    .extend(base.iter().map(|(id, _)| ("f".to_owned(), id[..7].to_owned())));
                request.on_stale = choices.pick(&[OnStale::Merge, OnStale::Merge, OnStale::Refuse]);
                request.key = Some(fresh.to_string());
                let is_stale = base.is_some_and(|(_, read)| match request.on_stale {
                    OnStale::Refuse => read != file,
                    _ => read.values[slot] != file.values[slot],
                });
                let result = engine.apply(&request);
                assert_eq!(
                    result.as_ref().err().map(|error| error.reason()),
                    is_stale.then_some(Reason::Stale)
                );
                if let Ok(receipt) = result {
                    assert_eq!(engine.apply(&request).unwrap().id, receipt.id);
                    done.push(Done {
                        id: receipt.id.unwrap(),
                        slot,
                        values: [file.values[slot], fresh],
                        undoes: None,
                    });
                    file.values[slot] = fresh;
                    seen.push((receipt.files[0].after.as_ref().unwrap().to_string(), file));
                }
            }
            _ => undo(&engine, &mut choices, &mut done, &mut file),
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), file.text());
    }
}

fn undo(engine: &Engine, choices: &mut Choices<'_>, done: &mut Vec<Done>, file: &mut File) {
    let named = Some(choices.below(2 * done.len())).filter(|&index| index < done.len());
    let newest =
        (0..done.len()).rfind(|&index| done[index].undoes.is_none() && !is_undone(done, index));
    let result = engine.undo(named.map(|index| done[index].id.as_str()));
    let reason = result.as_ref().err().map(|error| error.reason());
    let Some(index) = named.or(newest) else {
        return assert_eq!(reason, Some(Reason::NoOperation));
    };
    let (slot, [old, new], now) =
        (done[index].slot, done[index].values, file.values[done[index].slot]);
    let expected = match reason {
        _ if is_undone(done, index) => Some(Reason::AlreadyApplied),
        _ if now == new || old == new => None,
        // It is as it was already, which is a clash only if the lines around it changed too.
        None if now == old => None,
        _ => Some(Reason::UndoConflict),
    };
    assert_eq!(reason, expected);
    if let Ok(receipt) = result {
        file.values[slot] = if old == new { now } else { old };
        done.push(Done {
            id: receipt.id.unwrap(),
            slot,
            values: [now, file.values[slot]],
            undoes: Some(index),
        });
    }
}

/// Whatever happens to the state folder, a command gives a typed error or a version that once was.
pub fn check_damage(data: &[u8]) {
    let (mut choices, folder) = (Choices(data), tempfile::tempdir().unwrap());
    let engine = Config::new().root(".").open(folder.path()).unwrap();
    let edits = [
        Edit::create("f", "1\n"),
        Edit::append("f", "2"),
        Edit::delete("none"),
        Edit::append("f", "3"),
    ];
    edits.into_iter().for_each(|edit| drop(engine.apply(&edit.into())));
    let whole = engine.log(&LogFilter::default()).unwrap();

    let name = choices.pick(&["journal", "journal", "journal", "index", "content-0"]);
    let state = folder.path().join(".gixedit");
    let mut bytes = fs::read(state.join(name)).unwrap();
    let at = (256 * choices.below(256) + choices.below(256)) % bytes.len();
    let is_cut = choices.one_in(3);
    if is_cut {
        bytes.truncate(at);
    } else {
        let end = bytes.len().min(at + choices.below(4));
        let count = choices.below(12);
        bytes.splice(at..end, choices.0.iter().take(count).copied());
    }
    fs::write(state.join(name), &bytes).unwrap();
    if choices.one_in(2) {
        fs::remove_file(state.join("index")).unwrap();
    }

    match engine.log(&LogFilter::default()) {
        Ok(log) => assert!(
            whole.iter().rev().zip(log.iter().rev()).all(|(was, is)| was.id == is.id)
                && (name == "journal" || log == whole)
        ),
        Err(error) if error.reason() == Reason::RecoveryConflict => assert_eq!(name, "journal"),
        Err(error) => {
            assert!(!is_cut && error.message().contains("damaged"), "{error}");
            assert!(name != "journal" || fs::read(state.join(name)).unwrap() == bytes);
        }
    }
    for _ in 0..3 {
        let result = engine.undo(None);
        assert!(
            result.as_ref().err().is_none_or(|error| error.reason() != Reason::Bug),
            "{result:?}"
        );
        let text = fs::read_to_string(folder.path().join("f")).unwrap_or_default();
        assert!(["1\n2\n3\n", "1\n2\n", "1\n", "1\n3\n", ""].contains(&text.as_str()), "{text:?}");
    }
}
