//! Hooks on request, with git as the oracle.

use std::process::Command;

use super::repo::{Repo, reply_of};
use crate::support::Node;

const EVENTS: [&str; 5] =
    ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-checkout"];

fn hook(repo: &Repo, path: &str, script: &str) {
    repo.put(path, &Node::File(0o755, script.into()));
}

fn changed() -> Repo {
    let repo = Repo::init(&[]);
    repo.commit(&[("a", "1\n"), ("b", "1\n"), (".gitignore", "log\nhooks\n")]);
    repo.write("b", "staged\n");
    repo.git(&["add", "b"]);
    repo.write("a", "2\n");
    repo
}

#[test]
fn each_hook_sees_and_does_what_it_does_under_git() {
    let script = r#"
        echo "$(basename $0) in $(basename $PWD): ${1##*/} $2 $3 $GIT_AUTHOR_DATE" >>log
        git diff --cached --name-status >>log
        case $0 in
          *pre-commit) echo formatted >>a && git add a ;;
          *prepare-commit-msg) printf '\n\nPrepared  \n' >>$1 ;;
          *commit-msg) cat $1 >>log && echo 'Checked: yes' >>$1 ;;
        esac
    "#;
    let [repo, twin] = [(); 2].map(|()| changed());
    for side in [&repo, &twin] {
        side.git(&["config", "core.hooksPath", "hooks"]);
        let is_after = |event: &str| event.starts_with("post");
        let script =
            |event| if is_after(event) { script.replace("git diff", ": ") } else { script.into() };
        EVENTS.iter().for_each(|event| hook(side, &format!("hooks/{event}"), &script(event)));
    }
    for command in [
        &["commit", "-m", "Raise a", "a"][..],
        &["checkout", "-b", "new"],
        &["checkout", "--", "b"],
    ] {
        let done = repo.done(&[&["--hooks"], command].concat());
        assert_eq!(done["warnings"].to_string(), "[]");
        twin.git(command);
    }
    let without_date = |log: String| log.replace("1700000000 +0100", "").replace('@', "");
    assert_eq!(without_date(repo.read("log")), without_date(twin.read("log")));
    assert_eq!(repo.git(&["rev-parse", "HEAD"]), twin.git(&["rev-parse", "HEAD"]));
    assert_eq!(repo.status(), "M  b");
}

#[test]
fn a_failing_hook_changes_nothing_and_its_output_is_in_the_error() {
    for event in &EVENTS[..3] {
        let repo = changed();
        hook(&repo, &format!(".git/hooks/{event}"), "#!/bin/sh\necho out; echo err >&2; exit 3\n");
        let before = repo.observe();
        let edit = ["replace", "a", "2", "3", "--commit", "--hooks"];
        for command in [&["commit", "--hooks", "-m", "Raise a", "a"][..], &edit] {
            assert_eq!(repo.refused(command, "hook")["data"]["output"], "out\nerr\n");
            repo.observe().assert_is(&before);
        }
        let skipped = repo.done(&["commit", "-m", "Raise a", "a"]);
        assert!(skipped["warnings"][0].as_str().unwrap().contains(event));
    }
}

#[test]
fn a_hook_finds_an_edit_in_the_file_and_may_call_gixedit() {
    let repo = changed();
    let gixedit = env!("CARGO_BIN_EXE_gixedit");
    hook(&repo, ".git/hooks/pre-commit", &format!("'{gixedit}' replace a 3 three && git add a\n"));
    hook(&repo, ".git/hooks/post-commit", "echo too late; exit 1\n");
    let receipt = repo.done(&["replace", "a", "2", "3", "--commit", "--hooks"]);
    assert_eq!(receipt["commit"], repo.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!(receipt["warnings"][0], "the post-commit hook failed:\ntoo late");
    assert_eq!(repo.git(&["show", "HEAD:a"]).trim(), "three");
}

#[test]
fn a_hook_that_moves_head_stops_the_commit() {
    let repo = changed();
    hook(
        &repo,
        ".git/hooks/commit-msg",
        "unset GIT_INDEX_FILE; git -c core.hooksPath=none commit -qm Other\n",
    );
    let error = repo.gixedit(&["commit", "--hooks", "-m", "Raise a", "a"]).unwrap_err();
    assert_eq!(error["data"]["reason"], "locked");
    assert_eq!(repo.status(), " M a");
}

#[test]
fn hooks_from_the_config_run_first_and_in_order() {
    let [repo, twin] = [(); 2].map(|()| changed());
    let section = |name: &str, more: &str| {
        format!(
            "[hook \"{name}\"]\ncommand = \"echo {name} >>log; :\"\nevent = commit-msg\n{more}\n"
        )
    };
    let config = [("late", ""), ("off", "enabled = false"), ("reset", "event ="), ("early", "")];
    let config = config.map(|(name, more)| section(name, more)).concat() + &section("late", "");
    for side in [&repo, &twin] {
        side.write(".git/config", side.read(".git/config") + &config);
        hook(side, ".git/hooks/commit-msg", "#!/bin/sh\necho file >>log\n");
    }
    repo.done(&["commit", "--hooks", "-m", "Raise a", "a"]);
    assert_eq!(repo.read("log"), "early\nlate\nfile\n");
    // Git runs them from version 2.54 on.
    twin.git(&["commit", "-qm", "Raise a", "a"]);
    assert!([repo.read("log"), "file\n".into()].contains(&twin.read("log")));

    std::fs::remove_file(repo.root.join(".git/hooks/commit-msg")).unwrap();
    let skipped = repo.done(&["commit", "-m", "Change b", "b"]);
    assert!(skipped["warnings"][0].as_str().unwrap().contains("commit-msg"));
}

#[test]
#[ignore = "needs the pre-commit package: see docs/testing.md"]
fn the_pre_commit_package_checks_only_what_is_committed() {
    let python = std::env::var_os("GIXEDIT_MCP_PYTHON").expect("see docs/testing.md");
    let repo = changed();
    let check = "{id: todo, name: No TODO, language: pygrep, entry: TODO, exclude: yaml}";
    repo.write(".pre-commit-config.yaml", format!("repos: [{{repo: local, hooks: [{check}]}}]\n"));
    repo.git(&["add", ".pre-commit-config.yaml"]);
    repo.git(&["commit", "-qm", "Check", ".pre-commit-config.yaml"]);
    let home = repo.root.join(".git/pre-commit-home");
    let mut install = Command::new(python);
    install.args(["-m", "pre_commit", "install"]).env("PRE_COMMIT_HOME", &home);
    install.env("GIT_CONFIG_GLOBAL", "/dev/null");
    assert!(install.current_dir(&repo.root).output().unwrap().status.success());
    let commit = |path| {
        let mut command = repo.gixedit_command(&["commit", "--hooks", "-m", "Change", path]);
        reply_of(command.env("PRE_COMMIT_HOME", &home))
    };
    repo.write("b", "TODO\n");
    let error = commit("b").unwrap_err();
    assert!(error["data"]["output"].as_str().unwrap().contains("b:1:TODO"), "{error}");
    commit("a").unwrap();
    assert_eq!((repo.read("b"), repo.status()), ("TODO\n".into(), "MM b".into()));
}
