//! Any edits of any file change only their splices, and the reply's diff turns old into new.

use gixedit::{Edit, Engine, Force, Hunk, HunkStyle, Matching, Plan, Reason, Replace, Request};

use super::Choices;
use super::parsing::check_is_a_refusal;

/// A file, as text and as saved, and a request for it.
struct Case {
    text: String,
    bytes: Vec<u8>,
    request: Request,
}

fn case(data: &[u8]) -> Case {
    let mut choices = Choices(data);
    let line_ends: &[&str] = choices.pick(&[&["\n"][..], &["\r\n"], &["\n", "\r\n"], &["\r"]]);
    let text: String = (0..=choices.below(2)).map(|_| choices.lines(9, line_ends)).collect();
    let bytes = match choices.below(8) {
        0..5 => text.clone().into_bytes(),
        5 => format!("\u{feff}{text}").into_bytes(),
        6 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => [b"\xb0", text.as_bytes()].concat(),
    };
    let mut request =
        Request::new((0..=choices.below(3)).map(|_| edit(&mut choices, &text)).collect::<Vec<_>>());
    request.force = if choices.one_in(2) { Force::ALL } else { Force::NONE };
    request.matching = if choices.one_in(8) { Matching::Exact } else { Matching::Tolerant };
    Case { text, bytes, request }
}

fn edit(choices: &mut Choices<'_>, text: &str) -> Edit {
    let (line, new) = (1 + choices.below(8), choices.lines(3, &["\n", "\n", "\r\n"]));
    let old = Some(choices.flawed_part(text)).filter(|old| !old.is_empty()).unwrap_or("a".into());
    match choices.below(9) {
        0 => Edit::lines("f", line, line + choices.below(3), new),
        1 => Edit::insert("f", line, new),
        2 => Edit::append("f", new),
        3 => Replace::new("f", old, new).all().into(),
        4 => Replace::new("f", old, new).whole_lines().into(),
        5 => Replace::new(
            "f",
            choices.pick(&["a+", "(?m)^", "b\\s*", "\\n", "(?m) $", ".\\n."]),
            new + "$0",
        )
        .regex()
        .all()
        .into(),
        6 => {
            let lines = text
                .lines()
                .skip(line - 1)
                .take(choices.below(4))
                .map(str::to_owned)
                .collect::<Vec<_>>();
            let mut body: String =
                lines.iter().map(|line| format!("{}{line}\n", choices.pick(&[' ', '-']))).collect();
            body.extend(new.lines().chain(["b"]).map(|line| format!("+{line}\n")));
            body += choices.pick(&["", "", "", "\\\n"]);
            let (mut hunk, style) =
                (Hunk::new(body), choices.pick(&[HunkStyle::Diff, HunkStyle::Patch]));
            hunk.line = (style == HunkStyle::Diff).then_some(line);
            Edit::hunks("f", style, vec![hunk])
        }
        7 if line % 2 == 0 => Replace::new("f", old, new).within(line / 2, line).into(),
        7 => Edit::replace("f", old.as_str(), format!("{old}{new}")),
        _ => Edit::replace("f", old, new),
    }
}

/// The file's engine and the request's plan, unless it is refused.
fn plan(case: &Case) -> Option<(Engine, Plan)> {
    let engine = Engine::in_memory([("f", case.bytes.clone())]).unwrap();
    let error = match engine.prepare(&case.request) {
        Ok(plan) => return Some((engine, plan)),
        Err(error) => error,
    };
    check_is_a_refusal(&error, format_args!("{:?} {:?}", case.text, case.request));
    if let Some(nearest) = error
        .nearest()
        .filter(|_| error.data("edit") == Some(0) && error.reason() == Reason::NoMatch)
    {
        let again = engine.prepare(
            &Replace::new("f", nearest.text.as_str(), nearest.text.as_str()).occurrence(1).into(),
        );
        assert!(again.is_ok(), "{nearest:?} is not in {:?}: {again:?}", case.text);
    }
    None
}

