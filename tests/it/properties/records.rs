//! Among look-alike records that a second writer reorders, no edit or undo lands in another record.

use gixedit::{Edit, Engine, Hunk, HunkStyle, Matching, Reason, Replace, Request, Result};

use super::Choices;

const FIELDS: [&str; 3] = ["role", "zone", "tier"];

/// How a file spells its records. `{id}` is a record's one line that is always unique.
#[derive(Clone, Copy, Debug)]
struct Style {
    head: &'static str,
    open: &'static [&'static str],
    field: &'static str,
    close: &'static [&'static str],
    tail: &'static str,
}

const fn style(open: &'static [&str], field: &'static str, close: &'static [&str]) -> Style {
    Style { head: "", open, field, close, tail: "" }
}

const STYLES: [Style; 8] = [
    style(&["[{id}]"], "{key} = {value}", &[""]),
    style(&["[{id}]"], "{key}={value}", &[]),
    style(&["[[user]]", "name = \"{id}\""], "{key} = {value}", &[""]),
    style(&["name: {id}"], "{key}: {value}", &[]),
    style(&["def {id}():"], "    {key}({value})", &["    return", ""]),
    style(&["Host {id}"], "  {key} {value}", &[]),
    Style { head: "users:\n", ..style(&["- id: {id}"], "  {key}: {value}", &[]) },
    Style {
        head: "[\n",
        tail: "]\n",
        ..style(&["  {"], "    \"{key}\": {value},", &["    \"name\": \"{id}\"", "  },"])
    },
];

#[derive(Clone, Debug, PartialEq)]
struct Record {
    id: usize,
    /// A field without a value has no line.
    values: [Option<usize>; 3],
}

impl Style {
    fn field(&self, field: usize, value: usize) -> String {
        self.field.replace("{key}", FIELDS[field]).replace("{value}", &value.to_string()) + "\n"
    }

    fn record(&self, record: &Record) -> String {
        let id = format!("user{}x", record.id);
        let lines = |lines: &[&str]| {
            String::from_iter(lines.iter().map(|it| it.replace("{id}", &id) + "\n"))
        };
        let fields = (0..3).filter_map(|field| Some(self.field(field, record.values[field]?)));
        lines(self.open) + &String::from_iter(fields) + &lines(self.close)
    }

    fn file(&self, records: &[Record]) -> String {
        let records = records.iter().map(|record| self.record(record));
        [self.head, &String::from_iter(records), self.tail].concat()
    }
}

/// How the first writer makes its change.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    /// A `replace` of the whole record.
    Quote,
    /// A `replace` of the line alone, which says which occurrence it means if it must.
    QuoteTheLine,
    /// A diff, whose context may reach into the neighbours and miss the record's own name.
    Diff,
    Lines,
    Write,
    /// It undoes the opposite change.
    Undo,
}

/// What came of one round.
pub struct Round {
    pub has_landed: bool,
    /// The record and its neighbours were left alone.
    pub has_stayed: bool,
}

fn number(choices: &mut Choices<'_>, bound: usize) -> usize {
    (256 * choices.below(256) + choices.below(256)) % bound
}

/// Few values, so that one is often unique by chance.
fn record(choices: &mut Choices<'_>, id: usize, variety: usize) -> Record {
    Record { id, values: [(); 3].map(|()| Some(choices.below(variety))) }
}

/// Moves, swaps, adds, drops and edits records, most often near the one at `focus`.
fn disturb(
    choices: &mut Choices<'_>,
    base: &[Record],
    focus: usize,
    first_new_id: usize,
) -> Vec<Record> {
    let mut records = base.to_vec();
    for step in 0..=choices.below(5) {
        let len = records.len();
        let [a, b] = [(); 2].map(|()| match choices.one_in(2) {
            true => (focus + choices.below(5)).saturating_sub(2).min(len - 1),
            false => number(choices, len),
        });
        let field = choices.below(3);
        match choices.below(7) {
            0 => {
                let moved = records.remove(a);
                records.insert(b, moved);
            }
            1 => records.swap(a, b),
            2 => {
                let count = choices.pick(&[1, 1, 2, 100]).min(base.len());
                let copy = |n| Record { id: first_new_id + 100 * step + n, ..records[b].clone() };
                let added = Vec::from_iter((0..count).map(copy));
                records.splice(a..a, added);
            }
            3 if len > 1 => _ = records.remove(a),
            4 => {
                let (first, second) = (records[a].values[field], records[b].values[field]);
                (records[a].values[field], records[b].values[field]) = (second, first);
            }
            _ => records[a].values[field] = Some(choices.below(4)),
        }
    }
    records
}

