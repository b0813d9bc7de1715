//! A work tree that is shared: with git, editors, readers, other users and nested work trees.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use gixedit::{Config, Edit, Engine, LogFilter, Reason, Request, Reserve, Stage};

use super::apply;
use crate::support::{Scratch, files_below, git};

/// Applies `request`, and calls `meanwhile` once its files are staged and it holds the lock.
fn while_writing(
    engine: &Engine,
    request: impl Into<Request>,
    meanwhile: impl Fn() + Send + Sync + 'static,
) -> gixedit::Result<gixedit::Receipt> {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let watched = engine.with_progress(move |at| {
        if at.stage == Stage::Writing && at.done == at.total {
            counted.fetch_add(1, Ordering::Relaxed);
            meanwhile();
        }
    });
    let result = watched.apply(&request.into());
    assert_eq!(calls.load(Ordering::Relaxed), 1);
    result
}

fn as_agent(name: &str, folder: &Path) -> Engine {
    Config::new().agent(name).lock_timeout(Duration::from_millis(20)).open(folder).unwrap()
}

#[test]
fn git_sees_no_temporary_file_and_cleaning_harms_none() {
    let scratch = Scratch::repository(&[("f", "1\n"), ("d/g", "1\n")]);
    scratch.git(&["add", "."]);
    let root = scratch.root.clone();
    let edits = [Edit::append("f", "2"), Edit::delete("d/g"), Edit::create("d/new/h", "h\n")];
    while_writing(&Engine::open(&root).unwrap(), Request::new(edits), move || {
        assert_eq!(git(&root, &["clean", "-fdx"], b""), b"");
    })
    .unwrap();
    assert_eq!([scratch.read("f"), scratch.read("d/new/h")], ["1\n2\n", "h\n"]);
}

#[test]
fn a_new_file_inherits_from_its_own_folder_and_is_still_hidden_from_git() {
    let scratch = Scratch::repository(&[("shared/f", "")]);
    scratch.git(&["add", "."]);
    let folder = scratch.root.join("shared");
    // Both depend on the user and the file system; whatever could be set must be inherited.
    let _ = std::os::unix::fs::chown(&folder, None, Some(5678));
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o2775)).unwrap();
    let entries = [(0x01, 7, !0), (0x02, 6, 1234), (0x04, 5, !0), (0x10, 7, !0), (0x20, 0, !0)];
    let entries =
        entries.into_iter().flat_map(|(tag, bits, id): (u32, u32, u32)| [tag | bits << 16, id]);
    let acl: Vec<u8> = [2].into_iter().chain(entries).flat_map(u32::to_le_bytes).collect();
    let _ = xattr::set(&folder, "system.posix_acl_default", &acl);

    let root = scratch.root.clone();
    while_writing(
        &Engine::open(&root).unwrap(),
        Edit::create("shared/deep/new", "n\n"),
        move || {
            let is_hidden = git(&root, &["ls-files", "--others"], b"").is_empty();
            assert!(is_hidden || !cfg!(target_os = "linux"));
        },
    )
    .unwrap();
    fs::write(folder.join("deep/plain"), "n\n").unwrap();
    let facts = |name: &str| {
        let metadata = fs::metadata(folder.join(name)).unwrap();
        let acl = xattr::get(folder.join(name), "system.posix_acl_access").ok();
        (metadata.gid(), metadata.mode(), acl)
    };
    assert_eq!(facts("deep/new"), facts("deep/plain"));
}

#[test]
fn a_write_through_a_handle_from_before_the_edit_is_kept_and_reported() {
    let scratch = Scratch::with(&[("f", "1\n"), ("g", "1\n")]);
    let engine = Config::new().history_bytes(200_000).open(&scratch.root).unwrap();
    let mut handle = fs::File::options().append(true).open(scratch.root.join("f")).unwrap();
    apply(&engine, Edit::append("f", "2")).unwrap();
    handle.write_all(b"late\n").unwrap();

    let later = (0..40).flat_map(|_| apply(&engine, Edit::append("g", "x")).unwrap().warnings);
    let [warning] = &later.collect::<Vec<_>>()[..] else { panic!("one warning is due") };
    let saved = warning.rsplit_once(" at ").unwrap().1;
    assert_eq!(fs::read_to_string(saved).unwrap(), "1\nlate\n");
    let state = files_below(&scratch.root.join(".gixedit"));
    assert!(state.iter().filter(|path| path.to_str().unwrap().contains("staged-")).count() < 10);
}

/// A repository with another at `sub`, and the same without git.
fn nested_trees() -> [Scratch; 2] {
    let files = [("sub/f", "1\n"), ("sub/g", "1\n"), ("other/f", "1\n")];
    let (repository, plain) = (Scratch::repository(&files), Scratch::with(&files));
    for folder in ["sub", "other"] {
        repository.git(&["init", "-q", folder]);
        fs::create_dir(plain.root.join(folder).join(".gixedit")).unwrap();
    }
    [repository, plain]
}

