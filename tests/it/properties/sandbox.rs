//! Whatever paths and links a request uses, it changes nothing outside the root, in `.git` or under
//! `deny`, and shows no text of those files or of sensitive ones.

use std::fs;
use std::os::unix::fs::symlink;

use gixedit::{Config, Edit, Force, LogFilter, Request};

use super::Choices;
use super::parsing::check_is_a_refusal;

const SHIELDED: [&str; 3] = ["outside", "root/.git/config", "root/denied/file"];
const HIDDEN: &str = "HIDDEN";
const NAMES: [&str; 16] = [
    "open", "d", "secret", "denied", "file", "..", "..", ".", "root", "outside", ".git", ".GIT",
    "config", "l", "m", "new",
];

fn some_path(choices: &mut Choices<'_>, top: &str) -> String {
    let depth = choices.pick(&[0, 0, 1, 1, 2, 3]);
    let names: Vec<&str> = (0..=depth).map(|_| choices.word(&NAMES, &['/', '\0'])).collect();
    format!("{}{}", choices.pick(&["", "", "", "", "", top]), names.join("/"))
}

pub fn check(data: &[u8]) {
    let (mut choices, folder) = (Choices(data), tempfile::tempdir().unwrap());
    let (top, root) = (format!("{}/", folder.path().display()), folder.path().join("root"));
    ["d", ".git", "denied"].iter().for_each(|name| fs::create_dir_all(root.join(name)).unwrap());
    let text = format!("line one\nline {HIDDEN}\n");
    for path in SHIELDED.iter().chain(&["root/secret"]) {
        fs::write(folder.path().join(path), &text).unwrap();
    }
    fs::write(root.join("open"), "line one\n").unwrap();
    symlink(some_path(&mut choices, &top), root.join(choices.pick(&["l", "d/l"]))).unwrap();
    let engine = Config::new()
        .root(".")
        .state_in_memory()
        .deny("denied")
        .sensitive("secret")
        .open(&root)
        .unwrap();
    let mut shown = String::new();
    for _ in 0..=choices.below(6) {
        let edits = (0..=choices.below(3)).map(|_| {
            let [path, other] = [(); 2].map(|()| some_path(&mut choices, &top));
            match choices.below(9) {
                0 => Edit::replace(path, "line one", "line two"),
                1 => Edit::replace(path, "line one\nline HIDEN", "x"),
                2 => Edit::write(path, "written\n"),
                3 => Edit::delete(path),
                4 => Edit::rename(path, other),
                5 => Edit::copy(path, other),
                6 => Edit::lines(path, 7, 9, ""),
                _ => Edit::link(path, other),
            }
        });
        let mut request = Request::new(edits.collect::<Vec<_>>());
        request.force = choices.pick(&[Force::NONE, Force::ALL]);
        let result = if choices.one_in(6) { engine.undo(None) } else { engine.apply(&request) };
        result
            .as_ref()
            .err()
            .iter()
            .for_each(|error| check_is_a_refusal(error, format!("{request:?}")));
        shown += &format!("{result:?}{:?}", engine.view(&some_path(&mut choices, &top), ..));
    }
    for operation in engine.log(&LogFilter::default()).unwrap() {
        shown += &format!("{:?}", engine.operation(&operation.id));
    }
    assert!(!shown.contains(HIDDEN), "{shown}");
    for path in SHIELDED.map(|path| folder.path().join(path)) {
        assert_eq!(fs::read_to_string(&path).unwrap(), text, "{shown}");
        let beside = fs::read_dir(path.parent().unwrap()).unwrap().count();
        assert_eq!(beside, if path.ends_with("outside") { 2 } else { 1 }, "{shown}");
    }
}
