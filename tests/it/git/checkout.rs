//! Checkout in the kinds of repository that the random ones do not cover, and its replies.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use gixedit::{Checkout, Config, Engine, Reason};
use serde_json::json;

use super::repo::{Repo, porcelain, reply_of};
use crate::support::{Node, Scratch, utf16};

#[test]
fn the_reply_says_what_git_would() {
    let repo = Repo::with_two_branches();
    let reply = repo.done(&["checkout", "other"]);
    let message =
        "Successfully checked out branch/ref 'other'.\nOutput:\nSwitched to branch 'other'";
    assert_eq!((&reply["message"], &reply["branch"]), (&json!(message), &json!("other")));
    let files =
        json!([{"path": "d/new", "change": "created"}, {"path": "f", "change": "modified"}]);
    assert_eq!(reply["files"], files);
    let last_line = |args: &[&str]| {
        repo.done(args)["message"].as_str().unwrap().lines().last().unwrap().to_owned()
    };
    assert_eq!(last_line(&["checkout", "other"]), "Already on 'other'");
    assert_eq!(last_line(&["checkout", "-b", "topic"]), "Switched to a new branch 'topic'");
    let detached = format!("HEAD is now at {}", repo.git(&["log", "-1", "--format=%h %s", "main"]));
    assert_eq!(last_line(&["checkout", "--detach", "main"]), detached);
    assert_eq!(last_line(&["checkout", "-"]), "Switched to branch 'topic'");
    let log = repo.done(&["log", "--path", "f", "-n", "1"]);
    assert_eq!(log["operations"][0]["kind"], "checkout");
}

#[test]
fn refusals_name_the_ref_and_the_way_out() {
    let repo = Repo::with_two_branches();
    repo.write("f", "mine\n");
    repo.write("d/new", "untracked\n");
    let error = repo.refused(&["checkout", "other"], "local_changes");
    assert!(
        error["message"].as_str().unwrap().starts_with("failed to checkout branch/ref 'other': ")
    );
    assert_eq!(error["data"]["paths"], json!(["d/new", "f"]));
    assert_eq!(repo.refused(&["checkout", "othre"], "no_ref")["data"]["similar"], json!(["other"]));
    repo.refused(&["checkout", ""], "malformed");
    repo.refused(&["checkout", "-b", "a..b"], "malformed");
    repo.refused(&["checkout", "-b", "other/sub"], "exists");
    repo.refused(&["checkout", "main:f"], "no_ref");
    repo.refused(&["checkout", "--", "missing"], "no_file");
    repo.refused(&["checkout", "--", "../f"], "outside_root");
    repo.refused(&["--deny", "f", "checkout", "-f", "other"], "protected");
    repo.refused(&["--root", "d", "checkout", "-f", "other"], "outside_root");
    repo.refused(&["--root", "d", "checkout", "--", ":/f"], "outside_root");
    repo.done(&["--agent", "one", "reserve", "f"]);
    repo.refused(&["--agent", "two", "checkout", "-f", "other"], "reserved");
    assert_eq!(Scratch::new().json(&["status"], "").1["data"]["reason"], "no_repository");
}

#[test]
fn pathspecs_start_at_the_current_folder() {
    let repo = Repo::init(&[]);
    let paths = ["a.rs", "d/a.rs", "d/b.rs", "d/e/c.txt"];
    repo.commit(&paths.map(|path| (path, "old\n")));
    for (specs, restored) in [
        (&["."][..], &paths[1..]),
        (&[".."], &paths[..]),
        (&["*.rs", ":!b.rs"], &paths[1..2]),
        (&[":!*.rs"], &paths[3..]),
        (&[":/a.rs"], &paths[..1]),
        (&["e/"], &paths[3..]),
    ] {
        paths.iter().for_each(|path| repo.write(path, "new\n"));
        assert_eq!(
            repo.done(&[&["-C", "d", "checkout", "--"], specs].concat())["saved"],
            json!(restored)
        );
    }
}

