//! Targets that need no peer: misses, the preview, memory, and how time grows with the job.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use gixedit::{Edit, Engine, PREVIEW_LINES, Request, preview};

use crate::common::{MB_10, TARGET, is_measuring, is_selected, medians, source, timed};
use crate::edits::{gixedit, many_files};
use crate::table::{Goal, compare, print_row};

/// Set to a file, it makes this program edit that once and print its peak memory.
pub const EDIT_ONCE: &str = "GIXEDIT_BENCH_EDIT_ONCE";

/// Plans `request` in memory, where it must land or else miss with a nearest passage.
fn planning(text: &str, request: Request, lands: bool) -> impl FnMut() -> Duration + use<> {
    let engine = Engine::in_memory([("f", text)]).unwrap();
    move || {
        timed(|| match engine.prepare(&request) {
            Ok(plan) => assert!(lands && plan.matches().len() == request.edits.len()),
            Err(error) => assert!(!lands && error.nearest().is_some(), "{error}"),
        })
    }
}

fn misses(size: usize) {
    let line = "    value += 1;\n";
    let (repeated, one_line) =
        (line.repeat(size / line.len()), |text: &str| text.replace('\n', " "));
    let in_context = format!("{0}{TARGET}{0}", line.repeat(3));
    for (name, text, old) in [
        ("source", source(size, TARGET), TARGET.to_owned()),
        ("repeated lines", repeated + &in_context, in_context),
        ("one long line", one_line(&source(size, TARGET)), one_line(TARGET)),
    ] {
        let request = |old: &str| Request::from(Edit::replace("f", old, old.replace("30", "60")));
        let sides = || {
            (
                planning(&text, request(&old.replace("ledger", "books")), false),
                planning(&text, request(&old), true),
            )
        };
        compare(
            &format!("Miss with `nearest`, 10MB of {name}: a hit"),
            Goal::AsLong(10.0),
            31,
            sides,
        );
    }
}

fn growth(size: usize) {
    let on_disk = |size: usize| {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("f"), source(size, TARGET)).unwrap();
        let (engine, mut count) = (Engine::open(&folder).unwrap(), 30);
        move || {
            count += 1;
            let [old, new] =
                [count - 1, count].map(|count| format!("Receipt::new(total, {count})"));
            (timed(|| engine.apply(&Edit::replace("f", old, new).into()).unwrap()), &folder).0
        }
    };
    compare("Ten times the bytes, 100MB: 10MB", Goal::AsLong(12.0), 11, || {
        (on_disk(10 * size), on_disk(size))
    });
    let replacing = |count: usize| {
        let text = source(count * 200, "");
        let edits = (0..count)
            .map(|n| Edit::replace("f", format!("fn step_{n}("), format!("fn stage_{n}(")));
        planning(&text, Request::new(edits), true)
    };
    let count = size / 10_000;
    compare("Ten times the edits and their file, 10,000: 1,000", Goal::AsLong(12.0), 11, || {
        (replacing(10 * count), replacing(count))
    });
    let shifted = |count: usize| {
        let hunk = |n| {
            format!(
                "@@ -1 +1 @@\n-    fn step_{n}(&mut self, input: u32) -> Result<u32> {{\n+    fn f{n}() {{\n"
            )
        };
        let diff = format!("--- a/f\n+++ b/f\n{}", String::from_iter((1..count).map(hunk)));
        let engine = Engine::in_memory([("f", source(count * 200, ""))]).unwrap();
        move || {
            timed(|| {
                assert_eq!(
                    engine.prepare(&Request::parse(&diff).unwrap()).unwrap().files().len(),
                    1
                )
            })
        }
    };
    compare("Ten times the hunks that have moved, 10,000: 1,000", Goal::AsLong(12.0), 11, || {
        (shifted(10 * count), shifted(count))
    });
    let missing = |count: usize| {
        let edits = (0..count)
            .map(|n| Edit::replace("f", format!("fn stop_{n}(&mut self, input"), "fn f("));
        planning(&source(100_000, ""), Request::new(edits), false)
    };
    compare("Ten times the edits that miss, 20,000: 2,000", Goal::AsLong(12.0), 11, || {
        (missing(20 * count), missing(2 * count))
    });
    let sides = || (many_files(count, gixedit(), true), many_files(count / 10, gixedit(), true));
    compare("Ten times the files, 1,000: 100", Goal::AsLong(12.0), 11, sides);
}

fn previews(size: usize) {
    let folder = tempfile::tempdir().unwrap();
    let [lines, one_line] = [source(size, ""), "x".repeat(size)].map(|text| {
        let path = folder.path().join(&text[..1]).with_extension("txt");
        std::fs::write(&path, &text).unwrap();
        move || {
            timed(|| {
                assert!(
                    preview(File::open(&path).unwrap(), PREVIEW_LINES)
                        .unwrap()
                        .contains(&text[..20])
                )
            })
        }
    });
    let slowest = medians(101, lines, one_line).into_iter().max().unwrap();
    let goal = ("under 100µs".to_owned(), slowest < Duration::from_micros(100));
    print_row(
        "Preview, 100MB of lines or in one",
        [format!("{slowest:.2?}"), String::new(), String::new()],
        Some(goal),
    );
}

pub fn edit_once(file: &Path) {
    let edit = Edit::replace(file.to_str().unwrap(), "total, 30", "total, 60");
    assert_eq!(
        Engine::open(file.parent().unwrap()).unwrap().apply(&edit.into()).unwrap().files[0].added,
        1
    );
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    print!("{}", peak.trim_end_matches("kB").trim());
}

fn peak_memory(name: &str, size: usize) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("f"), source(size, TARGET)).unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .env(EDIT_ONCE, folder.path().join("f"))
        .output();
    let peak =
        String::from_utf8(output.unwrap().stdout).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6;
    let limit = 2.0 * size as f64 / 1e6 + 16.0;
    let cells = [format!("{peak:.1}MB"), String::new(), String::new()];
    print_row(
        &format!("Peak memory, one edit of {name}"),
        cells,
        Some((format!("at most {limit}MB"), peak <= limit)),
    );
}

pub fn rows() {
    let size = if is_measuring() { MB_10 } else { MB_10 / 50 };
    misses(size);
    if is_selected("Preview") {
        previews(10 * size);
    }
    if cfg!(target_os = "linux") && is_selected("Peak memory") {
        peak_memory("10MB", size);
        peak_memory("100MB", 10 * size);
    }
    growth(size);
}
