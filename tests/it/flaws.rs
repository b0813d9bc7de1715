//! Hunks in real source files, each with one of the flaws that models and files have, in four
//! formats.
//!
//! The sources are this project's own. `GIXEDIT_FLAW_SOURCES` names other folders, separated by
//! colons, and `GIXEDIT_FLAW_HUNKS` and `GIXEDIT_FLAW_SEED` set the number of hunks and the seed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use gixedit::{Edit, Engine, How, Reason, Request};

use crate::properties::matching::tiers;
use crate::support::{files_below, project_path, utf16};

const CONTEXT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Flaw {
    Clean,
    Crlf,
    MixedLineEnds,
    Bom,
    NoFinalNewline,
    Latin1Byte,
    Utf16,
    TrailingBlanks,
    CurlyQuotes,
    DroppedIndentation,
    TabsSentAsSpaces,
    BlankLinesLeftOut,
    MisrememberedComment,
    OccursTwice,
    MisrememberedWord,
    Placeholder,
}

const FLAWS: [Flaw; 16] = {
    use Flaw::*;
    [
        Clean,
        Crlf,
        MixedLineEnds,
        Bom,
        NoFinalNewline,
        Latin1Byte,
        Utf16,
        TrailingBlanks,
        CurlyQuotes,
        DroppedIndentation,
        TabsSentAsSpaces,
        BlankLinesLeftOut,
        MisrememberedComment,
        OccursTwice,
        MisrememberedWord,
        Placeholder,
    ]
};

/// A change to a file, as its author means it.
#[derive(Clone)]
struct Change {
    lines: Vec<String>,
    removed: Range<usize>,
    added: Vec<String>,
}

impl Change {
    /// Takes new lines from elsewhere in the file, or alters a word of the old ones.
    fn random(source: &str, random: &mut Rng) -> Option<Self> {
        let lines: Vec<String> = source.lines().map(str::to_owned).collect();
        let start = random.usize(..lines.len());
        let removed = start..lines.len().min(start + random.usize(..5));
        let indent = indentation(&lines[start]);
        let added = (0..random.usize(..5)).map(|index| match lines[removed.clone()].get(index) {
            Some(old) if random.bool() && !old.trim().is_empty() => {
                altered(old, random).unwrap_or(format!("{old} z"))
            }
            _ => format!(
                "{indent}{}new_{index}({})",
                ["", "    "][random.usize(..2)],
                random.choice(&lines).unwrap().trim()
            ),
        });
        let change = Self { added: added.collect(), lines, removed };
        let is_real = change.added != change.lines[change.removed.clone()];
        // Two texts cannot say which of two equal lines went, so as in git it is the later one.
        let could_slide = change.added.is_empty()
            && change.lines.get(change.removed.end) == change.lines.get(start);
        (is_real && !could_slide && change.occurrences() == 1).then_some(change)
    }

    fn window(&self) -> Range<usize> {
        self.removed.start.saturating_sub(CONTEXT)..self.lines.len().min(self.removed.end + CONTEXT)
    }

    /// How often the old text is in the file, whatever its blanks and quotes.
    fn occurrences(&self) -> usize {
        let bare =
            |lines: &[String]| lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join("\n");
        let (file, old) = (bare(&self.lines), bare(&self.lines[self.window()]));
        (0..file.len()).filter(|&at| file.as_bytes()[at..].starts_with(old.as_bytes())).count()
    }

    fn occurs_once_without_blanks_and_comments(&self) -> bool {
        let code = |lines: &[String]| -> Vec<String> {
            let code = lines.iter().filter(|line| !line.trim().is_empty() && !is_comment(line));
            code.map(|line| line.trim().to_owned()).collect()
        };
        let (file, old) = (code(&self.lines), code(&self.lines[self.window()]));
        !old.is_empty() && file.windows(old.len()).filter(|run| *run == old).count() == 1
    }

    /// Each line of the hunk with its sign.
    fn hunk(&self) -> Vec<(char, String)> {
        let sides = [
            (' ', &self.lines[self.window().start..self.removed.start]),
            ('-', &self.lines[self.removed.clone()]),
            ('+', &self.added[..]),
            (' ', &self.lines[self.removed.end..self.window().end]),
        ];
        sides
            .iter()
            .flat_map(|(sign, lines)| lines.iter().map(|line| (*sign, line.clone())))
            .collect()
    }

