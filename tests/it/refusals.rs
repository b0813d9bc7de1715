//! A refusal holds what the next call needs.

use gixedit::{Edit, Engine, Matching, Nearest, Reason, Replace, Request, ToolError};

fn refusal(text: &str, request: impl Into<Request>) -> ToolError {
    Engine::in_memory([("f", text)]).unwrap().apply(&request.into()).unwrap_err()
}

/// The nearest passage for `old`, having checked that it matches when sent back.
fn nearest(text: &str, old: &str) -> Nearest {
    let nearest = refusal(text, Edit::replace("f", old, "x")).nearest().expect("a nearest passage");
    let engine = Engine::in_memory([("f", text)]).unwrap();
    let receipt = engine.apply(&Edit::replace("f", nearest.text.as_str(), "x").into()).unwrap();
    assert_eq!(receipt.matches[0].lines, nearest.lines);
    nearest
}

fn functions(count: usize) -> String {
    (0..count)
        .map(|n| {
            format!(
                "fn step_{n}(input: u32) -> u32 {{\n    let scaled = input * {};\n    scaled + \
                 {n}\n}}\n",
                n * 7 % 1000
            )
        })
        .collect()
}

#[test]
fn a_misremembered_word_is_found_among_look_alikes_in_a_file_of_any_size() {
    for count in [20, 2_000, 60_000] {
        let n = count - 7;
        let old = format!(
            "fn step_{n}(input: u32) -> u32 {{\n    let factor = input * {};\n    scaled + \
             {n}\n}}\n",
            n * 7 % 1000
        );
        let found = nearest(&functions(count), &old);
        assert_eq!(found.lines, [4 * n + 1, 4 * n + 4]);
        assert!(
            found.difference.starts_with(&format!("line {}: the file has `let scaled", 4 * n + 2)),
            "{found:?}"
        );
    }
}

#[test]
fn lines_that_were_left_out_or_invented_are_named() {
    let text = "open(path)\ncheck(header)\nread(body)\nclose(path)\n";
    let found = nearest(text, "open(path)\nread(body)\nclose(path)");
    assert_eq!(
        (found.lines, found.difference.as_str()),
        ([1, 4], "line 2: the edit leaves out `check(header)`")
    );
    let found = nearest(text, "check(header)\nlog()\nread(body)");
    assert_eq!(
        (found.lines, found.difference.as_str()),
        ([2, 3], "line 3: the file lacks `log()`")
    );
}

#[test]
fn invisible_causes_are_named() {
    for (line, old, cause) in [
        ("name\tvalue", "name value", "the file has a tab"),
        ("the\u{a0}price is 10", "the price is 12", "the file has U+00A0"),
        ("zero\u{200b}width", "zerowidth", "the file has U+200B"),
        ("getUserName()", "getUsername()", "letter case"),
        ("split(\"\\n\")", "split(\"\\\\n\")", "doubled backslash"),
        ("split(\"\\\\n\")", "split(\"\\n\")", "the file has a doubled backslash"),
        ("say(\"hi there\")", "say(\\\"hi there\\\")", "a backslash escape"),
        ("total  = 1", "total = 1", "the spaces differ"),
        (
            "if x:\n\ta()\nb()",
            "if x:\n\ta()\n\tb()",
            "line 4: the file's indentation is 0 spaces, the edit's is 1 tab",
        ),
    ] {
        let found = nearest(&format!("top\n{line}\nbottom\n"), old);
        assert!(found.difference.contains(cause), "{found:?}");
    }
    let mut exact = Request::from(Edit::replace("f", "one\ntwo", "x"));
    exact.matching = Matching::Exact;
    assert!(
        refusal("one\r\ntwo\r\n", exact)
            .message()
            .contains("the file's line end is CRLF, the edit's is LF")
    );
}

#[test]
fn a_difference_names_nothing_that_is_no_cause() {
    let text = "let first = open(path);\nread(a\tb, \"\\\\n\", body);\nclose(path); // done\n";
    let found = nearest(text, "open(path);\nread(a\tb, \"\\\\n\", rest);\nclose(path);");
    assert!(found.difference.starts_with("line 2: ") && found.difference.ends_with("rest);`"));
    assert!(!found.clipped);
}

#[test]
fn a_part_of_a_line_is_a_difference_where_the_whole_line_is_needed() {
    let text = "top\n  for item in items:\n    total += item.price * count\n";
    for (edit, difference) in [
        (
            Replace::new("f", "for item in items:\n  total += item.price\n", ""),
            "line 3: the file has `total",
        ),
        (
            Replace::new("f", "for item in items:\n  total += item.price", "").whole_lines(),
            "line 3: the file has `total",
        ),
        (
            Replace::new("f", "item in items:\n    total += item.price * count", "").whole_lines(),
            "line 2: the file has `for",
        ),
    ] {
        let found = refusal(text, edit).nearest().unwrap();
        assert!(found.difference.starts_with(difference), "{found:?}");
    }
}