/// The edit that changes one field of `base[at]`, so that the file reads as `wanted`.
fn edit(
    way: Way,
    style: Style,
    base: &[Record],
    wanted: &[Record],
    at: usize,
    field: usize,
) -> Edit {
    let text = style.file(base);
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let above = style.file(&base[..at]).lines().count() - style.tail.lines().count();
    let line = above + style.open.len() + base[at].values[..field].iter().flatten().count();
    let [old, new] = [base, wanted].map(|records| {
        records[at].values[field].map_or(String::new(), |value| style.field(field, value))
    });
    let after = line + usize::from(!old.is_empty());
    match way {
        Way::Quote => Edit::replace("f", style.record(&base[at]), style.record(&wanted[at])),
        Way::QuoteTheLine if !old.is_empty() => {
            let earlier = lines[..line].iter().filter(|it| **it == old).count();
            let replace = Replace::new("f", old.clone(), new);
            let is_unique = text.matches(&old).count() == 1;
            if is_unique { replace } else { replace.occurrence(earlier + 1) }.into()
        }
        Way::Diff => {
            let (start, end) = (line.saturating_sub(1 + at % 3), lines.len().min(after + 3));
            let signed = |sign, lines: &[&str]| {
                String::from_iter(
                    lines.iter().filter(|it| !it.is_empty()).map(|it| format!("{sign}{it}")),
                )
            };
            let body = [
                (' ', &lines[start..line]),
                ('-', &[&*old]),
                ('+', &[&*new]),
                (' ', &lines[after..end]),
            ];
            let mut hunk =
                Hunk::new(String::from_iter(body.map(|(sign, lines)| signed(sign, lines))));
            hunk.line = Some(start + 1);
            Edit::hunks("f", HunkStyle::Diff, vec![hunk])
        }
        Way::Write | Way::Undo => Edit::write("f", style.file(wanted)),
        _ if old.is_empty() => Edit::insert("f", line + 1, new),
        _ => Edit::lines("f", line + 1, line + 1, new),
    }
}

/// Sends `edit` with `base` once the file reads as `present`. Without an edit, it undoes the change
/// from `wanted` to `base`. Gives the file as it is afterwards.
fn merged(base: &str, wanted: &str, edit: Option<Edit>, present: &str) -> (Result<()>, String) {
    let engine = Engine::in_memory([("f", wanted)]).unwrap();
    let overwrite = |text: &str| {
        let mut request = Request::from(Edit::write("f", text));
        request.matching = Matching::Exact;
        engine.apply(&request).unwrap().id
    };
    let done = overwrite(base);
    let version = engine.view("f", 1..=1).unwrap().id;
    overwrite(present);
    let result = match edit.map(Request::from) {
        Some(mut request) => {
            request.base.insert("f".into(), version.to_string());
            request.force.already_applied = true;
            engine.apply(&request)
        }
        None => engine.undo(done.as_deref()),
    };
    (result.map(drop), String::from_utf8(engine.read("f").unwrap()).unwrap())
}

