//! The toolsets whose results are plain text.

use gixedit::tools::{Session, Toolset};
use gixedit::{Config, Engine, Reason};
use serde_json::{Value, json};

use super::client::Client;
use crate::support::Scratch;

const SETS: [&str; 4] = ["agent", "text-editor", "read-edit-write", "apply-patch"];
const EDITOR: &str = "str_replace_based_edit_tool";

struct Model {
    session: Session,
    scratch: Scratch,
}

impl Model {
    fn new(toolset: &str, files: &[(&str, &str)]) -> Self {
        let scratch = Scratch::with(files);
        let session = Session::new(Engine::open(&scratch.root).unwrap(), toolset.parse().unwrap());
        Self { session, scratch }
    }

    #[track_caller]
    fn done(&mut self, tool: &str, arguments: Value) -> String {
        let output = self.session.call(tool, arguments);
        assert!(output.error.is_none() && output.structured.is_none(), "{output:?}");
        assert!(output.text.chars().count() <= 40_000);
        output.text
    }

    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value, reason: Reason) -> String {
        let output = self.session.call(tool, arguments);
        assert_eq!(output.error.map(|error| error.reason()), Some(reason), "{}", output.text);
        output.text
    }

    /// Follows each page's advice, and gives all the lines.
    fn pages(&mut self, tool: &str, mut arguments: Value) -> Vec<String> {
        let go_on = regex::Regex::new(r"\n\[.* Go on with `(\w+)` (.*)\.\]$").unwrap();
        let mut lines = Vec::new();
        loop {
            let text = self.done(tool, arguments.clone());
            lines.extend(go_on.replace(&text, "").lines().map(str::to_owned));
            let Some(found) = go_on.captures(&text) else { return lines };
            arguments[&found[1]] = found[2].parse().unwrap();
        }
    }
}