#[test]
fn within_some_lines_the_nearest_passage_is_theirs_if_they_have_one() {
    let text = "timeout = 30\nname = x\ntimeout = 45 # s\nname = y\ntimeout = 30\n";
    let line = |within: [usize; 2]| {
        let edit = Replace::new("f", "timeout = 31", "").within(within[0], within[1]);
        refusal(text, edit).nearest().unwrap().difference
    };
    assert!(line([2, 4]).starts_with("line 3: "), "{}", line([2, 4]));
    assert!(line([2, 2]).contains("`timeout = 30`"), "{}", line([2, 2]));
}

#[test]
fn a_miss_with_pasted_line_numbers_is_compared_without_them() {
    let found = nearest("top\nopen(path)\nread(body)\n", "2: open(path)\n3: read(rest)");
    assert!(found.difference.starts_with("line 3: "), "{found:?}");
}

#[test]
fn a_regex_that_would_stall_is_too_large() {
    let error = refusal(&"a".repeat(20_000), Replace::new("f", ".*b|a", "x").regex().all());
    assert_eq!(error.reason(), Reason::TooLarge);
}

#[test]
fn a_passage_that_occurs_twice_is_widened_until_it_can_be_sent_back() {
    let found = nearest("[dev]\ntimeout = 30\n[prod]\ntimeout = 30\n", "timeout = 20");
    assert_eq!(found.text, "[dev]\ntimeout = 30\n[prod]");
}

#[test]
fn in_one_huge_line_only_the_part_is_shown() {
    let text = functions(5_000).replace('\n', " ");
    let found = nearest(&text, "fn step_4321(inptu: u32) -> u32");
    assert_eq!(found.text, "fn step_4321(input: u32) -> u32");
}

#[test]
fn unrelated_text_has_no_nearest_passage_but_a_preview() {
    let error = refusal(&functions(9), Edit::replace("f", "SELECT name\nFROM users;", "x"));
    assert_eq!((error.reason(), error.nearest()), (Reason::NoMatch, None));
    let preview: String = error.data("preview").unwrap();
    assert!(preview.starts_with("  1: fn step_0(") && preview.lines().count() == 10, "{preview}");
}

#[test]
fn a_long_passage_is_clipped_and_the_error_stays_small() {
    let text = functions(400);
    let edits = (0..30).map(|_| Edit::replace("f", text.replacen("scaled", "other", 1), "x"));
    let error = refusal(&text, Request::new(edits));
    let found = error.nearest().unwrap();
    assert!(
        found.clipped && found.lines == [1, 1600] && text.starts_with(&found.text),
        "{:?}",
        found.lines
    );
    assert!(error.to_json().len() <= 16 * 1024);
    assert!(!error.data::<Vec<ToolError>>("more").unwrap().is_empty());
}

#[test]
fn at_most_50_candidates_are_listed() {
    let error = refusal(&"x\n".repeat(100_000), Replace::new("f", "x\nx\n", "y").whole_lines());
    assert_eq!(error.data::<Vec<usize>>("candidates").unwrap(), (1..=50).collect::<Vec<_>>());
    assert!(error.message().contains("over 50 places (at line 1, 2, "), "{error}");
    let error = refusal(&"x\n".repeat(50), Edit::replace("f", "x", "y"));
    assert!(error.message().contains("fits 50 places") && error.message().contains("10, …)"));
}

#[test]
fn a_missing_file_comes_with_similar_paths() {
    let engine =
        Engine::in_memory([("src/main.rs", ""), ("src/lib.rs", ""), ("tools/gen/util.py", "")])
            .unwrap();
    for (missing, meant) in [("src/mian.rs", "src/main.rs"), ("util.py", "tools/gen/util.py")] {
        let error = engine.apply(&Edit::delete(missing).into()).unwrap_err();
        assert_eq!(error.data::<Vec<String>>("similar").unwrap(), [meant]);
    }
}

#[test]
fn a_path_may_have_4096_bytes_as_given_and_once_resolved() {
    let engine = Engine::in_memory([("f", "")]).unwrap();
    let (most, link) = ("d/".repeat(2047) + "ff", Edit::link("l", "d/".repeat(2000)));
    let create = |path: String| {
        let request = Request::new([link.clone(), Edit::create(path, "")]);
        engine.prepare(&request).err().map(|error| error.reason())
    };
    assert_eq!(create(most), None);
    assert_eq!(create("./".repeat(2049) + "x"), Some(Reason::Malformed));
    assert_eq!(create(format!("l/{}", "d/".repeat(50) + "x")), Some(Reason::Malformed));
}

#[test]
fn a_message_names_the_hunk_or_the_rule_at_fault() {
    let engine = gixedit::Engine::in_memory([("f", "a\nb\n")]).unwrap();
    let message = |request| engine.prepare(&request).unwrap_err().message().to_owned();
    let diff = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+A\n@@ -2 +2 @@\n-x\n+X\n";
    assert!(message(gixedit::Request::parse(diff).unwrap()).contains("hunk 2"));
    for (start, end, rule) in
        [(0, 1, "count from 1"), (2, 1, "after `end`"), (3, 3, "past the last")]
    {
        assert!(message(gixedit::Edit::lines("f", start, end, "").into()).contains(rule));
    }
}