/// Plays one round on a file of `count` records, and panics if the change lands anywhere else than
/// in its own.
pub fn play(choices: &mut Choices<'_>, count: usize) -> Round {
    let (style, variety) = (choices.pick(&STYLES), choices.pick(&[1, 1, 2, 3, 9]));
    let way = choices.pick(&[
        Way::Quote,
        Way::QuoteTheLine,
        Way::Diff,
        Way::Lines,
        Way::Write,
        Way::Undo,
    ]);
    let line_end = choices.pick(&["\n", "\n", "\n", "\r\n"]);
    let (at, field) = (number(choices, count), choices.below(3));
    let plain = |id| Record { id, values: [Some(0); 3] };
    let mut base = Vec::from_iter((0..count).map(plain));
    for near in &mut base[at.saturating_sub(6)..count.min(at + 6)] {
        *near = record(choices, near.id, variety);
    }
    let (old, new) = (base[at].values[field], Some(base[at].values[field].unwrap() + 1));
    let (old, new) = choices.pick(&[(old, new), (old, new), (new, old), (old, None), (None, new)]);
    base[at].values[field] = old;
    let mut wanted = base.clone();
    wanted[at].values[field] = new;
    let mut present = disturb(choices, &base, at, 100_000);

    let file = |records: &[Record]| style.file(records);
    let edit = (way != Way::Undo).then(|| edit(way, style, &base, &wanted, at, field));
    let (result, got) =
        merged(&file(&base), &file(&wanted), edit, &file(&present).replace('\n', line_end));

    let around = |records: &[Record], at: usize| {
        [at.checked_sub(1), Some(at), Some(at + 1)].map(|at| records.get(at?).cloned())
    };
    let now = present.iter().position(|record| record.id == at);
    let has_stayed = now.is_some_and(|now| around(&present, now) == around(&base, at));
    let is_intact = now.is_some_and(|now| present[now] == base[at]);
    let before = file(&present);
    let story = || {
        format!(
            "{way:?} {result:?}\nbase:\n{}\nwanted:\n{}\npresent:\n{before}\ngot:\n{got}",
            file(&base),
            style.record(&wanted[at])
        )
    };
    match (&result, now) {
        (Err(error), _) => {
            assert!(matches!(error.reason(), Reason::Stale | Reason::UndoConflict), "{}", story());
            assert!(way != Way::Quote || !is_intact, "a unique passage was refused: {}", story());
        }
        (Ok(_), Some(now)) => {
            assert!(
                [old, new].contains(&present[now].values[field]) || new.is_none(),
                "{}",
                story()
            );
            present[now].values[field] = new;
        }
        (Ok(_), None) if is_renamed(&base, &present, at) => {
            return Round { has_landed: true, has_stayed };
        }
        (Ok(_), None) => {}
    }
    assert!(got == file(&present).replace('\n', line_end), "{}", story());
    Round { has_landed: result.is_ok(), has_stayed }
}

/// Whether a new record stands where the dropped `base[at]` stood. No merge can tell that from a
/// change of its name.
fn is_renamed(base: &[Record], present: &[Record], at: usize) -> bool {
    let place = |record: &Record| present.iter().position(|it| it.id == record.id);
    let start = base[..at].iter().rev().find_map(place).map_or(0, |above| above + 1);
    let end = base[at..].iter().find_map(place).unwrap_or(present.len());
    start < end && present[start..end].iter().any(|record| record.id >= base.len())
}

/// Both writers move, swap, add, drop and edit records, and the first writes the whole file or
/// undoes such a write. If that lands, each record has both writers' changes and no other's.
pub fn play_both(choices: &mut Choices<'_>, count: usize) {
    let (style, variety) = (choices.pick(&STYLES), choices.pick(&[1, 2, 3, 9]));
    let base = Vec::from_iter((0..count).map(|id| record(choices, id, variety)));
    let [ours, theirs] = [100_000, 200_000].map(|first_new_id| {
        let focus = choices.below(count);
        disturb(choices, &base, focus, first_new_id)
    });
    let find = |records: &[Record], id| records.iter().find(|it| it.id == id).map(|it| it.values);
    let may_rename = |side: &[Record]| {
        side.iter().any(|it| it.id >= count) && (0..count).any(|id| find(side, id).is_none())
    };
    if may_rename(&ours) || may_rename(&theirs) || ours == base {
        return;
    }
    let [base_text, wanted, present] = [&base, &ours, &theirs].map(|records| style.file(records));
    let edit = choices.one_in(2).then(|| Edit::write("f", &*wanted));
    let (result, got) = merged(&base_text, &wanted, edit, &present);
    let story = || {
        format!(
            "{result:?}\nbase:\n{base_text}\nwanted:\n{wanted}\npresent:\n{present}\ngot:\n{got}"
        )
    };
    if result.is_err() {
        return assert!(got == present, "{}", story());
    }
    let mut expected =
        Vec::from_iter(ours.iter().chain(&theirs).filter(|it| it.id >= count).cloned());
    for Record { id, values: old } in &base {
        let (Some(ours), Some(theirs)) = (find(&ours, *id), find(&theirs, *id)) else { continue };
        let values = [0, 1, 2].map(|at| if ours[at] == old[at] { theirs[at] } else { ours[at] });
        expected.push(Record { id: *id, values });
    }
    expected.sort_by_key(|record| got.find(&format!("user{}x", record.id)));
    assert!(got == style.file(&expected), "{}", story());
}

pub fn check(data: &[u8]) {
    let mut choices = Choices(data);
    let count = choices.pick(&[2, 3, 4, 6, 12, 40]);
    if choices.one_in(3) { play_both(&mut choices, count) } else { _ = play(&mut choices, count) }
}