/// Bytes outside the splices never change, and no splice strays from the lines that matched.
pub fn check_splices(data: &[u8]) {
    let case = case(data);
    let Some((engine, plan)) = plan(&case) else { return };
    let context = format!("{:?} {:?}", case.text, case.request);
    let splices = plan.files().first().map(|file| file.splices()).unwrap_or_default();
    let (mut expected, mut kept_from) = (Vec::new(), 0);
    for splice in &splices {
        expected.extend_from_slice(&case.bytes[kept_from..splice.range.start]);
        expected.extend_from_slice(&splice.new);
        kept_from = splice.range.end;
    }
    expected.extend_from_slice(&case.bytes[kept_from..]);
    engine.apply_plan(&plan).unwrap();
    assert_eq!(engine.read("f").unwrap(), expected, "{context}");

    let [edit] = &case.request.edits[..] else { return };
    for splice in splices.iter().filter(|_| !matches!(edit, Edit::Append { .. })) {
        // Keeping an open last line open may take the line end above the match, and a match that
        // stops at the start of an empty line may take that line's end.
        let is_near = |[first, last]: [usize; 2]| {
            first <= splice.start.line + 1 && splice.end.line <= last + 2
        };
        assert!(plan.matches().iter().any(|found| is_near(found.lines)), "{splice:?} in {context}");
    }
    if case.bytes == case.text.as_bytes() && case.request.matching == Matching::Tolerant {
        check_form(&case.text, str::from_utf8(&expected).unwrap(), edit, &context);
    }
}

/// A tolerant edit brings no new kind of line end, and a line-based one opens no last line.
fn check_form(before: &str, after: &str, edit: &Edit, context: &str) {
    let (is_line_based, is_verbatim) = match edit {
        Edit::Replace(replace) => (replace.whole_lines, replace.old.contains(&b'\r')),
        Edit::Hunks { hunks, style, .. } => (
            !hunks[0].body.contains(&b'\\'),
            *style == HunkStyle::Diff || hunks[0].body.contains(&b'\r'),
        ),
        _ => (true, false),
    };
    let kinds = |text: &str| {
        let crlf = text.matches("\r\n").count();
        [crlf > 0, text.matches('\n').count() > crlf, text.matches('\r').count() > crlf]
    };
    if !is_verbatim && kinds(before).contains(&true) {
        assert!(
            kinds(before).iter().zip(kinds(after)).all(|(had, has)| *had || !has),
            "{after:?} from {context}"
        );
    }
    if is_line_based && before.ends_with(['\n', '\r']) {
        assert!(after.is_empty() || after.ends_with(['\n', '\r']), "{after:?} from {context}");
    }
}

/// The diff turns old into new: under the strictest reading, and when sent back as a request.
pub fn check_diff(data: &[u8]) {
    let case = case(data);
    let Some((engine, plan)) = plan(&case) else { return };
    let (Some(file), Ok(old)) = (plan.files().first(), str::from_utf8(&case.bytes)) else { return };
    let (diff, new) = (plan.diff(), file.new_bytes().unwrap());
    if [old.as_bytes(), new].iter().any(|side| side.iter().take(8000).any(|&byte| byte == 0)) {
        return assert!(diff.ends_with("Binary files a/f and b/f differ\n"), "{old:?} {diff:?}");
    }
    assert_eq!(apply_strictly(old, &diff).as_bytes(), new, "{old:?} {diff:?}");

    let mut request = Request::parse(&diff).unwrap_or_else(|error| panic!("{error}: {diff:?}"));
    request.force = Force::ALL;
    engine.apply(&request).unwrap_or_else(|error| panic!("{error}: {old:?} {diff:?}"));
    assert_eq!(
        engine.read("f").unwrap().escape_ascii().to_string(),
        new.escape_ascii().to_string(),
        "{old:?} {diff:?}"
    );
}

/// Applies one file's diff, insisting on every byte, line number and count.
fn apply_strictly(old: &str, diff: &str) -> String {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let (mut new, mut next): (Vec<&str>, usize) = (Vec::new(), 0);
    for hunk in diff.split("\n@@ -").skip(1) {
        let (header, body) = hunk.split_once(" @@\n").unwrap();
        let [(old_start, old_count), (new_start, new_count)] =
            <[&str; 2]>::from(header.split_once(" +").unwrap()).map(|range| {
                let (start, count) = range.split_once(',').unwrap_or((range, "1"));
                let count: usize = count.parse().unwrap();
                (start.parse::<usize>().unwrap() - usize::from(count > 0), count)
            });
        new.extend(&old[next..old_start]);
        assert_eq!(new.len(), new_start);
        next = old_start;
        // The split took the line end of all hunks but the last.
        let start = body.as_ptr().addr() - diff.as_ptr().addr();
        let mut lines =
            diff[start..diff.len().min(start + body.len() + 1)].split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            let is_open = lines.next_if(|next| next.starts_with('\\')).is_some();
            let content = &line[1..line.len() - usize::from(is_open)];
            if !line.starts_with('+') {
                assert_eq!(old[next], content);
                next += 1;
            }
            new.extend((!line.starts_with('-')).then_some(content));
        }
        assert_eq!((next, new.len()), (old_start + old_count, new_start + new_count));
    }
    new.extend(&old[next..]);
    new.concat()
}
