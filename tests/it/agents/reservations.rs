//! Reservations on disk and between processes.

use std::process::Stdio;

use gixedit::{Config, Edit, Reason, Reserve};
use serde_json::{Value, json};

use crate::support::{Node, Scratch, project_path};

fn patterns_of(reply: &Value) -> Vec<&str> {
    let reservations = reply["reservations"].as_array().unwrap_or_else(|| panic!("{reply}"));
    reservations.iter().map(|held| held["path_pattern"].as_str().unwrap()).collect()
}

#[test]
fn of_16_processes_with_overlapping_patterns_exactly_one_wins() {
    let patterns = ["src/**", "**/*.rs", "src/a.*", "*/[a-c].rs"];
    for _ in 0..5 {
        let scratch = Scratch::new();
        let children = Vec::from_iter((0..16).map(|n| {
            let (agent, own) = (format!("agent-{n}"), format!("own-{n}"));
            let mut command =
                scratch.command(&["--agent", &agent, "reserve", &own, patterns[n % 4]]);
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        }));
        let statuses = Vec::from_iter(children.into_iter().map(|mut c| c.wait().unwrap().code()));
        let winner = statuses.iter().position(|status| *status == Some(0)).unwrap();
        assert_eq!(statuses.iter().filter(|status| **status == Some(4)).count(), 15);
        let (_, all) = scratch.json(&["conflicts", "**"], "");
        let holders = all["conflicts"].as_array().unwrap().iter().map(|held| &held["agent_id"]);
        assert_eq!(Vec::from_iter(holders), [&json!(format!("agent-{winner}")); 2]);
    }
}

#[test]
fn a_pattern_means_what_a_path_would_in_an_edit() {
    let scratch = Scratch::repository(&[("src/a.rs", ""), ("app/[id]/page.tsx", ""), ("b", "")]);
    scratch.put("link", &Node::Link("src".into()));
    let absolute = format!("{}/app/*.css", scratch.root.display());
    for (given, stored) in [
        ("a.rs", "src/a.rs"),
        ("./*.rs", "src/*.rs"),
        (".", "src/**"),
        ("..", "**"),
        ("../app", "app/**"),
        ("new/", "src/new/**"),
        ("../link/*.rs", "src/*.rs"),
        ("../app/[id]/*.tsx", r"app/\[id\]/*.tsx"),
        ("../app/[ab]/x", "app/[ab]/x"),
        (&absolute, "app/*.css"),
    ] {
        let (_, reply) = scratch.json(&["-C", "src", "reserve", given, given], "");
        assert_eq!(patterns_of(&reply), [stored]);
    }
}

#[test]
fn an_engine_with_a_lower_root_meets_the_same_reservations() {
    let scratch = Scratch::repository(&[("src/a.rs", "a\n"), ("src/b.rs", "b\n")]);

    let top = Config::new().agent("ada").open(&scratch.root).unwrap();
    let below = Config::new().agent("bob").root(".").open(scratch.root.join("src")).unwrap();
    top.reserve(&Reserve::new(["src/a.rs"])).unwrap();
    assert_eq!(below.reserve(&Reserve::new(["b.rs"])).unwrap()[0].path_pattern, "src/b.rs");
    for (engine, path) in [(&below, "a.rs"), (&top, "src/b.rs")] {
        let refusal = engine.apply(&Edit::delete(path).into()).unwrap_err();
        assert_eq!(refusal.reason(), Reason::Reserved);
    }
}

#[test]
fn a_plan_is_refused_if_its_path_was_reserved_since() {
    let scratch = Scratch::with(&[("a", "a\n")]);
    let [ada, bob] = ["ada", "bob"].map(|name| Config::new().agent(name).open(&scratch.root));
    let (ada, bob) = (ada.unwrap(), bob.unwrap());
    let plan = bob.prepare(&Edit::append("a", "b").into()).unwrap();
    ada.reserve(&Reserve::new(["a"])).unwrap();
    assert_eq!(bob.apply_plan(&plan).unwrap_err().reason(), Reason::Reserved);
    assert_eq!(scratch.read("a"), "a\n");
}

#[test]
fn a_checkout_and_its_undo_respect_a_reservation() {
    let scratch = Scratch::repository(&[]);
    for branch in ["one", "two"] {
        scratch.git(&["checkout", "-qb", branch]);
        scratch.write("a", branch);
        scratch.git(&["add", "a"]);
        scratch.git(&["commit", "-qm", branch]);
    }
    let run = |agent, args: &[&str]| scratch.json(&[&["--agent", agent], args].concat(), "").1;
    run("bob", &["checkout", "one"]);
    run("ada", &["reserve", "a"]);
    for args in [&["undo"][..], &["checkout", "--force", "two"], &["checkout", "two", "--", "a"]] {
        assert_eq!(run("bob", args)["data"]["reason"], "reserved", "{args:?}");
        assert_eq!(scratch.read("a"), "one");
    }
    run("ada", &["checkout", "two"]);
    assert_eq!(scratch.read("a"), "two");
}

#[test]
fn a_shared_hold_warns_once_and_only_its_holder_releases_it() {
    let scratch = Scratch::with(&[("a", "a\n")]);
    let (_, held) = scratch.json(&["--agent", "ada", "reserve", "*", "--shared"], "");
    let id = held["reservations"][0]["id"].as_str().unwrap();
    let (_, reply) = scratch.json(&["--agent", "bob", "replace", "a", "a", "b"], "");
    let warnings: Vec<String> = serde_json::from_value(reply["warnings"].clone()).unwrap();
    assert!(matches!(&warnings[..], [only] if only.starts_with("a: ada has a shared hold on *")));
    for (agent, ids) in [("bob", [id, id]), ("ada", [id, "unknown"])] {
        let (_, reply) = scratch.json(&[&["--agent", agent, "release"], &ids[..]].concat(), "");
        assert_eq!(reply["data"]["reason"], "no_reservation");
    }
    assert_eq!(scratch.json(&["--agent", "ada", "release", id], "").1["released"], 1);
}

#[test]
fn looking_and_being_refused_create_no_state() {
    let scratch = Scratch::with(&[("a", "a\n")]);
    assert_eq!(scratch.json(&["conflicts", "**"], "").1, json!({"clear": true, "conflicts": []}));
    assert_eq!(scratch.json(&["release", "--all"], "").1["released"], 0);
    assert_eq!(scratch.json(&["reserve", "a", "--ttl-minutes", "0"], "").0, 5);
    assert!(!scratch.root.join(".gixedit").exists());
}

#[test]
fn reservations_in_format_1_are_still_read() {
    let scratch = Scratch::new();
    for name in ["reservations-0", "reservations-1"] {
        let bytes = std::fs::read(project_path("corpus/reservations-v1").join(name)).unwrap();
        scratch.write(&format!(".gixedit/{name}"), bytes);
    }
    let conflict = |id: &str, agent: &str, pattern: &str, exclusive: bool, reason: Value| {
        json!({"reservation_id": id, "agent_id": agent, "pattern": pattern, "exclusive": exclusive,
            "reason": reason, "expires_at": "9000-01-01T00:00:00.000Z"})
    };
    let wanted = [
        conflict("00000000000000a1", "ada", "src/**", true, json!("renaming")),
        conflict("00000000000000b2", "bob", "docs/*.md", false, Value::Null),
    ];
    assert_eq!(scratch.json(&["conflicts", "**"], "").1["conflicts"], json!(wanted));
}
