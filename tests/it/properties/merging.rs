//! A three-way merge keeps both sides' changes or refuses, and changes far apart always merge.

use gixedit::{Edit, Engine, Reason, Request};

use super::Choices;

const LINES: usize = 12;

/// For each line of the base, what one side has in its place. Every line is unlike all others.
fn side(choices: &mut Choices<'_>, name: &str) -> [Option<String>; LINES] {
    let mut side: [Option<String>; LINES] = Default::default();
    for _ in 0..=choices.below(3) {
        let at = choices.below(LINES);
        let (kept, added) = (format!("base {at}\n"), format!("{name} {at}\n"));
        side[at] = Some(
            [String::new(), added.clone(), kept.clone() + &added, added + &kept][choices.below(4)]
                .clone(),
        );
    }
    side
}

fn text(line: impl Fn(usize) -> Option<String>) -> String {
    (0..LINES).map(|at| line(at).unwrap_or(format!("base {at}\n"))).collect()
}

pub fn check(data: &[u8]) {
    let mut choices = Choices(data);
    let [ours, theirs] = ["ours", "theirs"].map(|name| side(&mut choices, name));
    let [base_end, their_end] = [(); 2].map(|()| choices.pick(&["\n", "\n", "\r\n"]));
    let engine = Engine::in_memory([("f", text(|_| None).replace('\n', base_end))]).unwrap();
    let mut request = Request::from(Edit::write("f", text(|at| ours[at].clone())));
    request.base.insert("f".into(), engine.view("f", ..).unwrap().id.to_string());
    let mut meanwhile =
        Request::from(Edit::write("f", text(|at| theirs[at].clone()).replace('\n', their_end)));
    meanwhile.matching = gixedit::Matching::Exact;
    engine.apply(&meanwhile).unwrap();

    let (result, context) = (engine.apply(&request), format!("{ours:?} {theirs:?}"));
    let merged = String::from_utf8(engine.read("f").unwrap()).unwrap();
    let is_near =
        |at: usize| theirs[at.saturating_sub(2)..LINES.min(at + 3)].iter().any(Option::is_some);
    if (0..LINES).all(|at| ours[at].is_none() || !is_near(at)) {
        let expected = text(|at| ours[at].clone().or(theirs[at].clone()));
        assert_eq!(merged, expected.replace('\n', their_end), "{result:?} {context}");
    } else if let Err(error) = result {
        assert_eq!(error.reason(), Reason::Stale, "{context}");
        assert!(!merged.contains("ours"), "{context}");
    } else {
        let sides = [&ours, &theirs].map(|side| text(|at| side[at].clone()));
        let has = |text: &str, line: &str| text.lines().filter(|own| *own == line).count();
        for line in sides.iter().chain([&text(|_| None)]).flat_map(|text| text.lines()) {
            let is_kept =
                !line.starts_with("base") || sides.iter().all(|side| has(side, line) == 1);
            assert_eq!(has(&merged, line), usize::from(is_kept), "{line} in {merged:?}: {context}");
        }
    }
}