#[test]
fn a_remote_branch_is_tracked_if_only_one_remote_has_it() {
    let (repo, origin) = (Repo::init(&[]), Repo::with_two_branches());
    for remote in ["one", "two"] {
        repo.git(&["remote", "add", "-f", remote, origin.root.to_str().unwrap()]);
    }
    repo.refused(&["checkout", "other"], "ambiguous");
    repo.git(&["config", "checkout.defaultRemote", "two"]);
    repo.done(&["checkout", "other"]);
    assert_eq!(repo.git(&["rev-parse", "--abbrev-ref", "@{u}"]), "two/other");
    repo.commit(&[("f", "ahead\n")]);
    let status = repo.done(&["status"]);
    assert_eq!(
        [&status["upstream"], &status["ahead"], &status["behind"]],
        [&json!("two/other"), &json!(1), &json!(0)]
    );
    let message = repo.done(&["checkout", "other"])["message"].take();
    assert!(
        message.as_str().unwrap().ends_with("Your branch is ahead of 'two/other' by 1 commit.")
    );
}

#[test]
fn a_linked_worktree_has_its_own_head_and_keeps_its_branch() {
    let repo = Repo::with_two_branches();
    repo.git(&["worktree", "add", "-q", "-b", "side", "../linked"]);
    let in_linked = |args: &[&str]| repo.git(&[&["-C", "../linked"], args].concat());
    repo.refused(&["-C", "../linked", "checkout", "main"], "branch_in_use");
    repo.refused(&["checkout", "-f", "side"], "branch_in_use");
    repo.done(&["-C", "../linked", "checkout", "other"]);
    assert_eq!([repo.read("f"), repo.read("../linked/f")], ["main\n", "other\n"]);
    assert_eq!(in_linked(&["status", "--porcelain", "-b"]), "## other");
    assert_eq!(in_linked(&["reflog", "-1", "--format=%gs"]), "checkout: moving from side to other");
    repo.done(&["-C", "../linked", "undo"]);
    assert_eq!(in_linked(&["status", "--porcelain", "-b"]), "## side");
}

#[test]
fn shallow_and_borrowing_clones_work_and_a_partial_one_refuses() {
    let origin = Repo::with_two_branches();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let (path, url) = (origin.root.to_str().unwrap(), format!("file://{}", origin.root.display()));
    for options in [
        &["--depth=1", "--no-single-branch", &url][..],
        &["--shared", path],
        &["--filter=blob:none", &url],
    ] {
        let repo = Repo(Scratch::new());
        repo.git(&[&["clone", "-q"], options, &["."]].concat());
        if options[0].starts_with("--filter") {
            repo.refused(&["checkout", "--dry-run", "other"], "unsupported");
            repo.refused(&["checkout", "other"], "unsupported");
        } else {
            repo.done(&["checkout", "other"]);
            assert_eq!((repo.read("f"), repo.status()), ("other\n".into(), String::new()));
        }
    }
}

#[test]
fn what_gix_cannot_write_is_unsupported_and_edits_still_work() {
    let (reftable, unknown) = (Repo::init(&["--ref-format=reftable"]), Repo::with_two_branches());
    reftable.commit(&[("f", "main\n")]);
    unknown.git(&["config", "core.repositoryFormatVersion", "1"]);
    unknown.git(&["config", "extensions.future", "true"]);
    for repo in [reftable, unknown] {
        repo.write("f", "main, changed\n");
        repo.refused(&["checkout", "-b", "new"], "unsupported");
        repo.refused(&["branch", "new"], "unsupported");
        repo.refused(&["commit", "-m", "Change", "f"], "unsupported");
        repo.done(&["replace", "f", "main", "edited"]);
    }
}