    /// The file before and after, with each kept line as `kept` gives it and `line_end` on the
    /// others.
    fn texts(&self, line_end: &str, mut kept: impl FnMut(usize, &str) -> String) -> [String; 2] {
        let mut part = |range: Range<usize>| {
            range.map(|index| kept(index, &self.lines[index])).collect::<String>()
        };
        let (head, tail) = (part(0..self.removed.start), part(self.removed.end..self.lines.len()));
        [&self.lines[self.removed.clone()], &self.added].map(|lines| {
            format!(
                "{head}{}{tail}",
                lines.iter().map(|line| format!("{line}{line_end}")).collect::<String>()
            )
        })
    }

    fn plain(&self, line_end: &str) -> [String; 2] {
        self.texts(line_end, |_, line| format!("{line}{line_end}"))
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn is_comment(line: &str) -> bool {
    ["//", "# "].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// Whether the line at `index` is context, and so are the lines beside it.
fn is_far_context(hunk: &[(char, String)], index: usize) -> bool {
    hunk[index.saturating_sub(1)..hunk.len().min(index + 2)].iter().all(|(sign, _)| *sign == ' ')
}

fn altered(line: &str, random: &mut Rng) -> Option<String> {
    let words: Vec<&str> =
        line.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 2).collect();
    Some(line.replacen(random.choice(words)?, "other_name", 1)).filter(|altered| altered != line)
}

/// A file, the hunk that is sent for it, and what should come of that.
struct Trial {
    before: Vec<u8>,
    hunk: Vec<(char, String)>,
    /// The line that a diff states.
    line: Option<usize>,
    expected: Result<Vec<u8>, Reason>,
}

/// `None` if the change offers nothing to hang this flaw on.
fn trial(mut change: Change, flaw: Flaw, random: &mut Rng) -> Option<Trial> {
    let (mut hunk, mut line) = (change.hunk(), Some(change.window().start + 1));
    let bytes = |texts: [String; 2]| texts.map(String::into_bytes);
    let mut refusal = None;
    let [before, after] = match flaw {
        Flaw::Clean => bytes(change.plain("\n")),
        Flaw::Crlf => bytes(change.plain("\r\n")),
        Flaw::MixedLineEnds => {
            let line_end = ["\n", "\r\n"][random.usize(..2)];
            // New lines follow the line that they replace or follow.
            let leads = change.removed.start.saturating_sub(1);
            bytes(change.texts(line_end, |index, line| {
                format!(
                    "{line}{}",
                    if index == leads { line_end } else { ["\n", "\r\n"][random.usize(..2)] }
                )
            }))
        }
        Flaw::Bom => bytes(change.plain("\n").map(|text| format!("\u{feff}{text}"))),
        Flaw::NoFinalNewline => {
            change.lines.truncate(change.removed.end + random.usize(..=CONTEXT));
            change.lines.last().filter(|last| !last.is_empty() && change.occurrences() == 1)?;
            hunk = change.hunk();
            bytes(
                change.plain("\n").map(|text| text.strip_suffix('\n').unwrap_or(&text).to_owned()),
            )
        }
        Flaw::Latin1Byte => {
            hunk.iter().all(|(_, line)| line.is_ascii()).then_some(())?;
            change.plain("\n").map(|text| [text.as_bytes(), b"// 20 \xb0C\n"].concat())
        }
        Flaw::Utf16 => change.plain("\r\n").map(|text| utf16(&text, u16::to_le_bytes)),
        Flaw::TrailingBlanks => bytes(
            change
                .texts("\n", |_, line| format!("{line}{}\n", ["", " ", "\t "][random.usize(..3)])),
        ),
        Flaw::CurlyQuotes => {
            hunk.iter().find(|(sign, line)| *sign == ' ' && line.contains(['"', '\'']))?;
            bytes(change.texts("\n", |_, line| line.replace('"', "”").replace('\'', "’") + "\n"))
        }
        Flaw::DroppedIndentation => {
            let filled = hunk.iter().filter(|(_, line)| !line.trim().is_empty());
            let common = filled
                .map(|(_, line)| indentation(line).to_owned())
                .min_by_key(String::len)
                .filter(|i| !i.is_empty())?;
            hunk = hunk
                .iter()
                .map(|(sign, line)| {
                    Some((
                        *sign,
                        line.strip_prefix(&common).or(line.is_empty().then_some(""))?.to_owned(),
                    ))
                })
                .collect::<Option<_>>()?;
            bytes(change.plain("\n"))
        }
        Flaw::TabsSentAsSpaces => {
            let retab = |line: &String, from: &str, to: &str| {
                indentation(line).replace("\t", "    ").replace(from, to) + line.trim_start()
            };
            hunk = hunk.iter().map(|(sign, line)| (*sign, retab(line, "\t", "    "))).collect();
            // With no indented old line, nothing shows that the file has tabs.
            hunk.iter().find(|(sign, line)| {
                *sign != '+' && line.starts_with("    ") && !line.trim().is_empty()
            })?;
            [change.lines, change.added] = [&change.lines, &change.added]
                .map(|lines| lines.iter().map(|l| retab(l, "    ", "\t")).collect());
            bytes(change.plain("\n"))
        }
        Flaw::BlankLinesLeftOut => {
            // Beside a change, nothing would say which side of it a blank line is on.
            let is_left_out =
                |index: usize| hunk[index].1.is_empty() && is_far_context(&hunk, index);
            let index = (0..hunk.len()).find(|&index| is_left_out(index))?;
            change.occurs_once_without_blanks_and_comments().then(|| hunk.remove(index))?;
            line = None;
            bytes(change.plain("\n"))
        }
        Flaw::MisrememberedComment => {
            let is_meant =
                |index: usize| is_comment(&hunk[index].1) && is_far_context(&hunk, index);
            let index = (0..hunk.len()).find(|&index| is_meant(index))?;
            let has_blanks = hunk.iter().any(|(_, line)| line.trim().is_empty());
            (!has_blanks && change.occurs_once_without_blanks_and_comments()).then_some(())?;
            hunk[index].1 = altered(&hunk[index].1, random)?;
            bytes(change.plain("\n"))
        }
        Flaw::OccursTwice => {
            change.lines.extend(change.lines[change.window()].to_vec());
            (line, refusal) = (None, Some(Reason::Ambiguous));
            bytes(change.plain("\n"))
        }
        Flaw::MisrememberedWord => {
            let index = random.usize(..hunk.len());
            (!is_comment(&hunk[index].1)).then_some(())?;
            hunk[index].1 = altered(&hunk[index].1, random).filter(|_| hunk[index].0 != '+')?;
            refusal = Some(Reason::NoMatch);
            bytes(change.plain("\n"))
        }
        Flaw::Placeholder => {
            hunk.iter().find(|(sign, line)| {
                *sign == '-' && !line.trim().is_empty() && !change.added.contains(line)
            })?;
            let comment = [
                "// ... rest unchanged",
                "# ... existing code ...",
                "/* rest of the function stays the same */",
            ][random.usize(..3)];
            change.lines.iter().all(|line| !line.contains(comment)).then_some(())?;
            hunk.insert(
                hunk.iter().rposition(|(sign, _)| *sign != ' ')? + 1,
                ('+', comment.to_owned()),
            );
            refusal = Some(Reason::Placeholder);
            bytes(change.plain("\n"))
        }
    };
    Some(Trial { before, hunk, line, expected: refusal.map_or(Ok(after), Err) })
}

fn reply(format: &str, Trial { hunk, line, .. }: &Trial) -> String {
    let side =
        |other: char| hunk.iter().filter(move |(sign, _)| *sign != other).map(|(_, line)| line);
    let text = |other| side(other).map(|line| format!("{line}\n")).collect::<String>();
    let escaped = |other| {
        let is_marker = |line: &str| {
            ["=======", "<<<<<<<", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
        };
        side(other)
            .map(|line| format!("{}{line}\n", if is_marker(line) { "\\" } else { "" }))
            .collect::<String>()
    };
    let body: String = hunk.iter().map(|(sign, line)| format!("{sign}{line}\n")).collect();
    let header = line.map_or("...".to_owned(), |n| {
        format!("-{n},{} +{n},{}", side('+').count(), side('-').count())
    });
    match format {
        "json" => {
            serde_json::json!({"op": "replace", "path": "f", "old": text('+'), "new": text('-')})
                .to_string()
        }
        "blocks" => format!(
            "Here:\n\nf\n```\n<<<<<<< SEARCH\n{}=======\n{}>>>>>>> REPLACE\n```\n",
            escaped('+'),
            escaped('-')
        ),
        "patch" => format!("*** Begin Patch\n*** Update File: f\n@@\n{body}*** End Patch\n"),
        _ => format!("--- a/f\n+++ b/f\n@@ {header} @@\n{body}"),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Right,
    /// Refused though it should have landed, or refused without a way to succeed.
    Refused,
    /// Wrote other bytes than were asked for.
    Wrong,
}

fn judge(trial: &Trial, reply: &str, change: &Change) -> Verdict {
    let engine = Engine::in_memory([("f", trial.before.clone())]).unwrap();
    let result = Request::parse(reply).and_then(|request| engine.apply(&request));
    let after = engine.read("f").unwrap();
    let is_right = match (&trial.expected, &result) {
        (Ok(expected), Ok(_)) if after == *expected => true,
        _ if after != trial.before => return Verdict::Wrong,
        // A miss must lead to the meant lines, and its passage must match on the next call.
        (Err(Reason::NoMatch), Err(error)) => error.nearest().is_some_and(|nearest| {
            let is_meant = nearest.lines[0] <= change.removed.start + 1
                && change.removed.end <= nearest.lines[1];
            is_meant && engine.prepare(&Edit::replace("f", nearest.text, "").into()).is_ok()
        }),
        (Err(reason), Err(error)) => error.reason() == *reason,
        _ => false,
    };
    if is_right { Verdict::Right } else { Verdict::Refused }
}

fn sources() -> Vec<String> {
    let folders = std::env::var_os("GIXEDIT_FLAW_SOURCES").unwrap_or(project_path("src").into());
    let files = std::env::split_paths(&folders).flat_map(|folder| files_below(&folder));
    let files = files.filter(|path| {
        path.extension()
            .is_some_and(|e| ["rs", "py", "c", "h", "ts"].iter().any(|known| e == *known))
    });
    let texts = files.filter_map(|path| std::fs::read_to_string(path).ok());
    texts
        .filter(|text| {
            (500..100_000).contains(&text.len()) && !text.contains(['\r', '\0', '\u{feff}'])
        })
        .collect()
}

#[test]
fn at_least_99_percent_are_right_and_none_are_wrong() {
    let setting =
        |name, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (sources, mut random) = (sources(), Rng::with_seed(setting("GIXEDIT_FLAW_SEED", 1)));
    let mut tally: BTreeMap<(&str, Verdict), usize> = BTreeMap::new();
    let mut tried: BTreeMap<Flaw, usize> = BTreeMap::new();
    for _ in 0..setting("GIXEDIT_FLAW_HUNKS", 150) {
        let change = std::iter::repeat_with(|| {
            Change::random(random.choice(&sources).unwrap(), &mut random)
        })
        .flatten()
        .next()
        .unwrap();
        for flaw in FLAWS {
            let Some(trial) = trial(change.clone(), flaw, &mut random) else { continue };
            *tried.entry(flaw).or_default() += 1;
            for format in ["json", "blocks", "patch", "diff"] {
                let reply = reply(format, &trial);
                let verdict = judge(&trial, &reply, &change);
                *tally.entry((format, verdict)).or_default() += 1;
                if verdict != Verdict::Right {
                    println!("{verdict:?} with {flaw:?}: {reply:?}");
                }
            }
        }
    }
    println!("{tried:?}\n{tally:?}");
    assert_eq!(tried.len(), FLAWS.len());
    let total: usize = tried.values().sum();
    for ((format, verdict), count) in tally {
        assert!(
            verdict != Verdict::Wrong && (verdict == Verdict::Right || 100 * count <= total),
            "{format}: {count} {verdict:?} of {total}"
        );
    }
}

#[test]
fn every_tier_keeps_unchanged_lines_and_spares_changed_ones() {
    use How::*;
    let (mut random, mut data) = (Rng::with_seed(3), [0; 128]);
    let trials = std::iter::repeat_with(|| {
        random.fill(&mut data);
        tiers::check(&data)
    });
    let reached: BTreeSet<How> = trials.take(8000).flatten().collect();
    let all = [
        Exact,
        LineEnds,
        TrailingSpace,
        Indent,
        Unicode,
        Gutter,
        Layout,
        Comments,
        Gaps,
        Reordered,
    ];
    assert_eq!(reached, BTreeSet::from(all));
}
