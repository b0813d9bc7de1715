//! The server supplies the `base` that its client meant, or refuses if it cannot tell.

use serde_json::{Value, json};

use super::client::{Client, edit_of_f};
use crate::support::Scratch;

/// A file with one letter on each line, and a client that has viewed it.
fn viewed(letters: &str) -> (Scratch, Client) {
    let scratch = Scratch::with(&[("f", &text(letters))]);
    let mut client = Client::start(&scratch, &[]);
    client.done("view", json!({"path": "./f"}));
    (scratch, client)
}

fn text(letters: &str) -> String {
    letters.chars().flat_map(|letter| [letter, '\n']).collect()
}

fn set_line(line: usize, letters: &str) -> Value {
    edit_of_f(json!({"op": "lines", "start": line, "end": line, "new": text(letters)}))
}

fn safely_set_line(line: usize, letters: &str) -> Value {
    let edit = json!({"start_line": line, "end_line": line, "new_content": text(letters)});
    json!({"path": "f", "line_edits": [edit]})
}

fn write(letters: &str) -> Value {
    edit_of_f(json!({"op": "write", "content": text(letters)}))
}

#[test]
fn a_line_edit_follows_someone_elses_change() {
    for (tool, edit) in [("edit", set_line(3, "C")), ("safe_edit_file", safely_set_line(3, "C"))] {
        let (scratch, mut client) = viewed("abcd");
        scratch.write("f", text("xyabcd"));
        client.done(tool, edit);
        assert_eq!(scratch.read("f"), text("xyabCd"));
    }
}

#[test]
fn a_clash_is_stale_until_the_file_is_viewed() {
    let (scratch, mut client) = viewed("abc");
    scratch.write("f", text("axc"));
    client.refused("edit", set_line(2, "B"), "stale");
    client.done("view", json!({"path": "f", "lines": [2, 2]}));
    client.done("edit", set_line(2, "B"));
    assert_eq!(scratch.read("f"), text("aBc"));
}

#[test]
fn own_edits_that_shift_nothing_need_no_view() {
    let (scratch, mut client) = viewed("abcd");
    for (line, letters) in [(4, "Dxy"), (2, "B"), (2, "b"), (1, "A"), (6, "Y")] {
        assert_eq!(client.done("edit", set_line(line, letters))["warnings"], json!([]));
    }
    assert_eq!(scratch.read("f"), text("AbcDxY"));
}

#[test]
fn lines_that_an_own_edit_shifted_need_one_of_the_two_ids() {
    for (offered, wanted) in [("base", "axybCd"), ("present", "axCbcd")] {
        let (scratch, mut client) = viewed("abcd");
        client.done("edit", edit_of_f(json!({"op": "replace", "old": "a", "new": "a\nx\ny"})));
        let mut edit = set_line(3, "C");
        let refusal = client.refused("edit", edit.clone(), "stale");
        let id = refusal["data"][offered].as_str().unwrap();
        assert!(refusal["message"].as_str().unwrap().contains(id));
        edit["base"] = json!({"./f": id});
        client.done("edit", edit);
        assert_eq!(scratch.read("f"), text(wanted));
    }
}

#[test]
fn safe_edit_file_takes_the_present_numbers_and_warns() {
    let (scratch, mut client) = viewed("abcd");
    client.done("safe_edit_file", safely_set_line(1, "axy"));
    let reply = client.done("safe_edit_file", safely_set_line(3, "Y"));
    assert_eq!(reply["warnings"].as_array().unwrap().len(), 1);
    assert_eq!(scratch.read("f"), text("axYbcd"));
}

#[test]
fn lines_that_were_shifted_under_an_own_edit_are_never_guessed() {
    let (scratch, mut client) = viewed("abcdef");
    scratch.write("f", text("abxcdef"));
    client.done("edit", set_line(6, "F"));
    client.refused("edit", set_line(4, "D"), "stale");
    client.refused("safe_edit_file", safely_set_line(4, "D"), "stale");
    client.done("edit", set_line(1, "A"));
    assert_eq!(scratch.read("f"), text("AbxcdeF"));
}

