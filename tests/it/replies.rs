//! Replies that are cut off or still being written, and prose that must stay prose.

use gixedit::{Buffers, Edit, Engine, Format, Parser, Reason, Request, Stream};

use crate::support::{files_below, project_path};

/// A reply with two edits. `^` marks where the second one has visibly begun, and `$` where the
/// last of it that bears on the result ends. Without a fence, a diff's last line shows no end.
const REPLIES: [&str; 12] = [
    "a.py\n```python\n<<<<<<< SEARCH\nx = 1\n=======\nx = 3600\n>>>>>>> REPLACE\n```\n\nb.py^\n```python\n<<<<<<< SEARCH\ny = 1\n=======\ny = 3600\n>>>>>>> REPLACE$\n```\n",
    "a.py\n------- SEARCH\nx = 1\n=======\nx = 3600\n+++++++ REPLACE\nb.py^\n------- SEARCH\ny = 1\n=======\ny = 3600\n+++++++ REPLACE$\n",
    "<think>\nBoth.\n</think>\n<replace_in_file>\n<path>a.py</path>\n<diff>\n------- SEARCH\nx = 1\n=======\nx = 3600\n+++++++ REPLACE\n</diff>\n</replace_in_file>\n<^write_to_file>\n<path>b.py</path>\n<content>\ny = 3600\n</content>\n</write_to_file>$\n",
    "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 3600\n^*** Update File: b.py\n@@\n-y = 1\n+y = 3600\n*** End Patch$\n",
    "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 3600\n*** End Patch\n*^** Begin Patch\n*** Update File: b.py\n@@\n-y = 1\n+y = 3600\n*** End Patch$\n",
    "```diff\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 3600\n^--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-y = 1\n+y = 3600\n```$\n",
    "```diff\n--- a/a.py\n+++ b/a.py\n@@ ... @@\n-x = 1\n+x = 3600\n```\nAnd:\n`^``diff\n--- a/b.py\n+++ b/b.py\n@@ ... @@\n-y = 1\n+y = 3600\n```$\n",
    "<pre>\ndiff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 3600\n^diff --git a/b.py b/b.py\n--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-y = 1\n+y = 3600\n</pre>$\n",
    "{\"file_path\": \"a.py\", \"old_string\": \"x = 1\", \"new_string\": \"x = 3600\"}\n{^\"file_path\": \"b.py\", \"old_string\": \"y = 1\", \"new_string\": \"y = 3600\"}$\n",
    "Here:\n```json\n{\"edits\": [\n  {\"op\": \"replace\", \"path\": \"a.py\", \"old\": \"1\", \"new\": \"3600\"},^\n  {\"op\": \"write\", \"path\": \"b.py\", \"content\": \"y = 3600\\n\"}\n]}$\n```\n",
    "{\"input\": \"*** Begin Patch\\n*** Update File: a.py\\n@@\\n-x = 1\\n+x = 3600\\n^*** Update File: b.py\\n@@\\n-y = 1\\n+y = 3600\\n*** End Patch\\n\"}$",
    "{\"filePath\": \"a.py\", \"content\": \"x = 3600\\n\"}\nThen: {^\"path\": \"b.py\", \"diff\": \"<<<<<<< SEARCH\\ny = 1\\n=======\\ny = 3600\\n>>>>>>> REPLACE\"}$\n",
];
const WHOLE: &str = "a.py\n```python\nx = 3600\n```\n\nb.py^\n```python\ny = 3600\n```$\n";

fn engine() -> Engine {
    Engine::in_memory([("a.py", "x = 1\n"), ("b.py", "y = 1\n")]).unwrap()
}

fn marked_replies() -> impl Iterator<Item = (Parser, &'static str)> {
    let detected = REPLIES.into_iter().map(|reply| (Parser::new(), reply));
    detected.chain([(Parser::new().format(Format::Whole), WHOLE)])
}

/// The texts of the files that `request` changes.
fn written(request: &Request) -> Vec<String> {
    let plan = engine().prepare(request).unwrap();
    plan.files()
        .iter()
        .map(|file| String::from_utf8(file.new_bytes().unwrap().to_vec()).unwrap())
        .collect()
}

