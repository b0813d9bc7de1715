//! Indents a new definition to stand where the old one did.

use super::Target;

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation of each line after the first that is not blank.
fn later_indents(text: &str) -> impl Iterator<Item = &str> {
    text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent_of)
}

/// What one level adds in `text`, whose first line has the indentation `base`.
fn level<'a>(text: &'a str, base: &str) -> Option<&'a str> {
    // The ` *` of a block comment is no level.
    later_indents(text)
        .find_map(|it| it.strip_prefix(base).filter(|&it| !it.is_empty() && it != " "))
}

/// Returns `new` with its first line bare and the others indented for the target's place. A line
/// for which `verbatim` is true stays as it is.
pub(super) fn fit(target: &Target<'_>, new: &str, verbatim: &[bool]) -> String {
    let (text, definition) = (target.source.text, target.definition);
    let wanted = indent_of(&text[target.lines().line_start(definition.start())..]);
    let old = &text[definition.range.clone()];
    let is_code = |index: &usize| verbatim.get(*index) != Some(&true);
    let code = new.lines().enumerate().filter(|(index, _)| is_code(index));
    let code = Vec::from_iter(code.map(|(_, line)| line)).join("\n");

    // Text that was copied from its first word on has the file's indentation from its second line.
    let [least, least_in_old] = [&code, old].map(|it| later_indents(it).min_by_key(|it| it.len()));
    let starts_with_attachment = new.starts_with(['@', '#', '/']);
    let is_copied = indent_of(new).is_empty()
        && least.is_some_and(|least| least.starts_with(wanted))
        && (least == least_in_old || (least == Some(wanted) && starts_with_attachment));
    let base = if is_copied { wanted } else { indent_of(new) };

    // Between tabs and spaces each level is converted. Python would refuse a mix of them.
    let in_file = level(old, wanted).or(wanted.get(..1).filter(|&first| first == "\t"));
    let levels = level(&code, base).zip(in_file);
    let levels = levels.filter(|(sent, in_file)| sent.contains('\t') != in_file.contains('\t'));

    let lines = new.lines().enumerate().map(|(index, line)| match line.strip_prefix(base) {
        _ if index == 0 => line[indent_of(line).len()..].to_owned(),
        _ if !is_code(&index) => line.to_owned(),
        _ if line.trim().is_empty() && base != wanted => String::new(),
        Some(rest) if !line.is_empty() => {
            let (sent, in_file) = levels.unwrap_or_default();
            let body = if sent.is_empty() { rest } else { rest.trim_start_matches(sent) };
            let depth = (rest.len() - body.len()) / sent.len().max(1);
            [wanted, &in_file.repeat(depth), body].concat()
        }
        _ => line.to_owned(),
    });
    Vec::from_iter(lines).join("\n")
}