#[test]
fn a_whole_write_keeps_what_the_client_never_saw() {
    let (scratch, mut client) = viewed("abcd");
    scratch.write("f", text("abcdx"));
    client.done("view", json!({"path": "f", "lines": [1, 2]}));
    assert_eq!(client.done("edit", write("Abcd"))["warnings"].as_array().unwrap().len(), 1);
    assert_eq!(scratch.read("f"), text("Abcdx"));
    client.done("edit", write("AbCd"));
    assert_eq!(scratch.read("f"), text("AbCdx"));

    for lines in [[3, 5], [1, 2]] {
        client.done("view", json!({"path": "f", "lines": lines}));
    }
    client.done("edit", write("z"));
    assert_eq!(scratch.read("f"), text("z"));
}

#[test]
fn a_whole_write_may_take_back_an_own_edit_or_undo() {
    let (scratch, mut client) = viewed("abc");
    client.done("edit", set_line(2, "Bx"));
    client.done("edit", write("abC"));
    assert_eq!(scratch.read("f"), text("abC"));
    client.done("undo", json!({}));
    client.done("edit", write("abC"));
    assert_eq!(scratch.read("f"), text("abC"));
}

#[test]
fn a_whole_write_that_holds_the_other_change_is_as_good_as_a_view() {
    let (scratch, mut client) = viewed("abc");
    scratch.write("f", text("abcx"));
    assert_eq!(client.done("edit", write("Abcx"))["warnings"], json!([]));
    client.done("edit", set_line(4, "X"));
    assert_eq!(scratch.read("f"), text("AbcX"));
}

#[test]
fn writing_what_was_seen_keeps_a_later_change_and_says_so() {
    let (scratch, mut client) = viewed("abc");
    scratch.write("f", text("abx"));
    let warnings = client.done("edit", write("abc"))["warnings"].to_string();
    assert!(warnings.contains("f: it changed since you saw it"), "{warnings}");
    assert_eq!(scratch.read("f"), text("abx"));
}

#[test]
fn line_numbers_keep_their_meaning_across_a_checkout() {
    let scratch = Scratch::repository(&[]);
    for (branch, letters) in [("long", "xyabc"), ("short", "abc")] {
        scratch.git(&["checkout", "-qb", branch]);
        scratch.write("f", text(letters));
        scratch.git(&["add", "f"]);
        scratch.git(&["commit", "-qm", branch]);
    }
    let mut client = Client::start(&scratch, &[]);
    client.done("view", json!({"path": "f"}));
    client.done("git_checkout", json!({"branch_name": "long"}));
    client.done("edit", set_line(2, "B"));
    assert_eq!(scratch.read("f"), text("xyaBc"));

    client.done("undo", json!({}));
    client.done("view", json!({"path": "f"}));
    client.done("undo", json!({}));
    assert_eq!(scratch.read("f"), text("abc"));
    client.refused("edit", set_line(3, "A"), "stale");
}

#[test]
fn an_undo_brings_the_viewed_numbers_back() {
    let (scratch, mut client) = viewed("abc");
    client.done("edit", set_line(1, ""));
    client.done("undo", json!({}));
    client.done("edit", set_line(2, "B"));
    assert_eq!(scratch.read("f"), text("aBc"));
}

#[test]
fn a_file_that_someone_deleted_is_refused_once() {
    let (scratch, mut client) = viewed("a");
    std::fs::remove_file(scratch.root.join("f")).unwrap();
    client.refused("edit", write("b"), "stale");
    client.done("edit", write("b"));
    assert_eq!(scratch.read("f"), text("b"));
}

#[test]
fn a_retry_under_a_key_is_replayed_also_by_another_server() {
    let (scratch, mut client) = viewed("abc");
    let mut edit = set_line(2, "xy");
    edit["key"] = "once".into();
    assert_eq!(client.done("edit", edit.clone())["replayed"], false);
    for mut client in [client, Client::start(&scratch, &[])] {
        assert_eq!(client.done("edit", edit.clone())["replayed"], true);
    }
    assert_eq!(scratch.read("f"), text("axyc"));
}

#[test]
fn a_dry_run_shifts_nothing_and_a_move_carries_what_was_seen() {
    let (scratch, mut client) = viewed("abc");
    let mut trial = set_line(1, "");
    trial["dry_run"] = true.into();
    client.done("edit", trial);
    client.done("edit", edit_of_f(json!({"op": "move", "to": "g"})));
    scratch.write("g", text("xabc"));
    client.done("edit", json!({"edits": [{"op": "insert", "path": "g", "before": 2, "new": "y"}]}));
    assert_eq!(scratch.read("g"), text("xaybc"));
}
