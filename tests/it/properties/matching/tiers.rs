//! At every tier, lines that an edit does not change keep their bytes, and a line that it removes
//! is never overwritten once someone has changed it.

use gixedit::{Edit, Engine, How, Hunk, HunkStyle, Reason, Replace, Request};

use super::super::Choices;

const PATH: &str = "f.py";

/// A line of the edit: its sign and its text as sent.
type Signed = (char, String);

/// A file, a change to it, and the flawed edit that a model sends for that.
#[derive(Debug)]
struct Trial {
    /// Each with its line end.
    lines: Vec<String>,
    removed: std::ops::Range<usize>,
    /// Without indentation.
    added: Vec<String>,
    hunk: Vec<Signed>,
}

/// Checks one trial, and gives the tier at which it landed.
pub fn check(data: &[u8]) -> Option<How> {
    let mut choices = Choices(data);
    let (form, is_tampered) = (choices.below(6), choices.one_in(4));
    let mut trial = Trial::new(&mut choices)?;
    let request = Request::from(trial.edit(form)?);
    let victim = trial.removed.clone().find(|&index| !is_blank(&trial.lines[index]));
    let victim = victim.filter(|_| is_tampered);
    if let Some(index) = victim {
        trial.lines[index] = trial.lines[index].replacen('w', "W", 1);
    }

    let engine = Engine::in_memory([(PATH, trial.lines.concat() + "last\n")]).unwrap();
    let (receipt, is_suggested) = match engine.apply(&request) {
        Ok(receipt) => (receipt, false),
        Err(error) => {
            let reasons = [Reason::NoMatch, Reason::Ambiguous, Reason::AlreadyApplied];
            assert!(reasons.contains(&error.reason()), "{error}: {trial:?}");
            let suggestion: serde_json::Value = error.data("suggestion")?;
            let [old, new] = ["old", "new"].map(|side| suggestion[side].as_str().unwrap());
            let again = engine.apply(&Edit::replace(PATH, old, new).into());
            (again.unwrap_or_else(|error| panic!("{error}: {suggestion} for {trial:?}")), true)
        }
    };
    let after = String::from_utf8(engine.read(PATH).unwrap()).unwrap();
    let context = format!("{after:?} from {trial:?} in form {form}, {:?}", receipt.matches);
    assert_eq!(victim, None, "a changed line was overwritten: {context}");
    trial.check_result(&after, &context);
    receipt.matches.last().map(|found| found.how).filter(|_| !is_suggested)
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

impl Trial {
    /// Every line that is not blank holds its own index, so only one place can be right.
    fn new(choices: &mut Choices<'_>) -> Option<Self> {
        let flaws = [(); 2].map(|()| choices.below(12));
        let line_ends: &[&str] = choices.pick(&[&["\n"][..], &["\n"], &["\r\n"], &["\n", "\r\n"]]);
        let line = |index: usize| {
            let indent = choices.pick(&["    ", "    ", "        "]);
            let content = match choices.below(8) {
                0 => choices.pick(&["", "", "  "]).to_owned(),
                1 => format!("{indent}# w{index}w note"),
                2 => format!("{indent}w{index}w   = ‘a’"),
                3 => format!("{indent}w{index}w() "),
                _ => format!("{indent}w{index}w = x"),
            };
            content + choices.pick(line_ends)
        };
        let lines: Vec<String> = (0..14).map(line).collect();
        let start = 4 + choices.below(3);
        let removed = start..start + choices.below(4);
        let (first, end) = (start - choices.below(5), removed.end + choices.below(5));
        let added: Vec<String> = (0..choices.below(3)).map(|n| format!("new{n}()")).collect();

        let sent = |index: usize| lines[index].trim_end_matches(['\r', '\n']).to_owned();
        let sign = |index| if removed.contains(&index) { '-' } else { ' ' };
        let mut hunk: Vec<Signed> = (first..end).map(|index| (sign(index), sent(index))).collect();
        let plus = added.iter().map(|line| ('+', format!("    {line}")));
        hunk.splice(removed.end - first..removed.end - first, plus);
        for flaw in flaws {
            add_flaw(&mut hunk, flaw, choices);
        }
        let has = |wanted: &[char]| {
            hunk.iter().any(|(sign, line)| wanted.contains(sign) && line.contains(['w', '(']))
        };
        (has(&[' ', '-']) && has(&['-', '+'])).then_some(Self { lines, removed, added, hunk })
    }

    fn edit(&self, form: usize) -> Option<Edit> {
        let side = |other: char| -> Vec<String> {
            let lines = self.hunk.iter().filter(|(sign, _)| *sign != other);
            lines.map(|(_, line)| format!("{line}\n")).collect()
        };
        let (old, new) = (side('+'), side('-'));
        let numbered = |lines: &[String]| -> String {
            lines.iter().zip(1..).map(|(line, number)| format!("{number}\t{line}")).collect()
        };
        let hunk = Hunk::new(String::from_iter(self.hunk.iter().map(|(s, l)| format!("{s}{l}\n"))));
        Some(match form {
            0 => Replace::new(PATH, old.concat(), new.concat()).whole_lines().into(),
            // The first line may match the end of a line, so only context is safe to start with.
            1 if self.hunk[0].0 == ' ' && !is_blank(&old[0]) => {
                Edit::replace(PATH, old.concat(), new.concat())
            }
            2 if old.len() > 1 => {
                Replace::new(PATH, numbered(&old), numbered(&new)).whole_lines().into()
            }
            3 => Edit::hunks(PATH, HunkStyle::Diff, vec![hunk]),
            4 => Edit::hunks(PATH, HunkStyle::Patch, vec![hunk]),
            5 => Edit::hunks(PATH, HunkStyle::Patch, vec![Hunk::new(" last\n"), hunk]),
            _ => return None,
        })
    }

    fn check_result(&self, after: &str, context: &str) {
        let after: Vec<&str> =
            after.strip_suffix("last\n").unwrap().split_inclusive('\n').collect();
        let (above, below) = (&self.lines[..self.removed.start], &self.lines[self.removed.end..]);
        let text =
            |lines: &[String]| Vec::from_iter(lines.iter().filter(|l| !is_blank(l)).cloned());
        let got = after.iter().filter(|line| !is_blank(line));
        let got = got.map(|line| if line.contains("new") { line.trim() } else { line });
        let wanted = [text(above), self.added.clone(), text(below)].concat();
        assert!(got.eq(&wanted), "{context}");

        // Blank lines beside the change are alike, so which of them it removes is open.
        let last_above = above.iter().rposition(|line| !is_blank(line)).map_or(0, |at| at + 1);
        let first_below = below.iter().position(|line| !is_blank(line)).unwrap_or(below.len());
        assert!(after.concat().starts_with(&above[..last_above].concat()), "{context}");
        assert!(after.concat().ends_with(&below[first_below..].concat()), "{context}");
        let blanks = after.iter().filter(|line| is_blank(line)).count();
        let kept = above.iter().chain(below).filter(|line| is_blank(line)).count();
        assert!(blanks >= kept, "{context}");
    }
}

/// Gives the hunk the flaw that one of the tiers forgives, or that none does.
fn add_flaw(hunk: &mut Vec<Signed>, flaw: usize, choices: &mut Choices<'_>) {
    let at = choices.below(hunk.len());
    let is_context = hunk.get(at).is_some_and(|(sign, _)| *sign == ' ');
    let removes_text = hunk.iter().any(|(sign, line)| *sign == '-' && !is_blank(line));
    let mut each = |change: fn(&str) -> String| {
        hunk.iter_mut().for_each(|(_, line)| *line = change(line));
    };
    match flaw {
        0 => each(|line| line.trim_end().to_owned()),
        1 => each(|line| line.strip_prefix("    ").unwrap_or(line).to_owned()),
        2 => each(|line| line.replace(['‘', '’'], "'")),
        3 => each(|line| line.replace("   =", " =")),
        4 => hunk.retain(|(_, line)| !is_blank(line)),
        5 if is_context => hunk.insert(at, (' ', String::new())),
        6 if is_context => hunk[at].1.insert(0, ' '),
        // Without its comments, an insertion could not say which side of them it is on.
        7 if removes_text => hunk.retain(|(sign, line)| *sign != ' ' || !line.contains('#')),
        8 => each(|line| line.replace("note", "remark")),
        // Beside the change, a gap would leave open which side of it an insertion is on.
        9 if is_context
            && at > 0
            && hunk[at - 1].0 == ' '
            && hunk.get(at + 1).is_some_and(|l| l.0 == ' ') =>
        {
            hunk[at].1 = "...".to_owned();
        }
        10 if is_context => hunk[at].1 = hunk[at].1.replace("= x", "= y"),
        _ => {}
    }
}
