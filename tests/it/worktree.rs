//! Files on disk: roots, repositories, attributes, metadata and the lock.

mod sharing;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use gixedit::{Config, Edit, Engine, Reason, Request, Stage};

use crate::support::{Node, Scratch, utf16};

fn apply(engine: &Engine, edit: Edit) -> gixedit::Result<gixedit::Receipt> {
    engine.apply(&edit.into())
}

#[test]
fn the_root_is_the_top_of_the_work_tree_and_paths_start_at_the_current_folder() {
    let scratch = Scratch::repository(&[("top", "1\n"), ("sub/inner", "1\n")]);
    let engine = Engine::open(scratch.root.join("sub")).unwrap();
    assert_eq!(apply(&engine, Edit::append("inner", "2")).unwrap().files[0].path, "sub/inner");
    assert_eq!(apply(&engine, Edit::append("../top", "2")).unwrap().files[0].path, "top");
    let narrowed = Config::new().root(".").open(scratch.root.join("sub")).unwrap();
    assert_eq!(
        apply(&narrowed, Edit::append("../top", "3")).unwrap_err().reason(),
        Reason::OutsideRoot
    );
    let from_outside = Config::new().root("sub").open(&scratch.root).unwrap();
    assert_eq!(
        apply(&from_outside, Edit::append("sub/inner", "3")).unwrap().files[0].path,
        "inner"
    );
    assert_eq!(
        apply(&from_outside, Edit::append("top", "3")).unwrap_err().reason(),
        Reason::OutsideRoot
    );
}

#[test]
fn absolute_paths_and_links_may_lead_into_the_root_only() {
    let scratch = Scratch::with(&[("f", "1\n"), ("../rootless", "1\n")]);
    scratch.put("../alias", &Node::Link("root".into()));
    scratch.put("absolute", &Node::Link(scratch.root.join("f")));
    let (engine, root) = (Engine::open(&scratch.root).unwrap(), scratch.root.display());
    for path in [format!("{root}/f"), format!("{root}/../alias/f"), "absolute".to_owned()] {
        assert_eq!(apply(&engine, Edit::append(path, "2")).unwrap().files[0].path, "f");
    }
    for path in [format!("{root}less"), format!("{root}/../rootless"), format!("{root}/../alias")] {
        assert_eq!(apply(&engine, Edit::delete(path)).unwrap_err().reason(), Reason::OutsideRoot);
    }
}

#[test]
fn a_git_folder_is_protected_under_any_name_and_from_inside() {
    let scratch = Scratch::new();
    scratch.git(&["init", "-q", "--separate-git-dir", "store"]);
    let error = apply(&Engine::open(&scratch.root).unwrap(), Edit::append("store/config", "x"))
        .unwrap_err();
    assert_eq!(error.reason(), Reason::Protected);

    let scratch = Scratch::repository(&[]);
    let inside = Engine::open(scratch.root.join(".git")).unwrap();
    assert_eq!(
        apply(&inside, Edit::append("config", "x")).unwrap_err().reason(),
        Reason::Protected
    );
    assert_eq!(
        Config::new().root(".git").open(&scratch.root).unwrap_err().reason(),
        Reason::Protected
    );
}

#[test]
fn ids_are_gits_own_in_both_object_formats() {
    for format in ["sha1", "sha256"] {
        let scratch = Scratch::with(&[("f", &"x\r\n".repeat(100_000))]);
        scratch.git(&["init", "-q", "--object-format", format]);
        let id = || {
            String::from_utf8(scratch.git(&["hash-object", "--no-filters", "f"]))
                .unwrap()
                .trim()
                .to_owned()
        };
        let before = id();
        let file = apply(&Engine::open(&scratch.root).unwrap(), Edit::append("f", "y"))
            .unwrap()
            .files
            .remove(0);
        assert_eq!([file.before, file.after].map(|id| id.unwrap().to_string()), [before, id()]);
    }
}

#[test]
fn attributes_set_a_new_files_line_ends_and_any_files_encoding() {
    let attributes = "*.bat eol=crlf\nraw.bat -text\n*.l1 working-tree-encoding=ISO-8859-1\n*.rc \
                      working-tree-encoding=UTF-16LE-BOM eol=crlf\n";
    let scratch = Scratch::repository(&[
        (".gitattributes", attributes),
        ("sub/.gitattributes", "*.bat eol=lf\n"),
        ("ascii.l1", "x\n"),
        ("utf8.l1", "ü x\n"),
        ("ascii.rc", "x\n"),
    ]);
    scratch.write("old.l1", b"\xb0\nx\n");
    let creations =
        ["a.bat", "raw.bat", "sub/b.bat", "new.l1", "new.rc"].map(|path| Edit::create(path, "é\n"));
    let edits = creations.into_iter().chain(
        ["old.l1", "ascii.l1", "utf8.l1", "ascii.rc"].map(|path| Edit::replace(path, "x", "é")),
    );
    let engine = Engine::open(&scratch.root).unwrap();
    engine.apply(&Request::new(edits)).unwrap();
    let expected: [(&str, &[u8]); 9] = [
        ("utf8.l1", "ü é\n".as_bytes()),
        ("ascii.rc", "é\n".as_bytes()),
        ("a.bat", "é\r\n".as_bytes()),
        ("raw.bat", "é\n".as_bytes()),
        ("sub/b.bat", "é\n".as_bytes()),
        ("new.l1", b"\xe9\n"),
        ("new.rc", &utf16("é\r\n", u16::to_le_bytes)),
        ("old.l1", b"\xb0\n\xe9\n"),
        ("ascii.l1", b"\xe9\n"),
    ];
    for (path, bytes) in expected {
        assert_eq!(engine.read(path).unwrap(), bytes, "{path}");
    }
}