fn numbers(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

fn lines_edit(line: usize, new: &str) -> Value {
    json!({"edits": [{"op": "lines", "path": "f", "start": line, "end": line, "new": new}]})
}

#[test]
fn every_schema_is_short_and_plain() {
    fn check(schema: &Value) {
        for (keyword, value) in schema.as_object().unwrap() {
            match keyword.as_str() {
                "type" | "description" => assert!(value.is_string(), "{schema}"),
                "enum" | "required" => {
                    assert!(value.as_array().unwrap().iter().all(Value::is_string))
                }
                "properties" => value.as_object().unwrap().values().for_each(check),
                "anyOf" => value.as_array().unwrap().iter().for_each(check),
                "items" => check(value),
                "additionalProperties" => assert_eq!(schema["properties"], json!({})),
                _ => panic!("{keyword} in {schema}"),
            }
        }
        assert!(schema.get("type").is_some() || schema.get("anyOf").is_some(), "{schema}");
    }
    for set in SETS {
        let tools = Client::start(&Scratch::new(), &["--toolset", set]).tools();
        // As long as a client makes it that puts a space after each comma and colon.
        let length =
            |it: &Value| it.to_string().replace(",\"", ", \"").replace("\":", "\": ").len();
        assert!(length(&json!({"tools": tools})) <= 9000, "{}", length(&json!({"tools": tools})));
        for tool in tools {
            assert!(length(&tool["inputSchema"]) <= 4000);
            check(&tool["inputSchema"]);
        }
    }
}

#[test]
fn each_op_of_the_agents_schema_works_with_all_its_fields_filled_in() {
    let notebook = r#"{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}"#;
    let files = [
        ("f.py", "def f():\n    pass\nx = 1\n"),
        ("n.ipynb", notebook),
        ("c", "<<<<<<<\n=======\n>>>>>>>\n"),
    ];
    let tools = Model::new("agent", &[]).session.tools();
    let schema = &tools.iter().find(|tool| tool.name == "edit").unwrap().input_schema;
    for op in schema["properties"]["edits"]["items"]["anyOf"].as_array().unwrap() {
        let name = &op["properties"]["op"]["enum"][0];
        let value = |field: &str| match field {
            "op" => name.clone(),
            "path" if name == "cell" => json!("n.ipynb"),
            "path" if name == "resolve" => json!("c"),
            "take" => json!("both"),
            "to" if name == "move" => json!("g.py"),
            "path" | "glob" | "to" => json!("f.py"),
            "old" | "expect_first" | "expect_last" => json!("x = 1"),
            "new" | "content" => json!("def f():\n    return 2\n"),
            "start" | "end" => json!(3),
            "before" | "line" => json!(1),
            "symbol" => json!("f"),
            "cell" => json!(""),
            "mode" => json!("insert"),
            _ => json!(false),
        };
        let fields = op["properties"].as_object().unwrap().keys();
        let edit = Value::from_iter(fields.map(|field| (field.clone(), value(field))));
        let mut model = Model::new("agent", &files);
        let before = model.scratch.snapshot();
        model.done("edit", json!({"edits": [edit]}));
        assert_ne!(model.scratch.snapshot(), before, "{name}");
        model.done("undo", json!({"id": ""}));
        assert_eq!(model.scratch.snapshot(), before, "{name}");
    }
}

#[test]
fn the_agents_edit_takes_other_tools_calls_but_no_force() {
    let mut model = Model::new("agent", &[("f", "a\nb\nb\n")]);
    let text = model.done("edit", json!({"file_path": "f", "old_string": "a", "new_string": "A"}));
    assert!(text.starts_with("Edited f (+1 -1)\n  1: A\n  2: b\n  3: b\nOperation "), "{text}");
    let edit = r#"[{"oldText": "b", "newText": "B", "replaceAll": "true"}]"#;
    model.done("edit", json!({"path": "f", "edits": edit}));
    let create = json!({"edits": [{"op": "create", "path": "f", "content": ""}], "force": true});
    model.refused("edit", create.clone(), Reason::Denied);
    model.refused("apply_patch", json!({"input": create.to_string()}), Reason::Denied);
    model.done("edit", json!({"path": "f", "old": "A", "new": "C"}));
    assert_eq!(model.scratch.read("f"), "C\nB\nB\n");
}

#[test]
fn the_numbers_that_an_edit_shows_count_as_seen() {
    let mut model = Model::new("agent", &[("f", &numbers(40))]);
    model.done("read", json!({"path": "f"}));
    assert!(model.done("edit", lines_edit(2, "two\nmore\n")).contains("\n  5: line 4\n"));
    assert!(!model.done("edit", lines_edit(5, "four")).contains("Warning"));
    // This number may stem from the read, so the result says how it was taken.
    assert!(model.done("edit", lines_edit(31, "thirty")).contains("present numbers"));
    let expected = numbers(40).replace("line 2\n", "two\nmore\n").replace("line 4\n", "four\n");
    assert_eq!(model.scratch.read("f"), expected.replace("line 30", "thirty"));
}

#[test]
fn a_line_is_the_one_that_was_shown_though_someone_else_moved_it() {
    let mut model = Model::new("agent", &[("f", &numbers(40))]);
    model.done("read", json!({"path": "f"}));
    model.scratch.write("f", format!("new\n{}", numbers(40)));
    assert_eq!(model.done("search", json!({"pattern": "line 20"})), "f:21:line 20");
    model.done("edit", lines_edit(21, "twenty"));
    model.refused("edit", lines_edit(35, "which?"), Reason::Stale);

    model.done("read", json!({"path": "f"}));
    model.scratch.write("f", format!("newer\n{}", model.scratch.read("f")));
    let moved = json!({"op": "move_lines", "path": "f", "start": 2, "end": 2, "before": 4});
    model.done("edit", json!({"edits": [moved]}));
    let expected =
        numbers(40).replace("line 20", "twenty").replace("line 1\nline 2\n", "line 2\nline 1\n");
    assert_eq!(model.scratch.read("f"), format!("newer\nnew\n{expected}"));
}

#[test]
fn paging_leaves_out_no_line_and_repeats_none() {
    let text = numbers(9000);
    let mut agent = Model::new("agent", &[("f", &text)]);
    let wanted = |form: fn(usize) -> String| Vec::from_iter((1..=9000).map(form));
    assert_eq!(agent.pages("read", json!({"path": "f"})), wanted(|n| format!("{n:>3}: line {n}")));
    let found = wanted(|n| format!("f:{n}:line {n}"));
    assert_eq!(agent.pages("search", json!({"pattern": "line"})), found);

    let as_cat = wanted(|n| format!("{n:>6}\tline {n}"));
    let mut claude = Model::new("read-edit-write", &[("f", &text)]);
    assert_eq!(claude.pages("Read", json!({"file_path": "f"})), as_cat);
    let grep = json!({"pattern": "^l", "output_mode": "content", "head_limit": 0});
    assert_eq!(claude.pages("Grep", grep), found);
    let mut editor = Model::new("text-editor", &[("f", &text)]);
    assert_eq!(editor.pages(EDITOR, json!({"command": "view", "path": "f"})), as_cat);

    let names = Vec::from_iter((100..400).map(|n| format!("{n}{}", "n".repeat(200))));
    names.iter().for_each(|name| agent.scratch.write(&format!("d/{name}"), ""));
    let listed = agent.pages("list", json!({"path": "d"}));
    assert_eq!(listed, Vec::from_iter(names.iter().map(|name| format!("d/{name}"))));
}

#[test]
fn a_clipped_line_cannot_be_written_back() {
    let mut model =
        Model::new("read-edit-write", &[("f", &format!("a\n{}\n", "é".repeat(50_000)))]);
    let shown = model.done("Read", json!({"file_path": "f", "offset": "2"}));
    let content = format!("b\n{}\n", shown.split_once('\t').unwrap().1);
    model.refused("Write", json!({"file_path": "f", "content": content}), Reason::Placeholder);
}

#[test]
fn advice_names_only_what_the_tool_has() {
    let text = "def f():\n    one()\n    one()\n    two()\n    three()\n";
    let misses = [
        ("one()", "1()"),
        ("    two(2)\n    three()\n", "    two(2)\n    four()\n"),
        ("    thre()\n", "    3()\n"),
        ("    two()\n    three()\n", "    # ... existing code ...\n"),
        ("", "text"),
    ];
    let quoted = regex::Regex::new(r"`([a-z_.]+)`").unwrap();
    for (set, tool) in SETS.into_iter().zip(["edit", EDITOR, "Edit", "apply_patch"]) {
        let mut model = Model::new(set, &[("f.py", text)]);
        let known = json!(model.session.tools().into_iter().find(|it| it.name == tool)).to_string();
        let cases = misses.iter().map(|&(old, new)| ("f.py", old, new));
        for (path, old, new) in cases.chain([("gone.py", "a", "b")]) {
            let block = format!("{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n");
            let arguments = match tool {
                "edit" => {
                    json!({"edits": [{"op": "replace", "path": path, "old": old, "new": new}]})
                }
                "Edit" => json!({"file_path": path, "old_string": old, "new_string": new}),
                EDITOR => {
                    json!({"command": "str_replace", "path": path, "old_str": old, "new_str": new})
                }
                _ => json!({"input": block.replace("\n\n", "\n")}),
            };
            let output = model.session.call(tool, arguments);
            assert!(output.error.is_some(), "{set}: {old:?}");
            for name in quoted.captures_iter(&output.text) {
                assert!(known.contains(&format!("\"{}\"", &name[1])), "{set}: {}", output.text);
            }
        }
    }
}

#[test]
fn a_miss_shows_the_text_to_send() {
    let mut model = Model::new("read-edit-write", &[("f", "first\n\twait(30)\nlast\n")]);
    let edit =
        json!({"file_path": "f", "old_string": "\twait(20)\n", "new_string": "\twait(60)\n"});
    let text = model.refused("Edit", edit, Reason::NoMatch);
    assert!(text.ends_with("\nLines 2-2:\n\twait(30)"), "{text}");
}

#[test]
fn the_text_editor_works_as_its_models_expect() {
    let files = [("d/e/g/deep", ""), ("d/.hidden", ""), ("d/f", "a\nb\n"), ("other", "x\n")];
    let mut model = Model::new("text-editor", &files);
    let mut call = |command: &str, path: &str, mut arguments: Value| {
        (arguments["command"], arguments["path"]) = (command.into(), path.into());
        model.done(EDITOR, arguments)
    };
    assert_eq!(call("view", "d", json!({})), "d/e/\nd/e/g/\nd/f");
    assert_eq!(call("view", "d/f", json!({"view_range": [2, -1]})), "     2\tb");
    call("insert", "d/f", json!({"insert_line": 0, "insert_text": "top"}));
    call("insert", "d/f", json!({"insert_line": 2, "new_str": "below a\n"}));
    call("str_replace", "d/f", json!({"old_str": "\nb\n", "new_str": "\n"}));
    assert_eq!(call("view", "d/f", json!({})), "     1\ttop\n     2\ta\n     3\tbelow a");
    call("create", "d/f", json!({"file_text": "whole\n"}));
    call("create", "other", json!({"file_text": "y\n"}));
    (0..4).for_each(|_| _ = call("undo_edit", "d/f", json!({})));
    assert_eq!([model.scratch.read("d/f"), model.scratch.read("other")], ["a\nb\n", "y\n"]);
    model.refused(EDITOR, json!({"command": "undo_edit", "path": "d/f"}), Reason::NoOperation);
    model.refused(EDITOR, json!({"command": "create", "path": "d/f"}), Reason::Malformed);
    let far = json!({"command": "insert", "path": "d/f", "insert_line": 9, "insert_text": "x"});
    assert!(
        model
            .refused(EDITOR, far, Reason::OutOfRange)
            .contains("`insert_line` must be from 0 to 2")
    );
}

#[test]
fn overwriting_keeps_or_refuses_what_someone_else_changed() {
    let add = |text: &str| {
        let lines = String::from_iter(text.lines().map(|line| format!("+{line}\n")));
        json!({"input": format!("*** Begin Patch\n*** Add File: f\n{lines}*** End Patch\n")})
    };
    let write = |text: &str| json!({"file_path": "f", "content": text});
    let create = |text: &str| json!({"command": "create", "path": "f", "file_text": text});
    let tools = [
        ("apply-patch", "apply_patch", add as fn(&str) -> Value),
        ("read-edit-write", "Write", write),
        ("text-editor", EDITOR, create),
    ];
    for (set, tool, whole) in tools {
        let mut model = Model::new(set, &[("f", "never read\n")]);
        model.done(tool, whole(&numbers(9)));
        model.scratch.write("f", numbers(9).replace("line 1", "theirs"));
        model.done(tool, whole(&numbers(9).replace("line 9", "ours")));
        let both = numbers(9).replace("line 1", "theirs").replace("line 9", "ours");
        assert_eq!(model.scratch.read("f"), both);
        model.refused(tool, whole(&numbers(9).replace("line 1", "clash")), Reason::Stale);
    }
}

#[test]
fn glob_and_grep_take_the_sdks_arguments() {
    let files =
        [("a.py", "Ab ab\nc\n"), ("d/b.ts", "ab\n"), ("d/c.tsx", "x\nab\n"), ("d/e.py", "")];
    let mut model = Model::new("read-edit-write", &files);
    let absolute = model.scratch.root.join("d");
    for (tool, arguments, expected) in [
        ("Glob", json!({"pattern": "*.py"}), "a.py\nd/e.py"),
        ("Glob", json!({"pattern": "**/*.{ts,tsx}", "path": absolute}), "d/b.ts\nd/c.tsx"),
        ("Glob", json!({"pattern": absolute.join("*.py")}), "d/e.py"),
        ("Glob", json!({"pattern": "d/none.py"}), "No files found."),
        ("Grep", json!({"pattern": "a."}), "a.py\nd/b.ts\nd/c.tsx"),
        ("Grep", json!({"pattern": "ab", "type": "py", "output_mode": "count"}), "a.py:1"),
        ("Grep", json!({"pattern": "ab", "glob": "*.py,*.{tsx,js}"}), "a.py\nd/c.tsx"),
        ("Grep", json!({"pattern": "ab", "offset": 2}), "d/c.tsx"),
        ("Grep", json!({"pattern": "x.ab", "multiline": true}), "d/c.tsx"),
        (
            "Grep",
            json!({"pattern": "ab", "path": "d", "output_mode": "content", "-B": 1}),
            "d/b.ts:1:ab\n--\nd/c.tsx-1-x\nd/c.tsx:2:ab",
        ),
        (
            "Grep",
            json!({"pattern": "ab", "path": "a.py", "output_mode": "content", "-i": true, "-o": true, "-n": false}),
            "a.py:Ab\na.py:ab",
        ),
    ] {
        assert_eq!(model.done(tool, arguments.clone()), expected, "{arguments}");
    }
    model.refused("Glob", json!({"pattern": "*", "path": "nowhere"}), Reason::NoFile);
    model.refused("Grep", json!({"pattern": "a", "type": "klingon"}), Reason::Malformed);
}

#[test]
fn a_notebook_is_read_as_cells_and_edited_by_their_names() {
    let image = json!({"data": {"image/png": "iVBOR".repeat(9000), "text/plain": ["<Figure>"]}});
    let cell = json!({"cell_type": "code", "source": ["plot()\n", "show()"], "outputs": [image]});
    let notebook = json!({"cells": [cell], "nbformat": 4, "nbformat_minor": 4}).to_string();
    let mut model = Model::new("read-edit-write", &[("n.ipynb", &notebook)]);
    assert_eq!(
        model.done("Read", json!({"file_path": "n.ipynb"})),
        "<cell id=\"cell-0\" type=\"code\">\nplot()\nshow()\n<output>\n[image/png left out]\n\
         <Figure>\n</output>\n</cell>"
    );
    let edit = json!({"notebook_path": "n.ipynb", "cell_id": "cell-0", "new_source": "draw()"});
    model.done("NotebookEdit", edit);
    assert!(model.done("Read", json!({"file_path": "n.ipynb"})).contains(">\ndraw()\n<"));
    let delete = json!({"notebook_path": "n.ipynb", "cell_id": "cell-0", "new_source": "", "edit_mode": "delete", "cell_type": "code"});
    model.done("NotebookEdit", delete);
    assert_eq!(model.done("Read", json!({"file_path": "n.ipynb"})), "The notebook has no cells.");
}

#[test]
fn a_path_in_a_result_can_be_sent_back() {
    let scratch = Scratch::repository(&[("top", "a\n"), ("sub/own", "a\n"), ("repo/x", "")]);
    scratch.git(&["config", "user.name", "Test"]);
    scratch.git(&["config", "user.email", "test@example.invalid"]);
    for (mount, from, expected) in [
        (None, "..", ["own", "../top"]),
        (Some("/"), "/", ["/sub/own", "/top"]),
        (Some("/repo/"), "/repo", ["/repo/sub/own", "/repo/top"]),
    ] {
        let config = mount.into_iter().fold(Config::new(), Config::mount);
        let mut session =
            Session::new(config.open(scratch.root.join("sub")).unwrap(), Toolset::Agent);
        let found = session.call("search", json!({"pattern": "a", "path": from, "count": true}));
        assert_eq!(found.text, expected.map(|path| format!("{path}:1")).join("\n"));
        for path in expected {
            let edit = json!({"op": "append", "path": path, "new": "b"});
            assert_eq!(session.call("edit", json!({"edits": [edit]})).error, None);
        }
        let commit = session.call("git_commit", json!({"message": "More", "paths": expected}));
        assert!(commit.text.starts_with("Committed 2 files"), "{}", commit.text);
        let outside = session.call("read", json!({"path": format!("{from}/../x")})).error;
        assert_eq!(outside.map(|error| error.reason()), Some(Reason::OutsideRoot));
    }
}

#[test]
fn a_sensitive_files_lines_are_not_shown_and_a_read_only_editor_only_views() {
    let engine =
        Config::new().sensitive(".env").in_memory([(".env", "KEY=secret\nA=1\n")]).unwrap();
    let edit = json!({"path": ".env", "old_string": "A=1", "new_string": "A=2"});
    let output = Session::new(engine, Toolset::Agent).call("edit", edit);
    assert!(output.error.is_none() && !output.text.contains("secret"), "{output:?}");

    let engine = Config::new().read_only(true).in_memory([("f", "a\n")]).unwrap();
    let mut session = Session::new(engine, Toolset::TextEditor);
    assert_eq!(session.call(EDITOR, json!({"command": "view", "path": "f"})).text, "     1\ta");
    let create = session.call(EDITOR, json!({"command": "create", "path": "f", "file_text": ""}));
    assert_eq!(create.error.map(|error| error.reason()), Some(Reason::ReadOnly));
}
