//! Names that look like globs, and paths inside submodules, by git and by gixedit in twin repositories.

use super::repo::{Repo, reply_of};
use crate::support::feed;

const NAMES: [&str; 14] = [
    "app/[id]/p.tsx",
    "app/[id]/[tab].tsx",
    "app/[id]/t.tsx",
    "app/i/p.tsx",
    "app/i/t.tsx",
    "app/d",
    "app/[ID]/p.tsx",
    "app/D/p.tsx",
    "*",
    "a*.txt",
    "ab.txt",
    "a?.txt",
    "a\\b.txt",
    "[",
];

fn with_changed_files() -> Repo {
    let repo = Repo::init(&[]);
    repo.commit(&NAMES.map(|name| (name, "old\n")));
    NAMES.iter().for_each(|name| repo.write(name, "changed\n"));
    repo
}

#[test]
fn a_restore_takes_the_files_that_git_takes() {
    let from_top =
        ["app/[id]", "app/[id]/", "app/[id]/*", "app/[di]/p.tsx", ":(literal)a*.txt", ":!a*t", "."];
    let from_top = NAMES.iter().chain(&from_top).map(|spec| ("", *spec));
    let from_inside = [".", "p.tsx", "*.tsx", "[tab].tsx", "[pt].tsx", "../i/*", "..", ":/a*.txt"];
    let (repo, twin) = (with_changed_files(), with_changed_files());
    twin.git(&["checkout", "--", "a?.txt"]);
    // Newer versions of git go on matching a glob past the file that has its very name.
    let goes_on = twin.read("ab.txt") == "old\n";
    NAMES.iter().for_each(|name| twin.write(name, "changed\n"));
    for (folder, spec) in from_top.chain(from_inside.map(|spec| ("app/[id]", spec))) {
        for source in [&[][..], &["HEAD"]] {
            let args = [&["checkout"], source, &["--", spec]].concat();
            let reply = reply_of(repo.gixedit_command(&args).current_dir(repo.root.join(folder)));
            let by_git = feed(twin.git_command(&args).current_dir(twin.root.join(folder)), b"");
            assert_eq!(reply.is_ok(), by_git.status.success(), "{folder} {args:?}: {reply:?}");
            let named = spec.strip_prefix(":/").map_or(format!("{folder}/{spec}"), str::to_owned);
            match NAMES.iter().position(|name| *name == named.trim_start_matches('/')) {
                Some(at) if goes_on => {
                    for name in NAMES {
                        let expected =
                            if name > NAMES[at] { "changed\n".into() } else { twin.read(name) };
                        assert_eq!(repo.read(name), expected, "{name} after {args:?}");
                    }
                }
                _ => assert_eq!(repo.status(), twin.status(), "{folder} {args:?}"),
            }
            for name in NAMES {
                [&repo, &twin].iter().for_each(|repo| repo.write(name, "changed\n"));
            }
        }
    }
}

/// `lib` is a submodule, and `nested` a repository that git does not track.
fn with_inner_repositories() -> Repo {
    let repo = Repo::init(&[]);
    for folder in ["lib", "nested"] {
        ["f", "sub/g"].iter().for_each(|name| repo.write(&format!("{folder}/{name}"), "a\n"));
        for args in [&["init", "-q", "--template="][..], &["add", "."], &["commit", "-qm", "Start"]]
        {
            repo.git(&[&["-C", folder], args].concat());
        }
    }
    repo.write("top", "a\n");
    repo.git(&["add", "lib", "top"]);
    repo.git(&["commit", "-qm", "Start"]);
    ["top", "lib/f", "lib/new", "nested/f"].iter().for_each(|path| repo.write(path, "b\n"));
    repo
}

#[test]
fn a_path_inside_a_submodule_is_refused_as_git_refuses_it() {
    let repo = with_inner_repositories();
    for path in ["lib/f", "lib/new", "lib/sub", "lib/sub/g", "lib/gone", "lib/*", "nested/f"] {
        let args = ["commit", "-m", "Inside", "--", "top", path];
        assert!(!repo.try_git(&args, b"").status.success(), "{path}");
        repo.refused(&args, "unsupported");
        assert!(!repo.try_git(&["checkout", "--", path], b"").status.success(), "{path}");
        repo.refused(&["checkout", "--", path], "no_file");
    }
    for path in ["lib/sub/g", "nested/sub/g"] {
        repo.refused(&["replace", path, "a", "c", "--commit"], "unsupported");
        repo.refused(&["replace", path, "a", "c", "--commit", "--dry-run"], "unsupported");
    }
    for edit in [
        r#"{"op": "delete", "path": "lib/f"}"#,
        r#"{"op": "create", "path": "lib/x", "content": "x"}"#,
        r#"{"op": "move", "path": "top", "to": "lib/top"}"#,
    ] {
        repo.write("edit.json", edit);
        repo.refused(&["apply", "edit.json", "--commit"], "unsupported");
        repo.refused(&["apply", "edit.json", "--target", "branch:side"], "unsupported");
    }
}

#[test]
fn a_submodule_itself_is_committed_as_git_commits_it() {
    for spec in ["lib", "lib/", "l*", ":!nested"] {
        let (repo, twin) = (with_inner_repositories(), with_inner_repositories());
        for repo in [&repo, &twin] {
            repo.git(&["-C", "lib", "commit", "-qam", "Move on"]);
        }
        repo.done(&["commit", "-m", "Bump", "--", spec]);
        twin.git(&["commit", "-qm", "Bump", "--", spec]);
        assert_eq!(
            repo.git(&["ls-tree", "-r", "HEAD"]),
            twin.git(&["ls-tree", "-r", "HEAD"]),
            "{spec}"
        );
    }
}
