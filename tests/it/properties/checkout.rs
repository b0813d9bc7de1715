//! No checkout loses uncommitted content or changes anything when it refuses, and a damaged index
//! is never more than an error.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gixedit::{Checkout, Config, Engine};
use tempfile::TempDir;

use super::Choices;
use super::parsing::check_is_a_refusal;

const PATHS: [&str; 6] = ["a", "b", "a/a", "a/b", "a.b", "a/a/a"];
const CONFIG: &str = "[core]\nautocrlf = false\nexcludesFile = /dev/null\nattributesFile = /dev/null\n\
                      [user]\nname = Test\nemail = test@example.invalid\n[commit]\ngpgSign = false\n";

/// An engine on a repository with the branches `main` and `other`, made without git.
fn repository(choices: &mut Choices<'_>) -> (TempDir, Engine) {
    let folder = tempfile::tempdir().unwrap();
    let git = folder.path().join(".git");
    ["objects", "refs", "info"].iter().for_each(|name| fs::create_dir_all(git.join(name)).unwrap());
    let config = format!("{CONFIG}[index]\nversion = {}\n", choices.pick(&[2, 4]));
    fs::write(git.join("HEAD"), "ref: refs/heads/main\n").unwrap();
    fs::write(git.join("config"), config).unwrap();
    let engine = Config::new().state_in_memory().open(&folder).unwrap();
    for branch in ["main", "other"] {
        engine.checkout(&Checkout::new_branch(branch)).unwrap();
        fs::write(folder.path().join("branch"), branch).unwrap();
        (0..choices.below(5)).for_each(|_| change(folder.path(), choices, "committed"));
        engine.commit(branch, &["."]).unwrap();
    }
    fs::write(git.join("info/exclude"), choices.pick(&["", "", "b", "a/"])).unwrap();
    (folder, engine)
}

/// Writes or removes a file, and whatever is in its way.
fn change(top: &Path, choices: &mut Choices<'_>, label: &str) {
    let path = top.join(choices.pick(&PATHS));
    path.ancestors().take_while(|above| *above != top).for_each(|above| _ = fs::remove_file(above));
    let _ = fs::remove_dir_all(&path);
    if !choices.one_in(4) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{label} {}\n", choices.below(2))).unwrap();
    }
}

fn files(top: &Path) -> BTreeMap<&'static str, String> {
    PATHS
        .into_iter()
        .filter_map(|path| Some((path, fs::read_to_string(top.join(path)).ok()?)))
        .collect()
}

pub fn check_decisions(data: &[u8]) {
    let mut choices = Choices(data);
    let (folder, engine) = repository(&mut choices);
    for _ in 0..=choices.below(5) {
        (0..choices.below(3)).for_each(|_| change(folder.path(), &mut choices, "local"));
        let mut asked = Checkout::new(choices.pick(&["main", "other"]));
        asked.force = choices.one_in(4);
        asked.paths.extend(choices.one_in(3).then(|| choices.pick(&PATHS).to_owned()));
        let observe = || (files(folder.path()), engine.status().unwrap());
        let (before, result) = (observe(), engine.checkout(&asked));
        let (after, context) = (observe(), format!("{asked:?} {before:?} {result:?}"));
        let Ok(done) = result.inspect_err(|error| check_is_a_refusal(error, &context)) else {
            assert_eq!(after, before, "{context}");
            continue;
        };
        for (path, text) in before.0.iter().filter(|(_, text)| text.starts_with("local")) {
            let may_go = asked.force || !asked.paths.is_empty() || is_ignored(folder.path(), path);
            let is_saved = done.saved.iter().any(|saved| saved == path);
            assert!(after.0.get(path) == Some(text) || (may_go && is_saved), "{path}: {context}");
        }
        if asked.paths.is_empty() && (asked.force || before.1.is_clean) {
            assert!(
                after.1.files.iter().all(|file| file.index_status == '?'),
                "{after:?} {context}"
            );
        }
        if choices.one_in(2) {
            engine.undo(done.id.as_deref()).unwrap();
            assert_eq!(observe(), before, "{context}");
        }
    }
}

fn is_ignored(top: &Path, path: &str) -> bool {
    match &*fs::read_to_string(top.join(".git/info/exclude")).unwrap() {
        "b" => path.split('/').any(|name| name == "b"),
        "a/" => path.starts_with("a/"),
        _ => false,
    }
}

pub fn check_damaged_index(data: &[u8]) {
    let mut choices = Choices(data);
    let (folder, engine) = repository(&mut choices);
    let (path, before) = (folder.path().join(".git/index"), files(folder.path()));
    let mut index = fs::read(&path).unwrap();
    for _ in 0..=choices.below(4) {
        let at = (choices.below(256) * 256 + choices.below(256)) % index.len();
        if let Some(word) = choices.spelled() {
            index.splice(at..index.len().min(at + word.len()), word.bytes());
            continue;
        }
        match choices.below(8) {
            0 => index.truncate(at + 1),
            1 => index.insert(at, 0),
            2 => index[at] = b'/',
            _ => index[at] = choices.below(256) as u8,
        }
    }
    fs::write(&path, index).unwrap();
    let _ = engine.status();
    let mut asked = Checkout::new("main");
    asked.force = choices.one_in(2);
    match engine.checkout(&asked) {
        Ok(done) => _ = engine.status().and_then(|_| engine.undo(done.id.as_deref())),
        Err(error) => {
            check_is_a_refusal(&error, "a damaged index");
            assert_eq!(files(folder.path()), before);
        }
    }
}
