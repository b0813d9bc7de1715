//! The pure core: each tier's hit and miss, `nearest`, the worst cases, and each parser.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

mod common;

use criterion::{Criterion, criterion_group, criterion_main};
use gixedit::{Edit, Engine, Format, How, Parser, Reason, Replace, Request};

use common::{MB_10, SIZES, TARGET, print_ratio, source, timed};

fn engine(text: impl Into<Vec<u8>>) -> Engine {
    Engine::in_memory([("f", text)]).unwrap()
}

/// Benchmarks planning `request`, once its outcome has been checked.
fn plan(
    c: &mut Criterion,
    name: &str,
    engine: &Engine,
    request: Request,
    expected: Result<How, Reason>,
) {
    c.bench_function(name, |b| {
        let outcome = engine.prepare(&request).map(|plan| plan.matches()[0].how);
        assert_eq!(outcome.map_err(|error| error.reason()), expected, "{name}");
        b.iter(|| engine.prepare(&request));
    });
}

/// For each tier, a file and an old text that need it. A miss then fails on one more word.
fn tiers(c: &mut Criterion) {
    let numbered: String =
        TARGET.lines().zip(7..).map(|(line, number)| format!("{number}\t{line}\n")).collect();
    let commented = |text: &str| TARGET.replace("{\n", &format!("{{\n        // {text}\n"));
    let with_gap = TARGET.replace("log(\"we're settling\", total);", "...").replace("    }\n", "");
    for (size_name, size) in SIZES {
        let tiers = [
            (How::Exact, source(size, TARGET), TARGET.to_owned()),
            (How::LineEnds, source(size, TARGET).replace('\n', "\r\n"), TARGET.to_owned()),
            (How::TrailingSpace, source(size, &TARGET.replace(";\n", "; \n")), TARGET.to_owned()),
            (How::Indent, source(size, TARGET), TARGET.replace("    ", "\t")),
            (How::Unicode, source(size, &TARGET.replace('\'', "’")), TARGET.to_owned()),
            (How::Gutter, source(size, TARGET), numbered.clone()),
            (How::Layout, source(size, &TARGET.replace("?;\n", "?;\n\n")), TARGET.to_owned()),
            (How::Comments, source(size, &commented("Sum it.")), commented("Add it up.")),
            (How::Gaps, source(size, TARGET), with_gap.clone()),
        ];
        for (how, text, old) in tiers {
            let (engine, new) = (engine(text), old.replace("30", "60"));
            plan(
                c,
                &format!("hit/{how:?}/{size_name}"),
                &engine,
                Edit::replace("f", old.as_str(), new.as_str()).into(),
                Ok(how),
            );
            let miss = Edit::replace("f", old.replace("ledger", "books"), new);
            plan(
                c,
                &format!("miss/{how:?}/{size_name}"),
                &engine,
                miss.into(),
                Err(Reason::NoMatch),
            );
        }
    }
}

/// A miss goes through every tier and finds `nearest`. It may cost at most ten hits.
fn misses_against_hits(_: &mut Criterion) {
    let engine = engine(source(MB_10, TARGET));
    let planning = |old: &str, lands: bool| {
        let request = Request::from(Edit::replace("f", old, old.replace("30", "60")));
        let engine = &engine;
        move || timed(|| assert_eq!(engine.prepare(&request).is_ok(), lands))
    };
    // No tier can rule this one out by a word that the file lacks.
    let common_words = "        let scaled = scaled * 30;\n        self.history.push(scaled);\n";
    for (name, old) in [
        ("wrong_context", TARGET.replace("ledger", "books")),
        ("wrong_changed_line", TARGET.replace("Receipt::new", "Receipt::of")),
        ("common_words", common_words.to_owned()),
    ] {
        print_ratio(
            &format!("miss_to_hit/{name}"),
            31,
            planning(&old, false),
            planning(TARGET, true),
        );
    }
}

fn nearest(c: &mut Criterion) {
    for (size_name, size) in SIZES {
        let text = source(size, TARGET);
        let inputs = [
            ("lines", text.clone(), TARGET.replace("total", "sum")),
            (
                "one_long_line",
                text.replace('\n', " "),
                "let sum = self.ledger.balance(account)?;".to_owned(),
            ),
        ];
        for (name, text, old) in inputs {
            let (engine, request) = (engine(text), Request::from(Edit::replace("f", old, "x")));
            let find = || engine.prepare(&request).unwrap_err().nearest().unwrap();
            c.bench_function(&format!("nearest/{name}/{size_name}"), |b| {
                assert!(find().text.contains("let total = self.ledger.balance(account)?;"));
                b.iter(find);
            });
        }
    }
}

