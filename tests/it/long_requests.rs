//! Requests with many edits of one file: those that share a search, and those that cannot.

use gixedit::{Edit, Engine, Reason, Replace, Request};

use crate::properties::batches::check_run;

/// Tries `awkward` edits in the middle of a run of plain ones, on a file that ends in `end`.
fn check_among_plain(end: &[u8], awkward: &[Replace]) {
    let plain = |lines: std::ops::Range<usize>| {
        lines.map(|n| Edit::replace("f", format!("<{n}>"), format!("[{n}]")))
    };
    let text = [String::from_iter((0..40).map(|n| format!("<{n}>\n"))).as_bytes(), end].concat();
    let awkward = awkward.iter().cloned().map(Edit::from);
    check_run(&text, plain(0..20).chain(awkward).chain(plain(20..40)).collect());
}

fn edit(old: &str, new: &str) -> Replace {
    Replace::new("f", old, new)
}

#[test]
fn an_edit_with_options_keeps_them_in_a_run() {
    for awkward in [
        edit("a.c", "x").regex(),
        edit("a.c", "x").occurrence(2),
        edit("a.c", "x").within(1, 3),
        edit("a.c", "\0"),
        edit("abc", "// ... rest unchanged"),
        Replace::new("g", "abc", "x"),
    ] {
        check_among_plain(b"a.c\nabc\n", &[awkward]);
    }
}

#[test]
fn a_file_in_another_encoding_is_decoded_in_a_run() {
    check_among_plain(b"d\xe9j\xe0 vu\n", &[edit("vu", "é")]);
}

#[test]
fn whole_lines_are_counted_alone_in_a_run() {
    for end in ["a\nb\na\n", "a\nb\nc\na", "ab\nba\na\n", "ab\nc\n"] {
        for old in ["a", "a\n"] {
            check_among_plain(end.as_bytes(), &[edit(old, "x").whole_lines()]);
        }
    }
    let again_at_the_open_end = [edit("x", "a"), edit("a\nb\nc\n", "y").whole_lines()];
    check_among_plain(b"a\nb\nc\nx\nb\nc", &again_at_the_open_end);
}

#[test]
fn an_edit_sees_what_those_before_it_wrote() {
    let runs = [
        // The same line twice, and lines that become one.
        vec![edit("one", "1"), edit("two", "2")],
        vec![edit("three\n", "3"), edit("four", "4"), edit("34", "x")],
        vec![edit("three\n", "3"), edit("four", "4").whole_lines()],
        // An old text that is written again: whole, and across the edge of a change on each side.
        vec![edit("three", "five"), edit("five", "x")],
        vec![edit("three", "fiv"), edit("six", "four"), edit("four\nfive", "x"), edit("four", "")],
        vec![edit("three", "five"), edit("four", "six"), edit("five\nsix", "x")],
        vec![edit("four", "six"), edit("three", "five"), edit("five\nsix", "x")],
        vec![edit("one two", "five"), edit("three\nfour\n", "six\n"), edit("five\nsix", "x")],
        // Lines that an edit adds were put there, above or below, by another.
        vec![edit("four", "4"), edit("three\n", "three\n4\n")],
        vec![edit("three", "3"), edit("four\n", "3\nfour\n")],
        // The last lines go, and with them the line end before an open one.
        vec![edit("six", "6"), edit("end", "").whole_lines()],
        vec![edit("end", "").whole_lines(), edit("six\n", "")],
    ];
    for run in runs {
        for end in ["", "\n"] {
            check_among_plain(
                format!("one two\nthree\nfour\nfive\nsix\nend{end}").as_bytes(),
                &run,
            );
        }
    }
}

#[test]
fn lines_that_were_far_apart_can_make_an_old_text() {
    let between = Vec::from_iter((0..9).map(|n| format!("between {n}\n")));
    let end = format!("a\n{}b\nA\nB\n", between.concat());
    let removals = Vec::from_iter(between.iter().map(|line| edit(line, "")));
    let [above, below] = [edit("a\n", "A\n"), edit("b\n", "B\n")];
    for last_two in [[above.clone(), below.clone()], [below, above]] {
        let run = [&removals[..], &last_two, &[edit("A\nB", "x")]].concat();
        check_among_plain(end.as_bytes(), &run);
    }
}

#[test]
fn only_the_first_thousand_matches_are_listed_and_a_warning_says_so() {
    for (count, warnings) in [(1000, 0), (1001, 1), (1002, 1)] {
        let engine = Engine::in_memory([("f", "a".repeat(count))]).unwrap();
        let plan = engine.prepare(&edit("a", "b").all().into()).unwrap();
        assert_eq!((plan.matches().len(), plan.warnings().len()), (1000, warnings));
    }
}

#[test]
fn only_edits_that_each_search_all_of_a_file_are_limited() {
    let count = 5000;
    let filler = format!("{}\n", "-".repeat(200));
    let text = String::from_iter((0..count).map(|n| format!("<{n}>\n{filler}")));
    let engine = Engine::in_memory([("f", text)]).unwrap();
    let outcome = |edit: fn(Replace) -> Replace| {
        let edits = (0..count).map(|n| edit(Replace::new("f", format!("<{n}>"), "x")).into());
        engine.prepare(&Request::new(edits)).map(|plan| plan.matches().len())
    };
    assert_eq!(outcome(|plain| plain), Ok(count));
    let refusal = outcome(|edit| edit.occurrence(1)).unwrap_err();
    assert_eq!(refusal.reason(), Reason::TooLarge);
    assert!(refusal.data::<usize>("edit").unwrap() >= 1000);
}

#[test]
fn a_diff_whose_every_hunk_has_moved_lands_unless_one_fits_twice() {
    let line = |n: usize, call: &str| format!("value_{n} = {call}({:?})", "text ".repeat(100));
    let hunk = |n| format!("@@ -{n},2 +{n},2 @@\n-{}\n+{}\n end\n", line(n, "old"), line(n, "new"));
    let diff = format!("--- a/f\n+++ b/f\n{}", String::from_iter((4..3000).map(hunk)));
    let file =
        |call, end| String::from_iter((4..3000).map(|n| format!("{}{end}end{end}", line(n, call))));
    let plan =
        |text| Engine::in_memory([("f", text)]).unwrap().prepare(&Request::parse(&diff).unwrap());
    for end in ["\n", "\r\n"] {
        assert!(
            plan(file("old", end)).unwrap().files()[0].new_bytes()
                == Some(file("new", end).as_bytes())
        );
    }
    let twice = format!("{}{}\nend\n", file("old", "\n"), line(2000, "old"));
    assert_eq!(plan(twice).unwrap_err().reason(), Reason::Ambiguous);
}
