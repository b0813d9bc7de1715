//! Two globs conflict exactly when brute force finds a path that matches both.

use gixedit::{Edit, Engine, Reason, Request, Reserve};

use super::Choices;

const PIECES: [&str; 13] =
    ["a", "a", "b", ".", "/", "/", "*", "*", "**", "?", "[ab]", "[!a]", "{a,.}"];
const MAX_PIECES: usize = 4;
/// Every piece that matches a character matches one of these.
const ALPHABET: [char; 4] = ['a', 'b', '.', '/'];

pub fn check(data: &[u8]) {
    let mut choices = Choices(data);
    let [held, wanted] = [(); 2].map(|()| glob(&mut choices));
    let engine = Engine::in_memory([("other", "")]).unwrap();
    engine.reserve(&Reserve::new([held.concat()])).unwrap();

    let mut asked = Reserve::new([wanted.concat()]);
    asked.agent = Some("bob".into());
    let conflicts = !engine.conflicts(&asked).unwrap().is_empty();
    // In a shortest path, each character is there for a piece, and a piece needs at most one.
    let witness = search(&mut String::new(), held.len() + wanted.len(), [&held, &wanted]);
    assert_eq!(conflicts, witness.is_some(), "{held:?} and {wanted:?}: {witness:?}");

    let random: String = (0..=choices.below(5)).map(|_| choices.pick(&ALPHABET)).collect();
    for path in witness.into_iter().chain([random]).filter(|path| is_well_formed(path)) {
        let mut request = Request::from(Edit::create(&path, ""));
        (request.agent, request.force.name) = (asked.agent.clone(), true);
        let refusal = engine.prepare(&request).err().map(|error| error.reason());
        let is_held = matches(&held, &path, true, false);
        assert_eq!(refusal, is_held.then_some(Reason::Reserved), "{held:?} on {path}");
    }
}

/// Pieces that read the same when they are joined, and whose names are none of ``, `.` and `..`.
fn glob(choices: &mut Choices<'_>) -> Vec<&'static str> {
    let mut pieces = Vec::from_iter((0..=choices.below(MAX_PIECES)).map(|_| choices.pick(&PIECES)));
    pieces.dedup_by(|next, last| next.starts_with('*') && last.starts_with('*'));
    if is_well_formed(&pieces.concat()) { pieces } else { vec!["**", "/", "a"] }
}

fn is_well_formed(path: &str) -> bool {
    path.split('/').all(|name| !matches!(name, "" | "." | ".."))
}

fn search(path: &mut String, spare: usize, globs: [&[&str]; 2]) -> Option<String> {
    let fit = |is_start| globs.iter().all(|glob| matches(glob, path, true, is_start));
    if is_well_formed(path) && fit(false) {
        return Some(path.clone());
    }
    if spare == 0 || !is_well_formed(&format!("{path}a")) || !fit(true) {
        return None;
    }
    ALPHABET.iter().find_map(|&next| {
        path.push(next);
        let found = search(path, spare - 1, globs);
        path.pop();
        found
    })
}

/// Backtracks. With `is_start`, it is enough that `text` is the start of a match.
fn matches(glob: &[&str], text: &str, starts_name: bool, is_start: bool) -> bool {
    let Some((&piece, rest)) = glob.split_first() else { return text.is_empty() };
    let after = |taken: usize| matches(rest, &text[taken..], piece == "/", is_start);
    let is_next = |set: &str| text.starts_with(|c| set.contains(c)) && after(1);
    match piece {
        _ if is_start && text.is_empty() => true,
        "**" if starts_name && rest.first() == Some(&"/") => {
            matches(&rest[1..], text, true, is_start) || (0..=text.len()).any(after)
        }
        "**" => (0..=text.len()).any(after),
        "*" => (0..=text.find('/').unwrap_or(text.len())).any(after),
        "?" => is_next("ab."),
        "[ab]" => is_next("ab"),
        "[!a]" => is_next("b."),
        "{a,.}" => is_next("a."),
        plain => is_next(plain),
    }
}
