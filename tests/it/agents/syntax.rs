//! The `check` option: what it finds, what it lets pass, and that no nesting brings it down.

use gixedit::{Check, Config, Edit, Engine, Matching, Reason, Request, Result, ToolError};
use serde_json::Value;

use crate::support::{files_below, project_path, utf16};

fn checked(check: Check, edits: impl IntoIterator<Item = Edit>) -> Request {
    let mut request = Request::new(edits);
    (request.check, request.matching) = (check, Matching::Exact);
    request
}

/// The warnings about writing `new` over `old`, or over nothing.
fn write(path: &str, old: Option<&str>, new: impl Into<Vec<u8>>) -> Result<Vec<String>> {
    let engine = Engine::in_memory(old.map(|old| (path, old)))?;
    let plan = engine.prepare(&checked(Check::Reject, [Edit::write(path, new.into())]))?;
    Ok(plan.warnings().to_vec())
}

fn place(error: &ToolError) -> Option<[u64; 2]> {
    Some([error.data("line")?, error.data("column")?]).filter(|_| error.reason() == Reason::Syntax)
}

#[test]
fn each_sample_passes_or_is_refused_at_its_line() {
    let samples = std::fs::read_to_string(project_path("corpus/syntax.jsonl")).unwrap();
    let faults = Vec::from_iter(samples.lines().filter_map(|line| {
        let sample: Value = serde_json::from_str(line).unwrap();
        let got = write(sample["path"].as_str().unwrap(), None, sample["text"].as_str().unwrap());
        let is_right = match (&got, sample["line"].as_u64()) {
            (Ok(warnings), None) => warnings.is_empty(),
            (Err(error), Some(line)) => place(error).is_some_and(|[at, _]| at == line),
            _ => false,
        };
        (!is_right).then(|| format!("{line}: {got:?}"))
    }));
    assert!(!samples.is_empty() && faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn this_projects_own_files_pass() {
    let files = ["src", "tests"].into_iter().flat_map(|top| files_below(&project_path(top)));
    for file in files.chain([project_path("Cargo.toml")]) {
        let name = file.file_name().unwrap().to_str().unwrap();
        assert_eq!(write(name, None, std::fs::read(&file).unwrap()), Ok(vec![]));
    }
}

#[test]
fn a_fault_is_shown_once_with_the_lines_around_it() {
    let engine = Engine::in_memory([("a.py", "a = 1\nb = 2\nc = 3\né = 4\ne = 5\n")]).unwrap();
    let edit = Edit::replace("a.py", "4", "4 4");
    let refusal = engine.apply(&checked(Check::Reject, [edit.clone()])).unwrap_err();
    assert_eq!(place(&refusal), Some([4, 7]));
    let (summary, lines) = refusal.message().split_once('\n').unwrap();
    assert!(summary.starts_with("a.py: Python syntax error at line 4, column 7: "), "{summary}");
    assert_eq!(lines, "   2: b = 2\n   3: c = 3\n>  4: é = 4 4\n   5: e = 5");
    let receipt = engine.apply(&checked(Check::Warn, [edit])).unwrap();
    assert_eq!(receipt.warnings, [refusal.message()]);
}

#[test]
fn a_long_line_is_shown_around_its_fault() {
    let refusal = write("a.json", None, format!("[{}oops]", "1,".repeat(5000))).unwrap_err();
    assert_eq!(place(&refusal), Some([1, 10_002]));
    assert!(refusal.message().ends_with("1,oops]") && refusal.message().len() < 200);
}

#[test]
fn only_a_fault_that_the_edit_brings_counts() {
    assert_eq!(write("a.py", Some("print 'a'\n"), "print 'b' (\n"), Ok(vec![]));
    let commented = Some("{\n// why\n\"a\": 1}\n");
    assert_eq!(write("a.json", commented, "{\n// why\n\"a\": 2,}\n"), Ok(vec![]));
    assert!(write("a.json", commented, "{\n// why\n\"a\": }\n").is_err());
    assert!(write("a.json", Some("{}"), "{/* new */}").is_err());
    assert_eq!(write("video.ts", None, b"G@\0\x10("), Ok(vec![]));

    let engine = Engine::in_memory([("a.txt", "("), ("b.py", "b = 1\n")]).unwrap();
    let broken_on_the_way = [Edit::replace("b.py", "1", "(2"), Edit::replace("b.py", "2", "2)")];
    let edits = broken_on_the_way.into_iter().chain([Edit::rename("a.txt", "a.py")]);
    assert_eq!(engine.apply(&checked(Check::Reject, edits)).unwrap().warnings, [""; 0]);
}

#[test]
fn other_encodings_are_read_as_text() {
    assert_eq!(write("a.json", None, utf16("[\"é\"]", u16::to_le_bytes)), Ok(vec![]));
    let refusal = write("a.json", None, utf16("[\"é\"}", u16::to_be_bytes)).unwrap_err();
    assert_eq!(place(&refusal), Some([1, 5]));
}

#[test]
fn every_broken_file_is_named() {
    let edits = ["a.rs", "b.js", "c.txt"].map(|path| Edit::create(path, "("));
    let engine = Engine::in_memory([("other", "")]).unwrap();
    let refusal = engine.apply(&checked(Check::Reject, edits)).unwrap_err();
    let all = [vec![refusal.clone()], refusal.data("more").unwrap()].concat();
    let paths = Vec::from_iter(all.iter().filter_map(|error| error.data::<String>("path")));
    assert_eq!(paths, ["a.rs", "b.js"]);
}

#[test]
fn a_sensitive_files_text_is_not_shown() {
    let engine =
        Config::new().sensitive("*.py").in_memory([("a.py", "a = 1 + hunter2\n")]).unwrap();
    let refusal = engine.apply(&checked(Check::Reject, [Edit::replace("a.py", "+", "")]));
    assert_eq!(refusal.unwrap_err().message(), "a.py: Python syntax error at line 1, column 8");
}

/// A file's name, and text that nests once more for each repeat of its second and fourth part.
const NESTINGS: [[&str; 5]; 31] = [
    ["a.json", "", "[", "", "]"],
    ["a.jsonc", "/**/", "{\"a\":", "1", "}"],
    ["a.toml", "a = ", "[", "", "]"],
    ["a.toml", "", "a.", "a = 1", ""],
    ["a.yaml", "", "[", "", "]"],
    ["a.yaml", "", "- ", "a", ""],
    ["a.rs", "const A: u8 = ", "(", "1", ")"],
    ["a.rs", "const A: u8 = ", "!", "1", ""],
    ["a.rs", "const A: u8 = ", "|| ", "1", ""],
    ["a.rs", "const A: u8 = ", "return ", "1", ""],
    ["a.rs", "const A: u8 = a", "", "", ".b()"],
    ["a.rs", "type A = ", "B<", "C", ">"],
    ["a.rs", "", "mod a {", "", "}"],
    ["a.js", "", "[", "", "]"],
    ["a.js", "", "- ", "1", ""],
    ["a.js", "", "a => ", "1", ""],
    ["a.js", "", "new ", "A", ""],
    ["a.js", "", "a ? b : ", "c", ""],
    ["a.js", "", "{if (a) /}/;", "", "}"],
    ["a.js", "", "`}${", "a", "}`"],
    ["a.jsx", "", "<a>", "", "</a>"],
    ["a.tsx", "", "<a b='/>'>it's ){", "c", "}</a>\n"],
    ["a.ts", "type A = ", "B<", "C", ">"],
    ["a.ts", "type A = ", "keyof ", "B", ""],
    ["a.ts", "", "a <\n", "b", ""],
    ["a.py", "", "(", "1", ")"],
    ["a.py", "", "not ", "a", ""],
    ["a.py", "", "lambda: ", "1", ""],
    ["a.py", "1", "", "", "+1"],
    ["a.py", "a", "", "", ".b"],
    ["a.py", "", "f'{", "1", "}'"],
];

fn nested([path, start, open, middle, close]: [&str; 5], depth: usize) -> Result<Vec<String>> {
    let end = if path == "a.rs" && !start.is_empty() { ";" } else { "" };
    write(path, None, [start, &open.repeat(depth), middle, &close.repeat(depth), end].concat())
}

#[test]
fn ordinary_nesting_passes_and_deep_nesting_is_refused() {
    for nesting in NESTINGS {
        assert_eq!(nested(nesting, 60), Ok(vec![]), "{nesting:?}");
        assert_eq!(nested(nesting, 100_000).map_err(|e| e.reason()), Err(Reason::Syntax));
    }
}

#[test]
fn nesting_that_is_not_refused_has_stack_enough() {
    let over_many_lines = [
        ["a.rs", "const A: u8 = ", "a =\n", "1", ""],
        ["a.rs", "const A: u8 = ", "|a, b|", "1", ""],
        ["a.rs", "const A: u8 = ", "break\n", "1", ""],
        ["a.rs", "type A = ", "B<C,", "D", ">\n"],
        ["a.rs", "type A = ", "&\n", "B", ""],
        ["a.js", "", "if (a) b; else\n", "c", ""],
        ["a.js", "", "if (a) b, c; else\n", "d", ""],
        ["a.js", "", "if (a) {} else\n", "b", ""],
        ["a.js", "{}\n/'/; b = ", "!\n", "c", ""],
        ["a.js", "", "new\u{feff}\n", "A", ""],
        ["a.py", "if a: pass\n", "elif a: pass\n", "", ""],
        ["a.py", "(", "-\n", "1)", ""],
    ];
    for nesting in over_many_lines {
        assert_eq!(nested(nesting, 10_000), Ok(vec![]), "{nesting:?}");
    }
}

#[test]
fn brackets_in_strings_and_comments_are_no_nesting() {
    for [path, line] in [
        ["a.py", "a = '(' + \"\"\"\n[\"\"\"  # {\n"],
        ["a.rs", "fn f<'a>() { g('(', \"[\", r#\"\"{\"#, br\"\\\", '\"'); } // (\n"],
        ["a.js", "a = f(/\\(/, '[', `{`); /* ( */\n"],
    ] {
        assert_eq!(write(path, None, line.repeat(1100)), Ok(vec![]), "{path}");
    }
}

#[test]
fn text_that_would_take_forever_does_not() {
    let refusal = nested(["a.ts", "", "f<(a = ", "b", ")"], 100).unwrap_err();
    assert!(refusal.message().starts_with("a.ts: its syntax was not checked"), "{refusal}");
    assert!(
        write("a.py", None, format!("match a:\n case {}: b", "1 + \\\n".repeat(20_000))).is_err()
    );
    assert!(write("a.js", None, ";\\'".repeat(500_000)).is_err());
}

#[test]
fn a_file_that_cannot_be_checked_is_refused_or_warned_of() {
    let edit = Edit::create("a.rs", "&\n".repeat(200_000));
    let engine = Engine::in_memory([("other", "")]).unwrap();
    let refusal = engine.apply(&checked(Check::Reject, [edit.clone()])).unwrap_err();
    assert_eq!(refusal.reason(), Reason::TooLarge);
    let warnings = engine.apply(&checked(Check::Warn, [edit])).unwrap().warnings;
    assert!(warnings[0].starts_with("a.rs: its syntax was not checked"), "{warnings:?}");
}

#[test]
#[cfg(all(target_os = "linux", feature = "cli"))]
fn a_long_file_is_checked_under_a_cap_on_memory() {
    for [name, line] in [
        ["a.rs", "/// Why.\nfn a() -> Vec<u8> { b(1) }\n"],
        ["a.py", "def a(): return b.c(1)\n"],
        ["a.js", "const a = (b) => c(b) / 2 + /[(]/.d\n"],
        ["a.tsx", "function A<T>() { return b ? <p c={d}>it's (e)</p> : null }\n"],
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), line.repeat(10_000) + "\n\n").unwrap();
        let script =
            "ulimit -v 500000; exec \"$0\" --json replace \"$1\" \"$2\" \"$2)\" --check reject";
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", script, env!("CARGO_BIN_EXE_gixedit"), name, "\n\n\n"])
            .current_dir(&folder);
        let reply: Value = serde_json::from_slice(&shell.output().unwrap().stdout).unwrap();
        assert_eq!(reply["data"]["reason"], "syntax", "{reply}");
    }
}

/// `GIXEDIT_SYNTAX_FILES` names a file that lists one path on each line.
#[test]
#[ignore = "it needs real files to read"]
fn real_files_pass() {
    let list = std::fs::read_to_string(std::env::var("GIXEDIT_SYNTAX_FILES").unwrap()).unwrap();
    let outcomes = list.lines().map(|path| {
        let bytes = std::fs::read(path).unwrap();
        write(path.trim_start_matches('/'), None, bytes).unwrap_or_else(|e| vec![e.to_string()])
    });
    let remarks = Vec::from_iter(outcomes.flatten());
    assert!(remarks.is_empty(), "\n{}", remarks.join("\n"));
}