#[test]
fn files_are_converted_by_the_attributes_of_the_new_tree() {
    let repo = Repo::with_two_branches();
    let rot13 = "/usr/bin/tr a-z n-za-m";
    ["filter.rot.clean", "filter.rot.smudge"]
        .iter()
        .for_each(|key| _ = repo.git(&["config", key, rot13]));
    repo.git(&["checkout", "-qb", "converted"]);
    repo.write("wide", utf16("é\n", u16::to_le_bytes));
    let attributes =
        "f eol=crlf\nsecret filter=rot\nwide working-tree-encoding=UTF-16LE-BOM\nid ident\n";
    repo.commit(&[
        (".gitattributes", attributes),
        ("f", "crlf\r\n"),
        ("secret", "abc\n"),
        ("id", "$Id$\n"),
    ]);
    repo.git(&["checkout", "-q", "main"]);
    repo.git(&["checkout", "-q", "converted"]);
    let by_git = repo.snapshot();
    repo.done(&["checkout", "main"]);
    assert_eq!(repo.read("f"), "main\n");
    let without_programs = Config::new().allow_programs(false).open(&repo.root).unwrap();
    assert_eq!(
        without_programs.checkout(&Checkout::new("converted")).unwrap_err().reason(),
        Reason::Denied
    );
    repo.done(&["checkout", "converted"]);
    assert_eq!((repo.snapshot(), repo.status()), (by_git, String::new()));
    assert_eq!(repo.git(&["show", "HEAD:secret"]), "nop");

    repo.done(&["checkout", "main"]);
    repo.git(&["config", "filter.rot.smudge", "/bin/false"]);
    repo.git(&["config", "filter.rot.required", "true"]);
    repo.refused(&["checkout", "converted"], "unsupported");
}

#[test]
fn an_unfinished_merge_stops_a_switch_and_a_forced_one_can_be_undone() {
    let repo = Repo::with_two_branches();
    repo.commit(&[("f", "clashing\n")]);
    assert!(!repo.try_git(&["merge", "other"], b"").status.success());
    let merging = repo.observe().without_reflogs();
    assert_eq!(
        repo.refused(&["checkout", "other"], "local_changes")["data"]["paths"],
        json!(["f"])
    );
    repo.refused(&["commit", "-m", "Part", "f"], "local_changes");
    repo.done(&["checkout", "--force", "other"]);
    assert!(!repo.root.join(".git/MERGE_HEAD").exists());
    repo.done(&["undo"]);
    repo.observe().without_reflogs().assert_is(&merging);
}

#[test]
fn what_a_forced_checkout_destroys_comes_back_even_after_gc() {
    let repo = Repo::with_two_branches();
    repo.write("f", "only staged\n");
    repo.git(&["add", "f"]);
    repo.put("f", &Node::File(0o600, b"only on disk\n".to_vec()));
    repo.write("d/new/inner", "untracked\n");
    let before = repo.observe().without_reflogs();
    assert_eq!(repo.done(&["checkout", "-f", "other"])["saved"], json!(["d/new/inner", "f"]));
    repo.git(&["prune", "--expire=now"]);
    let planned = repo.done(&["undo", "--dry-run"]);
    assert_eq!((planned["files"].as_array().unwrap().len(), repo.read("f")), (3, "other\n".into()));
    repo.done(&["undo"]);
    repo.observe().without_reflogs().assert_is(&before);
    assert_eq!(repo.git(&["show", ":f"]), "only staged");

    repo.done(&["checkout", "-f", "other"]);
    repo.done(&["log", "--purge", "--path", "d"]);
    repo.refused(&["undo"], "expired");
}

#[test]
fn an_undo_never_harms_later_work() {
    let later_work: [fn(&Repo); 5] = [
        |repo| repo.write("f", "later\n"),
        |repo| repo.write("d/new", "later\n"),
        |repo| _ = repo.git(&["rm", "-q", "--cached", "f"]),
        |repo| repo.commit(&[("same", "later\n")]),
        |repo| _ = repo.git(&["branch", "-f", "main", "other"]),
    ];
    for work in later_work {
        let repo = Repo::with_two_branches();
        repo.done(&["checkout", "other"]);
        work(&repo);
        repo.refused(&["undo"], "undo_conflict");
    }
    let repo = Repo::with_two_branches();
    let engine = Engine::open(&repo.root).unwrap();
    engine.checkout(&Checkout::new("other")).unwrap();
    repo.write("same", "later\n");
    repo.write("d/mine", "later\n");
    engine.apply_plan(&engine.prepare_undo(None).unwrap()).unwrap();
    assert_eq!(repo.git(&["status", "--porcelain", "-b", "-uall"]), "## main\n M same\n?? d/mine");
}

