//! What the tools do and say.

use serde_json::{Value, json};

use super::client::{Client, edit_of_f, text_of};
use crate::support::{Scratch, project_path};

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn the_manual_lists_every_tool_with_its_arguments_and_hint() {
    let manual = std::fs::read_to_string(project_path("docs/mcp.md")).unwrap();
    let table = manual.lines().skip_while(|line| !line.starts_with("| Tool |")).skip(2);
    let rows = table.take_while(|line| !line.is_empty());
    let listed = Vec::from_iter(rows.map(|row| row.split(" | ").take(3).collect::<Vec<_>>()));
    let tools = Client::start(&Scratch::new(), &[]).tools();
    let served = Vec::from_iter(tools.iter().map(|tool| {
        let (schema, hints) = (&tool["inputSchema"], &tool["annotations"]);
        let arguments = schema["properties"].as_object().unwrap().keys().map(|name| {
            let is_required =
                schema["required"].as_array().is_some_and(|r| r.contains(&json!(name)));
            format!("`{name}{}`", if is_required { "" } else { "?" })
        });
        let hint = match [&hints["readOnlyHint"], &hints["destructiveHint"]].map(Value::as_bool) {
            [Some(true), Some(false)] => "read-only",
            [Some(false), Some(true)] => "destructive",
            [Some(false), Some(false)] => "additive",
            other => panic!("{other:?}"),
        };
        let name = format!("| `{}`", tool["name"].as_str().unwrap());
        vec![name, Vec::from_iter(arguments).join(", "), hint.to_owned()]
    }));
    assert_eq!(served, listed);
}

#[test]
fn the_host_can_narrow_the_tools() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let delete = || edit_of_f(json!({"op": "delete"}));
    let mut reader = Client::start(&scratch, &["--read-only"]);
    assert!(reader.tools().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    reader.done("view", json!({"path": "f"}));
    reader.refused("edit", delete(), "read_only");
    assert!(!scratch.root.join(".gixedit").exists());

    let mut narrow = Client::start(&scratch, &["--tools", "undo,view"]);
    assert_eq!(names(&narrow.tools()), ["view", "undo"]);
    narrow.refused("edit", delete(), "denied");
    assert_eq!(scratch.run(&["mcp", "--tools", "view,nothing"], "").status.code(), Some(2));
}

#[test]
fn a_wrong_argument_is_named() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let mut client = Client::start(&scratch, &[]);
    for (tool, arguments, culprit) in [
        ("view", json!({}), "path"),
        ("view", json!({"path": "f", "lines": [1, "end"]}), "lines"),
        ("edit", edit_of_f(json!({"op": "insert", "before": "one", "new": ""})), "before"),
        ("safe_edit_file", json!({"path": "f", "edits": []}), "edits"),
        ("safe_edit_file", json!({"path": "f", "content": "", "mode": "lax"}), "mode"),
        ("reserve_files", json!({"patterns": ["f"], "exclusive": "yes"}), "exclusive"),
    ] {
        let error = client.refused(tool, arguments, "malformed");
        assert!(error["message"].as_str().unwrap().contains(culprit), "{error}");
    }
}

#[test]
fn edits_warn_about_syntax_unless_told_otherwise() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch, &[]);
    let create = |check: Value| {
        let edit = json!({"op": "create", "path": "a.json", "content": "{"});
        json!({"edits": [edit], "check": check, "dry_run": true})
    };
    let patch = json!({"input": create(Value::Null).to_string()});
    let warned =
        [("edit", create(Value::Null)), ("apply_patch", patch), ("edit", create(json!("off")))]
            .map(|(tool, arguments)| {
                client.done(tool, arguments)["warnings"].as_array().unwrap().len()
            });
    assert_eq!(warned, [1, 1, 0]);
    client.refused("edit", create(json!("reject")), "syntax");
}

