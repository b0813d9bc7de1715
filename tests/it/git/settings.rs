//! Settings and neighbours that git copes with.

use std::os::unix::fs::{MetadataExt, chown};
use std::sync::atomic::{AtomicBool, Ordering};

use super::repo::{Repo, reply_of};

fn twins(set_up: impl Fn(&Repo)) -> [Repo; 2] {
    [(); 2].map(|()| {
        let repo = Repo::init(&[]);
        set_up(&repo);
        repo
    })
}

fn assert_commits_alike([repo, twin]: &[Repo; 2]) {
    repo.done(&["commit", "-m", "Change f", "f"]);
    twin.git(&["commit", "-qm", "Change f", "f"]);
    assert_eq!(repo.git(&["rev-parse", "HEAD"]), twin.git(&["rev-parse", "HEAD"]));
}

#[test]
fn a_filter_that_is_not_required_may_be_missing_or_ignore_its_input() {
    for (key, program) in [
        ("clean", "missing"),
        ("process", "missing --x"),
        ("clean", "false"),
        ("clean", "echo same"),
    ] {
        let pair = twins(|repo| {
            repo.commit(&[(".gitattributes", "f filter=u text\n"), ("f", "1\n")]);
            repo.git(&["config", &format!("filter.u.{key}"), program]);
            repo.git(&["config", "filter.u.smudge", program]);
            repo.write("f", "line\r\n".repeat(50_000));
        });
        // Git itself gives up on a long-running filter that does not answer at all.
        if key == "process" {
            pair[1].git(&["config", "--unset", "filter.u.process"]);
        }
        assert_commits_alike(&pair);
        pair[0].done(&["checkout", "HEAD~", "--", "f"]);
        pair[1].git(&["checkout", "HEAD~", "--", "f"]);
        assert_eq!(pair[0].read("f"), pair[1].read("f"), "{program}");
    }
}

#[test]
fn attr_tree_takes_the_place_of_the_work_trees_attributes() {
    for tree in ["HEAD", "nowhere"] {
        let pair = twins(|repo| {
            repo.commit(&[(".gitattributes", "f text\n"), ("f", "1\n")]);
            repo.git(&["config", "attr.tree", tree]);
            repo.write(".gitattributes", "f -text\n");
            repo.write("f", "2\r\n");
        });
        assert_commits_alike(&pair);
    }
}

#[test]
fn a_shared_repositorys_new_files_and_folders_are_open_to_the_group() {
    let [repo, twin] = [(); 2].map(|()| Repo::init(&["--shared=group"]));
    [&repo, &twin].iter().for_each(|it| it.commit(&[("f", "1\n")]));
    repo.done(&["checkout", "-b", "team/x"]);
    twin.git(&["checkout", "-qb", "team/x"]);
    [&repo, &twin].iter().for_each(|it| it.write("f", "2\n"));
    let pair = [repo, twin];
    assert_commits_alike(&pair);
    let commit = pair[0].git(&["rev-parse", "HEAD"]);
    let (folder, object) = (
        format!("objects/{:.2}", commit),
        format!("objects/{:.2}/{}", commit, &commit.trim()[2..]),
    );
    for path in
        ["refs/heads/team", "logs/refs/heads/team", "refs/heads/team/x", "index", &folder, &object]
    {
        let [ours, theirs] =
            pair.each_ref().map(|it| it.root.join(".git").join(path).metadata().unwrap().mode());
        assert_eq!(ours, theirs, "{path}");
    }
}

#[test]
fn a_harmless_extension_is_taken_and_reftable_is_refused_with_the_way_out() {
    let repo = Repo::with_two_branches();
    repo.git(&["config", "core.repositoryFormatVersion", "1"]);
    let config = repo.read(".git/config");
    repo.write(".git/config", format!("{config}[extensions]\nsubmodulePathConfig = true\n"));
    repo.done(&["status"]);
    repo.write(".git/config", format!("{config}[extensions]\nrefStorage = reftable\n"));
    let error = repo.refused(&["status"], "unsupported");
    assert!(error["message"].as_str().unwrap().contains("git refs migrate --ref-format=files"));
    repo.write("plain", "a\n");
    for command in [&["replace", "plain", "a", "b"][..], &["search", "b"], &["list"], &["undo"]] {
        repo.done(command);
    }
}

#[test]
fn safe_directory_may_come_from_the_environment() {
    let repo = Repo::with_two_branches();
    let top = repo.root.to_str().unwrap();
    // Only root can give a folder away. For anyone else, every value must let it through.
    let is_foreign = chown(top, Some(1234), None).is_ok();
    let above = format!("{}/*", repo.root.parent().unwrap().display());
    for (value, is_safe) in
        [("*", true), (top, true), (&above, true), ("/elsewhere", false), ("", false)]
    {
        let mut command = repo.gixedit_command(&["status"]);
        command.env("GIT_CONFIG_COUNT", "1").env("GIT_CONFIG_KEY_0", "safe.directory");
        let status = reply_of(command.env("GIT_CONFIG_VALUE_0", value));
        assert_eq!(status.is_ok(), is_safe || !is_foreign, "{value}");
    }
}

#[test]
fn commits_land_beside_git_repack() {
    let (repo, is_done) = (Repo::init(&[]), AtomicBool::new(false));
    repo.commit(&[("f", "0")]);
    let results = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                repo.try_git(&["repack", "-adq"], b"");
            }
        });
        let results = Vec::from_iter((1..=60).map(|n| {
            repo.write("f", n.to_string());
            repo.gixedit(&["commit", "-m", "More", "f"]).err()
        }));
        is_done.store(true, Ordering::Relaxed);
        results
    });
    assert!(results.iter().flatten().all(|error| error["type"] == "TRANSIENT"), "{results:?}");
    let landed = results.iter().filter(|error| error.is_none()).count();
    assert_eq!(repo.git(&["rev-list", "--count", "HEAD"]).trim(), (landed + 1).to_string());
    repo.git(&["fsck", "--strict"]);
}