#[test]
fn edits_work_in_linked_worktrees_and_in_repositories_that_gix_cannot_use() {
    let scratch = Scratch::repository(&[("d/f", "1\n"), (".gitattributes", "*.bat eol=crlf\n")]);
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-qm", "Start"]);
    scratch.git(&["worktree", "add", "-q", "linked"]);
    let index = fs::read(scratch.root.join(".git/worktrees/linked/index")).unwrap();
    let receipt =
        apply(&Engine::open(scratch.root.join("linked/d")).unwrap(), Edit::create("a.bat", "x\n"))
            .unwrap();
    assert_eq!(
        (receipt.files[0].path.as_str(), scratch.read("linked/d/a.bat").as_str()),
        ("d/a.bat", "x\r\n")
    );
    assert_eq!(fs::read(scratch.root.join(".git/worktrees/linked/index")).unwrap(), index);

    scratch.write(".git/config", "[broken");
    assert_eq!(
        apply(&Engine::open(scratch.root.join("d")).unwrap(), Edit::create("g", "é"))
            .unwrap()
            .files[0]
            .path,
        "d/g"
    );
}

#[test]
fn a_rewritten_file_keeps_its_owner_and_extended_attributes() {
    let scratch = Scratch::with(&[("f", "1\n")]);
    let path = scratch.root.join("f");
    // Both depend on the user and the file system; whatever could be set must survive.
    let _ = std::os::unix::fs::chown(&path, Some(1234), Some(5678));
    let _ = xattr::set(&path, "user.note", b"kept");
    scratch.put("f", &Node::File(0o2750, "1\n".into()));
    let facts = || {
        let metadata = fs::metadata(&path).unwrap();
        (metadata.uid(), metadata.gid(), metadata.mode(), xattr::get(&path, "user.note").ok())
    };
    let before = facts();
    apply(&Engine::open(&scratch.root).unwrap(), Edit::append("f", "2")).unwrap();
    assert_eq!((facts(), scratch.read("f").as_str()), (before, "1\n2\n"));
}

#[test]
fn editing_a_hard_link_splits_it_with_a_warning_and_moving_one_does_not() {
    let scratch = Scratch::with(&[("a", "1\n")]);
    fs::hard_link(scratch.root.join("a"), scratch.root.join("b")).unwrap();
    let engine = Engine::open(&scratch.root).unwrap();
    assert!(apply(&engine, Edit::rename("a", "d/c")).unwrap().warnings.is_empty());
    assert_eq!(fs::metadata(scratch.root.join("d/c")).unwrap().nlink(), 2);
    assert!(apply(&engine, Edit::append("b", "2")).unwrap().warnings[0].contains("hard-linked"));
    assert_eq!([scratch.read("b"), scratch.read("d/c")], ["1\n2\n", "1\n"]);
}

#[test]
fn a_fifo_is_refused_without_waiting_for_it() {
    let scratch = Scratch::new();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(scratch.root.join("pipe"))
            .status()
            .unwrap()
            .success()
    );
    let engine = Engine::open(&scratch.root).unwrap();
    for edit in [Edit::append("pipe", "x"), Edit::write("pipe", "x"), Edit::delete("pipe")] {
        assert_eq!(apply(&engine, edit).unwrap_err().reason(), Reason::Unsupported);
    }
    assert_eq!(engine.view("pipe", ..).unwrap_err().reason(), Reason::Unsupported);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let scratch = Scratch::new();
    fs::File::create(scratch.root.join("huge")).unwrap().set_len(1 << 40).unwrap();
    assert_eq!(
        apply(&Engine::open(&scratch.root).unwrap(), Edit::append("huge", "x"))
            .unwrap_err()
            .reason(),
        Reason::TooLarge
    );
}

#[test]
fn a_second_writer_in_the_work_tree_times_out_whatever_its_root() {
    let scratch = Scratch::repository(&[("sub/f", "1\n")]);
    let second = Config::new()
        .root(".")
        .lock_timeout(Duration::from_millis(20))
        .open(scratch.root.join("sub"))
        .unwrap();
    let first = Engine::open(&scratch.root).unwrap().with_progress(move |progress| {
        if progress.stage == Stage::Writing {
            let error = apply(&second, Edit::append("f", "lost")).unwrap_err();
            assert!(error.reason() == Reason::Locked && error.is_recoverable());
        }
    });
    apply(&first, Edit::append("sub/f", "2")).unwrap();
    assert_eq!(scratch.read("sub/f"), "1\n2\n");
}