#[test]
fn safe_edit_file_says_each_thing_once_in_every_mode() {
    let ways = [
        json!({"content": "x = 1\ny = (2\n"}),
        json!({"line_edits": [{"start_line": 1, "end_line": 1, "new_content": "y = (2"}]}),
        json!({"insert_lines": [{"at_line": 2, "content": "y = (2"}]}),
        json!({"search": "x = 1", "replace": "y = (2", "content": null}),
    ];
    let scratch = Scratch::with(&[("a.py", "x = 1\n")]);
    let mut client = Client::start(&scratch, &[]);
    let counts =
        |text: &str| ["diff --git", "+y = (2", "syntax error"].map(|s| text.matches(s).count());
    for mut call in ways {
        call["path"] = "a.py".into();
        let refusal = client.refused("safe_edit_file", call.clone(), "syntax");
        assert_eq!(counts(&refusal.to_string()), [0, 0, 1]);
        for (mode, show_diff, wanted) in [
            ("verify_only", Value::Null, [1, 1, 1]),
            ("verify_only", json!(false), [0, 0, 1]),
            ("interactive", json!(true), [1, 1, 1]),
        ] {
            assert_eq!(scratch.read("a.py"), "x = 1\n");
            (call["mode"], call["show_diff"]) = (mode.into(), show_diff);
            let result = client.call("safe_edit_file", call.clone());
            assert_eq!(counts(text_of(&result)), wanted, "{result}");
            assert_eq!(counts(&result["structuredContent"].to_string()), wanted, "{result}");
        }
        assert!(scratch.read("a.py").ends_with("y = (2\n"));
        client.done("undo", json!({}));
    }
}

#[test]
fn safe_edit_files_miss_shows_the_first_ten_lines() {
    let text: String = (1..=12).map(|n| format!("line {n}\n")).collect();
    let scratch = Scratch::with(&[("f", &text), ("secret", &text)]);
    let mut client = Client::start(&scratch, &["--sensitive", "secret"]);
    let [shown, hidden] = ["f", "secret"].map(|path| {
        let call = json!({"path": path, "search": "absent", "replace": ""});
        client.refused("safe_edit_file", call, "no_match")["message"].as_str().unwrap().to_owned()
    });
    let preview: String = (1..=10).map(|n| format!("\n{n:>3}: line {n}")).collect();
    assert!(shown.ends_with(&preview), "{shown}");
    assert!(!hidden.contains("line 1"), "{hidden}");
}

#[test]
fn two_agents_take_turns_and_each_undoes_only_its_own() {
    let scratch = Scratch::repository(&[("f", "a\nb\n")]);
    let [mut ada, mut bob] = ["ada", "bob"].map(|name| Client::start(&scratch, &["--agent", name]));
    let replace = |old, new| edit_of_f(json!({"op": "replace", "old": old, "new": new}));
    let held = ada.done("reserve_files", json!({"patterns": ["*"], "reason": "capitals"}));
    ada.done("edit", replace("a", "A"));

    let refusal = bob.refused("edit", replace("b", "B"), "reserved");
    assert_eq!(refusal["data"]["conflicts"][0]["agent_id"], "ada");
    assert!(refusal["message"].as_str().unwrap().contains("ada holds *"), "{refusal}");
    assert_eq!(bob.done("check_conflicts", json!({"patterns": ["f"]}))["clear"], false);

    ada.done("release_files", json!({"reservation_ids": [held["reservations"][0]["id"]]}));
    bob.done("edit", replace("b", "B"));
    for (client, left) in [(&mut ada, "a\nB\n"), (&mut bob, "a\nb\n")] {
        client.done("undo", json!({}));
        client.refused("undo", json!({}), "no_operation");
        assert_eq!(scratch.read("f"), left);
    }
}

#[test]
fn servers_with_no_name_are_different_agents() {
    let scratch = Scratch::new();
    let [mut first, mut second] = [(); 2].map(|()| Client::start(&scratch, &[]));
    let wanted = json!({"patterns": ["f"], "reason": "mine"});
    first.done("reserve_files", wanted.clone());
    second.refused("reserve_files", wanted, "reserved");
}
