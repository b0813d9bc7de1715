//! A long run of `replace` edits in one request does what they do one request at a time.

use gixedit::{Edit, Engine, Reason, Replace, Request, ToolError};

use super::Choices;

pub fn check(data: &[u8]) {
    let mut choices = Choices(data);
    let (line_end, count) = (choices.pick(&["\n", "\n", "\r\n"]), 20 + choices.below(30));
    let mut text: String = (0..count).map(|n| format!("<{n}>{line_end}")).collect();
    text.insert_str(0, choices.pick(&["", "", "\u{feff}", "\n"]));
    text += choices.pick(&["", "", "open", "<7>"]);
    let trial = Engine::in_memory(files(text.as_bytes())).unwrap();
    let (mut edits, stride) = (Vec::new(), choices.pick(&[1, 1, 53, 59]));
    for line in (0..count).map(|turn| turn * stride % count) {
        let edit = some_edit(&mut choices, line, count);
        // Most edits that fail are left out, or few runs would be long.
        if trial.apply(&edit.clone().into()).is_ok() || choices.one_in(16) {
            edits.push(edit);
        }
    }
    check_run(text.as_bytes(), edits);
}

fn files(text: &[u8]) -> [(&str, &[u8]); 2] {
    [("f", text), ("g", text)]
}

/// The edits are for the files `f` and `g`, which both start as `text`.
pub fn check_run(text: &[u8], edits: Vec<Edit>) {
    let [one_by_one, together] = [(); 2].map(|()| Engine::in_memory(files(text)).unwrap());
    let errors = edits.iter().enumerate().filter_map(|(index, edit)| {
        one_by_one.apply(&edit.clone().into()).err().map(|error| (index, error))
    });
    // Beside others, an edit that is applied is skipped, unless all of them may be a repeat.
    let (skipped, failed): (Vec<_>, Vec<_>) = errors.partition(|(_, error)| {
        error.reason() == Reason::AlreadyApplied && error.data::<[usize; 2]>("lines").is_some()
    });
    let first = |errors: &[(usize, ToolError)]| errors.first().map(|(at, e)| (*at, e.reason()));
    let expected = first(&failed).map_or(Ok(()), Err);
    let request = Request::new(edits);
    let result = together.apply(&request).map(drop);
    let result = result.map_err(|error| (error.data("edit").unwrap_or_default(), error.reason()));
    if !request.edits.is_empty() {
        let is_a_repeat = failed.is_empty() && result.err() == first(&skipped);
        assert!(result == expected || is_a_repeat, "{result:?}, not {expected:?}: {request:?}");
        let is_alike = |path| together.read(path) == one_by_one.read(path);
        assert!(result.is_err() || (is_alike("f") && is_alike("g")), "{request:?}");
    }
}

/// Mostly of its own line, but sometimes it makes, breaks or depends on another's old text.
fn some_edit(choices: &mut Choices<'_>, line: usize, count: usize) -> Edit {
    let (own, other) = (format!("<{line}>"), format!("<{}>", choices.below(count)));
    let old = match choices.below(24) {
        0 => format!("{own}\n<{}>", line + 1),
        1 => format!("\n{own}"),
        2 => format!("x\n{own}"),
        3 => format!("{line}>"),
        4..12 => format!("{own}\n"),
        _ => own.clone(),
    };
    let new = match choices.below(32) {
        0 => other,
        1 => format!("{other}\n"),
        2 => format!("x\n{old}"),
        3 => format!("{old}\nx\n"),
        4 => "// ... rest unchanged\n".to_owned(),
        5 | 6 => String::new(),
        7 => "<".to_owned(),
        _ => old.replace(&own, "x"),
    };
    let [old, new] = [old, new].map(|text| text + choices.spelled().unwrap_or_default());
    let replace = Replace::new("f", old, new);
    match choices.below(64) {
        1 => replace.all(),
        2 => replace.regex(),
        3 => replace.occurrence(2),
        4 => Replace::new("g", replace.old.to_vec(), replace.new.to_vec()),
        48.. => replace.whole_lines(),
        _ => replace,
    }
    .into()
}