/// Inputs on which a careless matcher is quadratic. Ten times the size should take ten times as
/// long.
fn worst_cases(c: &mut Criterion) {
    for (size_name, size) in [("1MB", MB_10 / 10), ("10MB", MB_10)] {
        let line = "    value += 1;\n";
        let (lines, count) = (line.repeat(size / line.len()), size / line.len());
        let run = line.repeat(1000);
        let (spaced, commented) =
            (lines.replace(";\n", ";\n\n"), lines.replace(";\n", ";\n// a\n"));
        // Each line of these old texts is everywhere, but never in their order.
        let pair = "    value += 1;\n    other += 1;\n";
        let (pairs, swapped) =
            (pair.repeat(count / 2), format!("{}{line}{pair}", pair.repeat(500)));
        let cases: [(&str, &str, Edit, _); 9] = [
            (
                "layout/everywhere",
                &spaced,
                Edit::replace("f", run.as_str(), "x\n"),
                Err(Reason::Ambiguous),
            ),
            (
                "comments/everywhere",
                &commented,
                Edit::replace("f", run.as_str(), format!("{run}x\n")),
                Err(Reason::NoMatch),
            ),
            (
                "every_tier/other_order",
                &pairs,
                Edit::replace("f", swapped.as_str(), format!("{swapped}x\n")),
                Err(Reason::NoMatch),
            ),
            (
                "equal_lines/last_differs",
                &lines,
                Edit::replace("f", format!("{run}other\n"), "x"),
                Err(Reason::NoMatch),
            ),
            (
                "equal_lines/other_nesting",
                &lines,
                Edit::replace("f", format!("{run}  {line}"), "x"),
                Err(Reason::NoMatch),
            ),
            (
                "equal_lines/inside_lines",
                &lines,
                Replace::new("f", &run[5..], "x").whole_lines().into(),
                Err(Reason::NoMatch),
            ),
            (
                "equal_lines/last_occurrence",
                &lines,
                Replace::new("f", run.as_str(), "x").occurrence(count - 999).into(),
                Ok(How::Exact),
            ),
            ("equal_lines/all", &lines, Replace::new("f", "1", "2").all().into(), Ok(How::Exact)),
            (
                "one_line/almost",
                &"a".repeat(size),
                Edit::replace("f", "a".repeat(5000) + "b", "x"),
                Err(Reason::NoMatch),
            ),
        ];
        for (name, text, edit, expected) in cases {
            plan(c, &format!("worst/{name}/{size_name}"), &engine(text), edit.into(), expected);
        }
        let edits = (1..=count / 10).rev().map(|line| Edit::lines("f", 10 * line, 10 * line, "x"));
        plan(
            c,
            &format!("worst/many_line_edits/{size_name}"),
            &engine(lines.as_str()),
            Request::new(edits),
            Ok(How::Exact),
        );
    }
}

/// A reply of `count` edits in each format.
fn replies(count: usize) -> [(Format, String); 5] {
    let new = TARGET.replace("30", "60");
    let signed = |sign: char, text: &str| {
        text.lines().map(|line| format!("{sign}{line}\n")).collect::<String>()
    };
    let hunk = signed('-', TARGET) + &signed('+', &new);
    let each = |edit: &dyn Fn(String) -> String, between: &str| {
        (0..count).map(|n| edit(format!("src/f{n}.rs"))).collect::<Vec<_>>().join(between)
    };
    let json = |path| {
        serde_json::json!({"op": "replace", "path": path, "old": TARGET, "new": new}).to_string()
    };
    let call = |path| {
        serde_json::json!({"file_path": path, "old_string": TARGET, "new_string": new}).to_string()
    };
    [
        (Format::Json, format!("[{}]", each(&json, ","))),
        (Format::Call, format!("[{}]", each(&call, ","))),
        (
            Format::Blocks,
            each(
                &|path| {
                    format!(
                        "{path}\n```rust\n<<<<<<< SEARCH\n{TARGET}=======\n{new}>>>>>>> \
                         REPLACE\n```\n"
                    )
                },
                "\nAnd then:\n\n",
            ),
        ),
        (
            Format::Patch,
            format!(
                "*** Begin Patch\n{}*** End Patch\n",
                each(&|path| format!("*** Update File: {path}\n@@\n{hunk}"), "")
            ),
        ),
        (
            Format::Diff,
            each(&|path| format!("--- a/{path}\n+++ b/{path}\n@@ -1,5 +1,5 @@\n{hunk}"), ""),
        ),
    ]
}

/// A reply of 100 edits in each format, detected and parsed.
fn parsers(c: &mut Criterion) {
    for (format, reply) in replies(100) {
        c.bench_function(&format!("parse/{format}"), |b| {
            let request = Request::parse(&reply).unwrap();
            assert_eq!(
                (request.edits.len(), &request),
                (100, &Parser::new().format(format).parse(&reply).unwrap())
            );
            b.iter(|| Request::parse(&reply));
        });
    }
}

/// A reply of about 1 MB: parsed whole, pushed in chunks of 20 bytes, and pushed so with a look at
/// the edits after every chunk.
fn streaming(c: &mut Criterion) {
    for (format, reply) in replies(2500) {
        let stream = |looks: bool| {
            let mut stream = Parser::new().stream();
            for chunk in reply.as_bytes().chunks(20) {
                stream.push(chunk);
                if looks {
                    std::hint::black_box(stream.partial().pending());
                }
            }
            stream.finish()
        };
        c.bench_function(&format!("stream/{format}/whole"), |b| b.iter(|| Request::parse(&reply)));
        for (name, looks) in [("pushed", false), ("watched", true)] {
            c.bench_function(&format!("stream/{format}/{name}"), |b| {
                assert_eq!(stream(looks).unwrap(), Request::parse(&reply).unwrap());
                b.iter(|| stream(looks));
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = common::criterion();
    targets = tiers, misses_against_hits, nearest, worst_cases, parsers, streaming
}
criterion_main!(benches);