#[test]
fn hooks_are_not_run_and_the_reply_says_so() {
    let repo = Repo::with_two_branches();
    let hook = |name: &str| {
        repo.put(&format!(".git/hooks/{name}"), &Node::File(0o755, b"#!/bin/sh\n: >ran\n".to_vec()))
    };
    assert_eq!(repo.done(&["checkout", "other"])["warnings"], json!([]));
    ["post-checkout", "pre-commit"].into_iter().for_each(hook);
    assert!(
        repo.done(&["checkout", "main"])["warnings"][0].as_str().unwrap().contains("post-checkout")
    );
    assert!(
        repo.done(&["replace", "f", "main", "x", "--commit"])["warnings"][0]
            .as_str()
            .unwrap()
            .contains("pre-commit")
    );
    fs::set_permissions(
        repo.root.join(".git/hooks/post-checkout"),
        fs::Permissions::from_mode(0o644),
    )
    .unwrap();
    assert_eq!(repo.done(&["checkout", "other"])["warnings"], json!([]));
    assert!(!repo.root.join("ran").exists());
}

#[test]
fn no_command_starts_git() {
    let repo = Repo::with_two_branches();
    let started = repo.root.join("../started");
    repo.put(
        "../bin/git",
        &Node::File(0o755, format!("#!/bin/sh\n: >{}\n", started.display()).into()),
    );
    for args in [
        &["checkout", "other"][..],
        &["status"],
        &["branch", "new"],
        &["replace", "f", "other", "x", "--commit"],
        &["undo"],
    ] {
        let mut command = repo.gixedit_command(args);
        reply_of(command.env("PATH", repo.root.join("../bin")).env_remove("GIT_CONFIG_NOSYSTEM"))
            .unwrap();
    }
    assert!(!started.exists());
}

#[test]
fn a_long_switch_reports_progress_and_can_be_cancelled() {
    let repo = Repo::with_two_branches();
    repo.git(&["checkout", "-q", "other"]);
    (0..300).for_each(|n| repo.write(&format!("many/{}/{n}", n % 7), n.to_string()));
    repo.commit(&[]);
    repo.git(&["checkout", "-q", "main"]);
    let (engine, cancel, before) =
        (Engine::open(&repo.root).unwrap(), gixedit::Cancel::new(), repo.observe());
    let stopping = engine
        .with_cancel(&cancel)
        .with_progress(move |at| _ = (at.done == 200).then(|| cancel.cancel()));
    assert_eq!(stopping.checkout(&Checkout::new("other")).unwrap_err().reason(), Reason::Cancelled);
    repo.observe().assert_is(&before);
    assert_eq!(engine.checkout(&Checkout::new("other")).unwrap().files.len(), 302);
    assert_eq!(repo.git(&["diff-files", "--name-only"]) + &repo.status(), "");
    engine.undo(None).unwrap();
    repo.observe().without_reflogs().assert_is(&before.without_reflogs());
}

#[test]
fn status_looks_into_submodules_and_a_switch_leaves_them_alone() {
    let (repo, inner) = (Repo::with_two_branches(), Repo::with_two_branches());
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        inner.root.to_str().unwrap(),
        "sub",
    ]);
    repo.commit(&[]);
    repo.git(&["init", "-q", "nested/inner"]);
    let steps: [&dyn Fn(); 5] = [
        &|| {},
        &|| repo.write("sub/untracked", ""),
        &|| _ = repo.git(&["config", "submodule.sub.ignore", "untracked"]),
        &|| _ = repo.git(&["-C", "sub", "checkout", "-q", "other"]),
        &|| _ = repo.done(&["checkout", "other"]),
    ];
    for step in steps {
        step();
        assert_eq!(porcelain(&repo.done(&["status"])), repo.observe().status);
    }
    assert_eq!(repo.read("sub/f"), "other\n");
}
