//! State that a newer version wrote, and versions whose ids start alike.

use std::collections::HashMap;
use std::fs;

use gixedit::{Edit, Engine, LogFilter, OperationKind, Reason, Request};
use serde_json::{Value, json};

use super::{apply, based};
use crate::support::Scratch;

/// Rewrites the journal's entries, as a newer version might have written them.
fn rewrite_journal(scratch: &Scratch, change: impl FnOnce(&mut Vec<Value>)) {
    let path = scratch.root.join(".gixedit/journal");
    let (bytes, mut entries) = (fs::read(&path).unwrap(), Vec::new());
    let mut rest = &bytes[..];
    while let Some(header) = rest.first_chunk::<12>() {
        let len = u32::from_le_bytes(header[4..8].try_into().unwrap()) as usize;
        entries.push(serde_json::from_slice(&rest[12..][..len]).unwrap());
        rest = &rest[len + 20..];
    }
    change(&mut entries);
    let frames = entries.iter().flat_map(|entry| {
        let (payload, sum) =
            (entry.to_string().into_bytes(), |it: &[u8]| crc32fast::hash(it).to_le_bytes());
        let len = (payload.len() as u32).to_le_bytes();
        let header = [&b"GXJ\x01"[..], &len].concat();
        [&header[..], &sum(&header), &payload, &sum(&payload), &len].concat()
    });
    fs::write(path, Vec::from_iter(frames)).unwrap();
    fs::remove_file(scratch.root.join(".gixedit/index")).unwrap();
}

fn last<'a>(entries: &'a mut [Value], name: &str) -> &'a mut Value {
    entries.iter_mut().rev().find_map(|entry| entry.get_mut(name)).unwrap()
}

#[test]
fn unknown_names_fields_and_entries_are_passed_over() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    let mut request = Request::from(Edit::replace("f", "a", "b"));
    request.key = Some("key".into());
    engine.apply(&request).unwrap();
    engine.apply(&Edit::replace("f", "missing", "").into()).unwrap_err();
    rewrite_journal(&scratch, |entries| {
        last(entries, "refused")["refusal"] = json!("new_reason");
        last(entries, "ready")["key"]["matches"][0]["how"] = json!("new_tier");
        last(entries, "ready")["files"][0]["new_field"] = json!([1]);
        entries.insert(2, json!("new_mark"));
        entries.push(json!({"new_entry": {"a": 1}}));
    });
    let log = engine.log(&LogFilter::default()).unwrap();
    assert_eq!((log.len(), log[0].reason), (2, None));
    assert!(engine.apply(&request).unwrap().replayed);
    engine.undo(None).unwrap();
    assert_eq!(scratch.read("f"), "a\n");
}

#[test]
fn an_operation_that_only_a_newer_version_can_undo_is_listed_and_says_to_upgrade() {
    for (pointer, value) in
        [("/kind", json!("new_kind")), ("/files/0/after/mode", json!({"fifo": 1}))]
    {
        let scratch = Scratch::with(&[("f", "a\n"), ("g", "a\n")]);
        let engine = Engine::open(&scratch.root).unwrap();
        let older = apply(&engine, Edit::append("g", "b")).id;
        apply(&engine, Edit::append("f", "b"));
        rewrite_journal(&scratch, |entries| {
            *last(entries, "ready").pointer_mut(pointer).unwrap() = value
        });
        let newest = engine.log(&LogFilter::default()).unwrap().remove(0);
        assert_eq!((newest.kind, newest.files[0].path()), (OperationKind::Other, "f"));
        let error = engine.undo(None).unwrap_err();
        assert!(
            error.reason() == Reason::Unsupported && error.message().contains("upgrade"),
            "{error}"
        );
        engine.undo(older.as_deref()).unwrap();
        apply(&engine, Edit::append("f", "c"));
        engine.undo(None).unwrap();
        assert_eq!([scratch.read("f"), scratch.read("g")], ["a\nb\n", "a\n"]);
    }
}

#[test]
fn a_newer_versions_interrupted_operation_is_left_to_it() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let engine = Engine::open(&scratch.root).unwrap();
    apply(&engine, Edit::append("f", "b"));
    rewrite_journal(&scratch, |entries| {
        entries.push(json!({"begin": {"steps": [{"new_step": 1}]}}))
    });
    let error = engine.apply(&Edit::append("f", "c").into()).unwrap_err();
    assert!(
        error.reason() == Reason::Unsupported && error.message().contains("upgrade"),
        "{error}"
    );
    assert!(engine.view("f", ..).unwrap().warnings[0].contains("upgrade"));
    assert_eq!(engine.log(&LogFilter::default()).unwrap().len(), 1);
}

/// Two texts of one length whose ids share their first 7 digits, each with its id.
fn colliding_versions() -> [(String, String); 2] {
    use sha1::{Digest, Sha1};
    let mut seen = HashMap::new();
    for n in 0.. {
        let text = format!("first\nv{n:07}\nlast\n");
        let id = hex::encode(Sha1::digest(format!("blob {}\0{text}", text.len())));
        if let Some(earlier) = seen.insert(id[..7].to_owned(), (text.clone(), id.clone())) {
            return [earlier, (text, id)];
        }
    }
    unreachable!()
}

#[test]
fn versions_whose_ids_start_alike_are_each_kept() {
    let versions = colliding_versions();
    let scratch = Scratch::new();
    let engine = Engine::open(&scratch.root).unwrap();
    let deletions = versions.each_ref().map(|(text, _)| {
        scratch.write("viewed", text);
        engine.view("viewed", ..).unwrap();
        apply(&engine, Edit::write("written", text.as_str()));
        scratch.write("deleted", text);
        apply(&engine, Edit::delete("deleted")).id
    });
    for ((text, id), deletion) in versions.iter().zip(deletions) {
        engine.undo(deletion.as_deref()).unwrap();
        assert_eq!(scratch.read("deleted"), *text);
        fs::remove_file(scratch.root.join("deleted")).unwrap();
        for path in ["viewed", "written"] {
            scratch.write(path, format!("top\n{text}"));
            engine.apply(&based(Edit::lines(path, 2, 2, "edited"), &id[..12])).unwrap();
            assert_eq!(scratch.read(path), "top\nfirst\nedited\nlast\n");
        }
    }
}
