//! The text of a sensitive file is in no reply of the library.

use gixedit::{Config, Edit, Engine, OnStale, Reason, Request};

use crate::support::{Node, Scratch};

fn assert_hidden(reply: impl std::fmt::Debug) {
    assert!(!format!("{reply:?}").contains("hunter"), "{reply:?}");
}

#[test]
fn sensitive_files_are_editable_but_never_shown() {
    let scratch = Scratch::with(&[(".env", "TOKEN=hunter2\nPORT=80\nPORT=80\n")]);
    scratch.put("link", &Node::Link(".env".into()));
    let engine = Config::new().sensitive(".env*").open(&scratch.root).unwrap();
    let edits = [
        (Edit::replace("link", "TOKEN=hunter", "TOKEN=x hunter"), true),
        (Edit::replace("link", "TOKEN=x hunter3", ""), false),
        (Edit::replace(".env", "PORT", ""), false),
        (Edit::lines(".env", 9, 9, ""), false),
        (Edit::rename(".env", "plain"), false),
        (Edit::copy(".env", "plain"), false),
        (Edit::rename(".env", ".env.old"), true),
        (Edit::delete(".env.old"), true),
    ];
    assert_eq!(engine.view("link", ..).unwrap_err().reason(), Reason::Protected);
    for (edit, succeeds) in edits {
        let result = engine.apply(&edit.into());
        assert!(
            result.is_ok() == succeeds && !format!("{result:?}").contains("hunter2"),
            "{result:?}"
        );
    }
}

#[test]
fn a_file_reached_through_a_sensitive_link_is_sensitive() {
    let scratch = Scratch::with(&[("plain", "hunter2\nPORT=80\n")]);
    scratch.put(".env", &Node::Link("plain".into()));
    let engine = Config::new().sensitive(".env").open(&scratch.root).unwrap();
    let receipt = engine.apply(&Edit::replace(".env", "80", "81").into()).unwrap();
    assert_hidden(&receipt);

    let mut stale = Request::from(Edit::append(".env", "x"));
    stale.base.insert(".env".into(), receipt.files[0].before.as_ref().unwrap().to_string());
    stale.on_stale = OnStale::Refuse;
    let refusal = engine.apply(&stale).unwrap_err();
    assert_eq!(refusal.reason(), Reason::Stale);
    assert_hidden(refusal);
}

#[test]
fn swapped_in_bytes_are_sensitive_too() {
    let engine = Config::new().sensitive(".env").in_memory([(".env", "hunter2\n")]).unwrap();
    let mut plan = engine.prepare(&Edit::append(".env", "A=1").into()).unwrap();
    plan.set_bytes(".env", "hunter3\n").unwrap();
    assert_hidden((plan.diff(), &plan, engine.apply_plan(&plan).unwrap()));
}

#[test]
fn what_was_sensitive_when_it_was_edited_is_so_when_it_is_undone() {
    let scratch = Scratch::with(&[(".env", "hunter2\n")]);
    let strict = Config::new().sensitive(".env").open(&scratch.root).unwrap();
    strict.apply(&Edit::append(".env", "A=1").into()).unwrap();
    assert_hidden(Engine::open(&scratch.root).unwrap().undo(None).unwrap());
}
