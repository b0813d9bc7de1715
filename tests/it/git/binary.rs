//! Binary patches that git made.

use gixedit::{Engine, Reason, Request};

use super::repo::Repo;
use crate::support::Node;

fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes[1..]);
    bytes
}

/// A repository at its first commit, with the patch to its second.
fn with_patch(options: &[&str], command: &[&str]) -> (Repo, String) {
    let repo = Repo::init(options);
    for (seed, path) in (1..).zip(["delta", "literal", "gone", "moved", "to-text", "was-file"]) {
        repo.write(path, noise(seed, 100_000 / seed.pow(3) as usize));
    }
    repo.commit(&[("text", "1\n")]);
    let edited = |seed, len| [&noise(seed, len)[..900], b"new", &noise(seed, len)[910..]].concat();
    repo.git(&["rm", "-q", "gone", "moved", "was-file"]);
    repo.put("delta", &Node::File(0o755, edited(1, 100_000)));
    repo.write("literal", noise(7, 51));
    repo.write("arrived", edited(4, 1562));
    repo.put("was-file/new", &Node::File(0o755, noise(8, 53)));
    repo.commit(&[("text", "2\n"), ("to-text", "")]);
    repo.git(&["tag", "end"]);
    let patch = repo.git(command);
    repo.git(&["reset", "-q", "--hard", "HEAD~"]);
    assert!(
        patch.contains("\ndelta ") && patch.contains("\nliteral ") && patch.contains("rename to")
    );
    (repo, patch)
}

#[test]
fn every_kind_lands_as_git_made_it_and_is_undone() {
    let diff = ["diff", "--binary", "HEAD~"];
    for (options, command, wrap) in [
        (&[][..], &diff[..], (|patch| patch) as fn(String) -> String),
        (&["--object-format=sha256"], &diff, |patch| {
            format!("Here:\n\n````diff\n{}\n````\nDone.", patch.trim_end())
        }),
        (&[], &["format-patch", "-1", "--stdout"], |patch| patch.replace('\n', "\r\n")),
    ] {
        let (repo, patch) = with_patch(options, command);
        let (patch, before) = (wrap(patch), repo.snapshot());
        let canonical = repo.run(&["parse"], &patch).stdout;
        for reply in [patch.as_bytes(), &canonical] {
            let (status, receipt) = repo.json(&["apply"], reply);
            assert_eq!(status, 0, "{receipt}");
            repo.git(&["add", "-A"]);
            assert_eq!(repo.git(&["diff", "--cached", "--stat", "end"]), "");
            repo.done(&["undo"]);
            assert_eq!(repo.snapshot(), before);
        }
    }
}

#[test]
fn another_version_damage_and_a_huge_size_are_refused() {
    let (repo, _) = with_patch(&[], &["diff", "--binary", "HEAD~"]);
    let patch = repo.git(&["diff", "--binary", "HEAD", "end", "--", "literal"]);
    let reason = |patch: &str| {
        let engine = Engine::open(&repo.root).unwrap();
        Request::parse(patch)
            .and_then(|request| engine.prepare(&request))
            .err()
            .map(|it| it.reason())
    };
    assert_eq!(reason(&patch), None);
    assert_eq!(reason(&patch.replace("literal 51", "literal 99999999999")), Some(Reason::TooLarge));
    assert_eq!(reason(&patch.replace("literal 51", "literal 52")), Some(Reason::Malformed));
    let (start, end) = (patch.find("GIT binary").unwrap(), patch.find("\n\n").unwrap());
    (start..end).for_each(|cut| assert!(reason(&patch[..cut]).is_some(), "{}", &patch[..cut]));
    let id = patch.find("..").unwrap() + 2;
    let other_id = format!("{}{}{}", &patch[..id], "1".repeat(40), &patch[id + 40..]);
    assert_eq!(reason(&other_id), Some(Reason::Malformed));

    repo.write("literal", noise(9, 51));
    assert_eq!(reason(&patch), Some(Reason::Stale));
    repo.write("literal", noise(7, 51));
    assert_eq!(reason(&patch), Some(Reason::AlreadyApplied));
}