#[test]
fn writers_of_nested_work_trees_exclude_each_other_but_not_their_siblings() {
    for scratch in nested_trees() {
        let [outer, inner, sibling] =
            ["", "sub", "other"].map(|it| as_agent("a", &scratch.root.join(it)));
        let is_locked = |engine: &Engine, path| {
            apply(engine, Edit::append(path, "x"))
                .is_err_and(|error| error.reason() == Reason::Locked)
        };
        let second = inner.clone();
        while_writing(&outer, Edit::append("sub/f", "2"), move || assert!(is_locked(&second, "f")))
            .unwrap();
        while_writing(&inner, Edit::append("f", "3"), move || {
            assert!(is_locked(&outer, "sub/f"));
            apply(&sibling, Edit::append("f", "2")).unwrap();
        })
        .unwrap();
        assert_eq!(scratch.read("sub/f"), "1\n2\n3\n");
    }
}

#[test]
fn reservations_hold_across_nested_work_trees_in_both_directions() {
    for scratch in nested_trees() {
        let (ada, bob) =
            (as_agent("ada", &scratch.root.join("sub")), as_agent("bob", &scratch.root));
        ada.reserve(&Reserve::new(["f"])).unwrap();
        bob.reserve(&Reserve::new(["**/g"])).unwrap();
        for (engine, path) in [(&bob, "sub/f"), (&ada, "g")] {
            let error = apply(engine, Edit::append(path, "x")).unwrap_err();
            assert_eq!(
                (error.reason(), error.data("path")),
                (Reason::Reserved, Some(path.to_owned()))
            );
        }
        for (engine, pattern) in [(&bob, "sub"), (&bob, "**/f"), (&ada, "*")] {
            let wanted = Reserve::new([pattern]);
            assert_eq!(engine.conflicts(&wanted).unwrap().len(), 1, "{pattern}");
            assert_eq!(engine.reserve(&wanted).unwrap_err().reason(), Reason::Reserved);
        }
        apply(&bob, Edit::append("other/f", "x")).unwrap();
        apply(&as_agent("ada", &scratch.root), Edit::append("sub/f", "x")).unwrap();
    }
}

#[test]
fn reads_do_not_wait_for_a_live_writer_and_a_viewed_version_is_still_kept() {
    let scratch = Scratch::repository(&[("f", "1\n"), ("g", "a\nb\nc\n")]);
    // Waiting for the lock would outlast the test.
    let reader = Config::new().lock_timeout(Duration::MAX).open(&scratch.root).unwrap();
    let engine = reader.clone();
    while_writing(&engine, Edit::append("f", "2"), move || {
        assert!(reader.view("g", ..).unwrap().warnings[0].contains("being written"));
        assert_eq!(reader.status().unwrap().files.len(), 2);
        assert_eq!(reader.log(&LogFilter::default()).unwrap(), []);
    })
    .unwrap();
    let viewed = String::from_utf8(scratch.git(&["hash-object", "g"])).unwrap();
    scratch.write("g", "top\na\nb\nc\n");
    let mut request = Request::from(Edit::lines("g", 3, 3, "C"));
    request.base.insert("g".into(), viewed[..8].to_owned());
    engine.apply(&request).unwrap();
    assert_eq!(scratch.read("g"), "top\na\nb\nC\n");
}

#[test]
fn only_a_write_makes_a_plain_folder_the_top_for_those_below() {
    let scratch = Scratch::with(&[("notes", "1\n"), ("project/f", "1\n")]);
    let from_below =
        || apply(&Engine::open(scratch.root.join("project"))?, Edit::append("../notes", "2"));
    let dry_run = || {
        Engine::open(scratch.root.join("project"))?.prepare(&Edit::append("../notes", "2").into())
    };
    // With no room for history, the view also sweeps.
    let engine = Config::new().history_bytes(1).open(&scratch.root).unwrap();
    engine.view("notes", ..).unwrap();
    assert_eq!(dry_run().unwrap_err().reason(), Reason::OutsideRoot);
    Engine::open(scratch.root.join("project")).unwrap().view("f", ..).unwrap();
    apply(&engine, Edit::append("notes", "x")).unwrap();
    from_below().unwrap();
}

#[test]
fn the_state_belongs_to_the_owner_of_the_work_tree() {
    let scratch = Scratch::with(&[("f", "1\n")]);
    // Only root can give the tree away. For anyone else, both owners are that user.
    let _ = std::os::unix::fs::chown(&scratch.root, Some(1234), Some(5678));
    let _ = std::os::unix::fs::chown(scratch.root.join("f"), Some(1234), Some(5678));
    let engine = Engine::open(&scratch.root).unwrap();
    engine.view("f", ..).unwrap();
    engine.reserve(&Reserve::new(["g"])).unwrap();
    apply(&engine, Edit::delete("f")).unwrap();
    let owner = |path: &Path| fs::metadata(path).map(|it| (it.uid(), it.gid())).unwrap();
    let state = scratch.root.join(".gixedit");
    for path in files_below(&state).iter().chain([&state]) {
        assert_eq!(owner(path), owner(&scratch.root), "{path:?}");
    }
}
