//! Applying part of a plan, and the command line's other aids for people.

use gixedit::{Check, Edit, Engine, Format, Parser, Reason, Request};
use serde_json::json;

use crate::support::Scratch;

#[test]
fn every_choice_of_parts_gives_what_those_edits_alone_would() {
    let files = [("a", "1\n2\n3\n4\n5\n"), ("b", "é\r\nb\r\n"), ("c", "c\n")];
    let edits = [
        Edit::replace("a", "1", "one"),
        Edit::replace("a", "2\n3\n4\n", "two\n3\nfour\n"),
        Edit::append("a", "6"),
        Edit::replace("b", "é", "è"),
        Edit::delete("c"),
        Edit::create("d", "d\n"),
    ];
    for choice in 1..1 << edits.len() {
        let chosen = Vec::from_iter((0..edits.len()).filter(|part| choice >> part & 1 == 1));
        let engine = Engine::in_memory(files).unwrap();
        let plan = engine.prepare(&Request::new(edits.clone())).unwrap();
        assert_eq!(plan.parts().len(), edits.len());
        let alone = Request::new(chosen.iter().map(|&edit| edits[edit].clone()));
        let expected = engine.prepare(&alone).unwrap().receipt().files;
        assert_eq!(engine.apply_plan(&plan.select(chosen).unwrap()).unwrap().files, expected);
    }
}

#[test]
fn files_that_take_each_others_place_are_one_part() {
    let engine = Engine::in_memory([("a", "a\n"), ("m", "m\n")]).unwrap();
    let edits = [
        Edit::rename("a", "y"),
        Edit::create("a/inner", ""),
        Edit::delete("m"),
        Edit::create("m/inner", ""),
    ];
    let plan = engine.prepare(&Request::new(edits)).unwrap();
    assert_eq!(Vec::from_iter(plan.parts().map(|part| part.path)), ["a/inner", "m"]);
    for part in 0..2 {
        assert_eq!(engine.apply_plan(&plan.select([part]).unwrap()).unwrap().files.len(), 2);
        engine.undo(None).unwrap();
    }
    assert_eq!(plan.select([2]).unwrap_err().reason(), Reason::OutOfRange);
}

#[test]
fn a_choice_that_breaks_the_syntax_is_refused() {
    let engine = Engine::in_memory([("b.json", "[\n1\n]\n")]).unwrap();
    let mut request =
        Request::new([Edit::replace("b.json", "[", "[["), Edit::replace("b.json", "]", "]]")]);
    request.check = Check::Reject;
    let plan = engine.prepare(&request).unwrap();
    assert_eq!(plan.select([0]).unwrap_err().reason(), Reason::Syntax);
}

#[test]
fn apply_i_writes_the_chosen_edits_as_one_operation() {
    let edit = |path, old: &str| json!({"op": "replace", "path": path, "old": old, "new": old.to_uppercase()});
    let reply = json!([edit("f", "a"), edit("f", "b"), edit("f", "c"), edit("g", "d")]).to_string();
    for (answers, expected) in [
        ("y\nn\ny\nn\n", "A\nb\nC\nd\n"),
        ("what\r\nNo\r\n A\r\n y\r\n", "a\nB\nC\nD\n"),
        ("d\ny\n", "a\nb\nc\nD\n"),
        ("y\nq\ny\n", "A\nb\nc\nd\n"),
        ("", "a\nb\nc\nd\n"),
    ] {
        let scratch = Scratch::with(&[("f", "a\nb\nc\n"), ("g", "d\n"), ("reply", &reply)]);
        let (status, receipt) = scratch.json(&["apply", "-i", "reply"], answers);
        assert_eq!((status, scratch.read("f") + &scratch.read("g")), (0, expected.into()));
        assert_eq!(receipt["id"].is_null(), answers.is_empty());
        scratch.run(&["undo"], "");
        assert_eq!(scratch.read("f") + &scratch.read("g"), "a\nb\nc\nd\n");
    }
}

#[test]
fn each_prompt_is_a_reply_that_applies() {
    for format in ["blocks", "patch", "diff", "json", "call", "whole"] {
        let prompt = Scratch::new().run(&["prompt", format], "").stdout;
        let request =
            Parser::new().format(format.parse::<Format>().unwrap()).parse(prompt).unwrap();
        let files = [("src/app.py", "def connect():\n    retries = 3\n"), ("old.txt", "")];
        let engine = Engine::in_memory(files).unwrap();
        assert_eq!(engine.apply(&request).unwrap().warnings, [""; 0]);
        assert_eq!(engine.read("src/app.py").unwrap(), b"def connect():\n    retries = 5\n");
    }
}

#[test]
fn log_p_undo_and_a_miss_speak_to_people() {
    let scratch = Scratch::with(&[("f", "wait(30)\n")]);
    let printed = |args: &[&str]| {
        let output = scratch.run(args, "");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let miss = printed(&["replace", "f", "wait(20)", "x"]);
    assert!(!miss.contains("nearest.text") && miss.ends_with("\nwait(30)\n"), "{miss}");
    printed(&["replace", "f", "30", "60", "-m", "Wait longer"]);
    assert!(printed(&["log", "-p"]).contains("\n-wait(30)\n+wait(60)\n"));
    let undo = printed(&["undo"]);
    assert!(undo.contains("\nUndid ") && undo.ends_with(": changed f: Wait longer\n"), "{undo}");
}