#[test]
fn a_reply_cut_at_any_byte_is_malformed_unless_nothing_shows_the_cut() {
    for (parser, marked) in marked_replies() {
        let (begun, ended) = (marked.find('^').unwrap(), marked.find('$').unwrap() - 1);
        let reply = marked.replace(['^', '$'], "");
        assert_eq!(written(&parser.parse(&reply).unwrap()), ["x = 3600\n", "y = 3600\n"]);
        for cut in 0..reply.len() {
            let prefix = &reply[..cut];
            match parser.parse(prefix).map(|request| written(&request)) {
                Err(error) => assert_eq!(error.reason(), Reason::Malformed, "{prefix:?}"),
                Ok(texts) if cut < begun => assert_eq!(texts, ["x = 3600\n"], "{prefix:?}"),
                Ok(texts) => {
                    assert!(cut >= ended && texts == ["x = 3600\n", "y = 3600\n"], "{prefix:?}")
                }
            }
        }
    }
}

#[test]
fn a_bare_diff_cut_at_any_byte_is_malformed_or_ends_in_a_hunk() {
    let section = |file, name| {
        format!(
            "diff --git a/{file} b/{file}\nindex 1234567..89abcde 100644\n--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-{name} = 1\n+{name} = 3600\n"
        )
    };
    let reply = section("a.py", 'x') + &section("b.py", 'y');
    for prefix in (0..reply.len()).map(|cut| &reply[..cut]) {
        match Request::parse(prefix) {
            Err(error) => assert_eq!(error.reason(), Reason::Malformed, "{prefix:?}"),
            // The shell drops a last line end too, so this cut can only be warned of.
            Ok(request) => assert!(
                prefix.ends_with("3600\n") || request.warnings()[0].contains("cut short"),
                "{prefix:?}"
            ),
        }
    }
}

#[test]
fn a_stream_shows_each_edit_as_it_grows() {
    let engine = engine();
    for (parser, marked) in marked_replies() {
        let reply = marked.replace(['^', '$'], "");
        let mut stream = parser.stream();
        for end in 1..=reply.len() {
            stream.push(&reply.as_bytes()[end - 1..end]);
            let (partial, prefix) = (stream.partial(), &reply[..end]);
            let preview = engine
                .preview(&partial, &Buffers::new())
                .unwrap_or_else(|error| panic!("{error}: {prefix:?}"));
            if prefix.ends_with("y = 36") {
                let pending = partial.pending().unwrap_or_else(|| panic!("{prefix:?}"));
                assert_eq!(
                    (pending.path(), pending.new_text()),
                    (Some("b.py"), &b"y = 36"[..]),
                    "{prefix:?}"
                );
                assert_eq!(
                    Vec::from_iter(partial.edits().iter().map(Edit::path)),
                    ["a.py"],
                    "{prefix:?}"
                );
                assert!(preview.diff().contains("+x = 3600\n"), "{prefix:?}");
            }
        }
        assert_eq!(stream.finish(), parser.parse(&reply));
    }
}

fn streamed(prefix: &str) -> Stream {
    let mut stream = Parser::new().stream();
    stream.push(prefix);
    stream
}

#[test]
fn a_finished_old_text_that_misses_is_told_at_once() {
    for (open, closer) in [
        ("a.py\n<<<<<<< SEARCH\nimport os\n", "=======\n"),
        ("{\"file_path\": \"a.py\", \"old_string\": \"import os", "\""),
        ("*** Begin Patch\n*** Update File: a.py\n@@\n-import os\n+import sys\n", "@@\n"),
        ("--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-import os\n+import sys\n", "@@ -5 +5 @@\n"),
    ] {
        let mut stream = streamed(open);
        assert!(engine().preview(&stream.partial(), &Buffers::new()).is_ok(), "{open:?}");
        stream.push(closer);
        let miss = engine().preview(&stream.partial(), &Buffers::new()).unwrap_err();
        assert_eq!(miss.reason(), Reason::NoMatch, "{open:?}");
    }
}

