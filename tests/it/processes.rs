//! Real processes: killed, out of space, and many at once.

use std::process::{Child, Stdio};

use gixedit::{Edit, Request};

use crate::support::{Scratch, Snapshot};

fn spawn(scratch: &Scratch, args: &[&str]) -> Child {
    scratch.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// A tree of 200 files, with a request beside it that changes, moves or deletes each, and its
/// result.
fn many_files() -> (Scratch, [Snapshot; 2]) {
    let scratch = Scratch::new();
    let edits = (0..200).map(|n| {
        let path = format!("{n:03}");
        scratch.write(&path, format!("file {n}\n"));
        match n % 4 {
            1 => Edit::rename(&path, format!("moved/{n}")),
            2 => Edit::delete(path),
            _ => Edit::append(path, "more"),
        }
    });
    let request =
        Request::new(edits.chain([Edit::create("new/file", "new\n")]).collect::<Vec<_>>());
    scratch.write("../request", serde_json::to_vec(&request).unwrap());
    let old = scratch.snapshot();
    assert_eq!(scratch.json(&["apply", "../request"], "").0, 0);
    let new = scratch.snapshot();
    assert_eq!(scratch.json(&["undo"], "").0, 0);
    (scratch, [old, new])
}

#[test]
fn a_killed_request_ends_all_old_or_all_new_and_blocks_nobody() {
    let (scratch, [old, new]) = many_files();
    let is_there = |path: &str| scratch.root.join(path).exists();
    let temporaries = || {
        let state = std::fs::read_dir(scratch.root.join(".gixedit")).unwrap().flatten();
        state.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"staged-")).count()
    };
    let earlier = std::cell::Cell::new(0);
    let has_temporaries = || temporaries() > earlier.get();
    // Each waits for a sign that the request has reached a certain point.
    let signs: [&dyn Fn() -> bool; 5] = [
        &has_temporaries,
        &|| !is_there("001"),
        &|| !is_there("102"),
        &|| is_there("moved/101"),
        &|| is_there("new/file"),
    ];
    let mut caught_half_way = 0;
    for (round, has_come) in signs.iter().cycle().enumerate().take(200) {
        earlier.set(temporaries());
        let mut child = spawn(&scratch, &["apply", "../request"]);
        while !has_come() && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        let was_killed = !child.wait().unwrap().success();
        let killed = scratch.snapshot();
        caught_half_way += usize::from(was_killed && killed != old && killed != new);
        assert_eq!(scratch.json(&["view", "000"], "").0, 0);
        if scratch.snapshot() != old {
            assert!(scratch.snapshot() == new, "round {round}");
            assert_eq!(scratch.json(&["undo"], "").0, 0);
        }
        assert!(scratch.snapshot() == old && !is_there("moved"), "round {round}");
        if caught_half_way >= 15 {
            return;
        }
    }
    assert!(caught_half_way > 0);
}

#[test]
#[cfg(unix)]
fn a_write_past_the_file_size_limit_changes_nothing() {
    let scratch = Scratch::with(&[("a", "1\n"), ("z", "1\n")]);
    let before = scratch.snapshot();
    // With 100,000 bytes the file itself is too large, and with 40,000 only its undo data is.
    for size in [100_000, 40_000] {
        let request = Request::new([
            Edit::append("a", "2"),
            Edit::create("d/n", ""),
            Edit::append("z", "x".repeat(size)),
        ]);
        let mut limited = std::process::Command::new("sh");
        limited
            .args(["-c", "ulimit -f 100; exec \"$0\" --json apply", env!("CARGO_BIN_EXE_gixedit")])
            .env("POSIXLY_CORRECT", "1");
        let output = crate::support::feed(
            limited.current_dir(&scratch.root),
            &serde_json::to_vec(&request).unwrap(),
        );
        assert!(
            output.status.code() == Some(7)
                && String::from_utf8_lossy(&output.stdout).contains("no_space"),
            "{output:?}"
        );
        assert_eq!(scratch.snapshot(), before);
    }
    assert_eq!(scratch.json(&["replace", "a", "1", "2"], "").0, 0);
}

#[test]
fn sixty_four_writers_to_one_file_all_land() {
    let text = |word: &str| (0..64).map(|n| format!("{word} {n};\n")).collect::<String>();
    let scratch = Scratch::with(&[("f", &text("old"))]);
    let writers: Vec<Child> = (0..64)
        .map(|n| spawn(&scratch, &["replace", "f", &format!("old {n};"), &format!("new {n};")]))
        .collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    assert_eq!(scratch.read("f"), text("new"));
    assert_eq!(scratch.json(&["log"], "").1["operations"].as_array().unwrap().len(), 64);
}
