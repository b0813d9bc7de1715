//! `since` and `force`.

use gixedit::{Config, Edit, Engine, Reason, Undo};

use super::{agent, checkpoint, open, sh};
use crate::support::Scratch;

fn apply(engine: &Engine, edit: Edit) -> String {
    engine.apply(&edit.into()).unwrap().id.unwrap()
}

#[test]
fn since_reverses_one_agents_turn_as_one_operation() {
    let scratch = Scratch::with(&[("f", "a\nb\nc\n"), ("g", "1\n")]);
    let (ada, bob) = (agent(&scratch, "ada"), agent(&scratch, "bob"));
    let start = apply(&ada, Edit::append("g", "2"));
    let first = apply(&ada, Edit::replace("f", "a", "A"));
    apply(&bob, Edit::replace("f", "c", "C"));
    apply(&ada, Edit::rename("f", "new/h"));
    apply(&ada, Edit::replace("new/h", "A", "AA"));
    apply(&ada, Edit::create("f", "another\n"));
    apply(&ada, Edit::delete("g"));
    let (mess, since) = (scratch.snapshot(), Undo::default().with_since(start));
    let nobodys = open(&scratch).undo_with(&since).unwrap_err();
    assert!(nobodys.message().ends_with("there are some by ada, bob"), "{nobodys}");

    let receipt = ada.undo_with(&since).unwrap();
    assert_eq!([scratch.read("f"), scratch.read("g")], ["a\nb\nC\n", "1\n2\n"]);
    assert!(!scratch.root.join("new").exists() && receipt.also_undoes.len() == 4);
    assert!(ada.operation(&first).unwrap().undone);
    assert_eq!(ada.undo_with(&since).unwrap_err().reason(), Reason::NoOperation);
    ada.undo(receipt.id.as_deref()).unwrap();
    assert_eq!(scratch.snapshot(), mess);
    assert!(!ada.operation(&first).unwrap().undone);
}

#[test]
fn a_clash_names_every_file_and_force_goes_through_it_losing_nothing() {
    let names = ["deleted", "edited", "folder", "linked/f", "taken"];
    let scratch = Scratch::with(&names.map(|name| (name, "1\n")));
    let (engine, clean) = (open(&scratch), scratch.snapshot());
    let since = Undo::default().with_since(checkpoint(&engine));
    names[..4].iter().for_each(|name| _ = apply(&engine, Edit::replace(*name, "1", "2")));
    apply(&engine, Edit::delete("taken"));
    apply(&engine, Edit::create("made", "1\n"));
    sh(
        &scratch,
        "rm -r deleted folder linked; mkdir folder; ln -s .. linked
         for f in edited folder/x taken made; do echo 3 > $f; done",
    );
    let mess = scratch.snapshot();
    let error = engine.undo_with(&since).unwrap_err();
    assert_eq!(error.reason(), Reason::UndoConflict);
    let clashing = ["deleted", "edited", "folder", "linked/f", "made", "taken"];
    assert_eq!(error.details().paths.as_deref().unwrap(), clashing);
    assert!(error.message().contains("with `force`") && scratch.snapshot() == mess);

    let (strict, forced) = (
        Config::new().allow_force(false).open(&scratch.root).unwrap(),
        since.clone().with_force(true),
    );
    assert!(!strict.undo_with(&since).unwrap_err().message().contains("force"));
    assert_eq!(strict.undo_with(&forced).unwrap_err().reason(), Reason::Denied);

    let receipt = engine.undo_with(&forced).unwrap();
    assert_eq!(scratch.snapshot(), clean);
    assert!(receipt.warnings[0].contains("overwritten"));
    engine.undo(receipt.id.as_deref()).unwrap();
    assert_eq!(scratch.snapshot(), mess);
}

#[test]
fn an_operation_that_was_brought_back_is_not_passed_over() {
    let engine = Engine::in_memory([("f", "")]).unwrap();
    let [a, b] = ["a", "b"].map(|name| apply(&engine, Edit::create(name, "")));
    let undo_of_b = engine.undo(None).unwrap().id;
    let c = apply(&engine, Edit::create("c", ""));
    engine.undo(undo_of_b.as_deref()).unwrap();
    assert_eq!([(); 3].map(|()| engine.undo(None).unwrap().undoes.unwrap()), [c, b, a]);
    assert_eq!(engine.undo(None).unwrap_err().reason(), Reason::NoOperation);
}