#[test]
fn what_a_later_field_could_mend_is_no_miss() {
    for prefix in [
        r#"{"op": "replace", "path": "a.py", "old": "x = \\d", "new": "x = 2""#,
        r#"{"file_path": "a.py", "old_string": " ", "new_string": """#,
        "<think>{\"file_path\": \"a.py\", \"old_string\": \"import os\", ",
    ] {
        assert!(engine().preview(&streamed(prefix).partial(), &Buffers::new()).is_ok(), "{prefix}");
    }
}

#[test]
fn pending_text_never_ends_inside_a_character_or_an_escape() {
    let reply = r#"{"file_path": "a.py", "content": "é\u00e9\ud83d\ude00\t😀"#;
    let mut stream = Parser::new().stream();
    for byte in reply.bytes() {
        stream.push([byte]);
        let shown = stream.partial().pending().map_or(&[][..], |pending| pending.new_text());
        assert!("éé😀\t😀".starts_with(str::from_utf8(shown).unwrap()));
    }
    assert_eq!(stream.partial().pending().unwrap().new_text(), "éé😀\t😀".as_bytes());
}

#[test]
fn a_stream_past_the_size_limit_is_refused() {
    let mut limits = gixedit::Limits::default();
    limits.request_bytes = 8;
    let mut stream = Parser::new().limits(limits).stream();
    stream.push("123456789");
    assert_eq!(stream.partial().error().map(gixedit::ToolError::reason), Some(Reason::TooLarge));
    assert_eq!(stream.finish().unwrap_err().reason(), Reason::TooLarge);
}

/// The manual speaks of every marker, so it is the hardest prose there is. Only its examples,
/// which are real edits, are left out.
#[test]
fn the_manual_is_prose_beside_an_edit_in_any_format() {
    let fence = regex::Regex::new("(?ms)^````.*?^````$|^```.*?^```$").unwrap();
    let top = ["README.md", "CONTRIBUTING.md", "corpus/README.md"].map(project_path);
    for path in files_below(&project_path("docs")).into_iter().chain(top) {
        let page = std::fs::read_to_string(&path).unwrap();
        let is_example = |part: &str| {
            [Parser::new(), Parser::new().format(Format::Whole)]
                .iter()
                .any(|parser| parser.parse(part).is_ok_and(|_| !part.contains("```sh")))
        };
        let prose = fence.replace_all(&page, |found: &regex::Captures<'_>| {
            let inside =
                found[0].split_once('\n').map_or("", |(_, inside)| inside.trim_end_matches('`'));
            if is_example(inside) { String::new() } else { found[0].to_owned() }
        });
        for marked in REPLIES {
            let reply = marked.replace(['^', '$'], "");
            let read = Request::parse(format!("{prose}\n{reply}\n{prose}"));
            assert_eq!(read, Request::parse(&reply), "{path:?}");
        }
    }
}

#[test]
#[cfg(feature = "cli")]
fn parse_partial_never_fails_and_cannot_be_applied() {
    let scratch = crate::support::Scratch::with(&[("a.py", "x = 1\n"), ("b.py", "y = 1\n")]);
    let partial = |prefix: &str| {
        let (status, printed) = scratch.json(&["parse", "--partial"], prefix);
        assert_eq!(status, 0, "{prefix:?}: {printed}");
        printed
    };
    let reply = REPLIES[0].replace(['^', '$'], "");
    (0..reply.len()).step_by(7).for_each(|cut| drop(partial(&reply[..cut])));
    assert_eq!(partial(">>>>>>> REPLACE\n")["error"]["data"]["reason"], "malformed");
    assert_eq!(
        partial("a.py\n<<<<<<< SEARCH\nimport os\n=======\n")["miss"]["data"]["reason"],
        "no_match"
    );

    let printed = partial(&reply[..reply.rfind("00").unwrap()]);
    assert_eq!(
        (&printed["edits"][0]["path"], &printed["pending"]["new"]),
        (&"a.py".into(), &"y = 36".into())
    );
    assert!(printed["preview"].as_str().unwrap().ends_with("+y = 36\n"));
    assert_eq!(scratch.json(&["apply"], printed.to_string()).1["data"]["reason"], "malformed");
}
