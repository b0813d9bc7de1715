//! Markdown's sections. A heading inside a code block, a quote or a list starts none.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::syntax::{Definition, Outline, SymbolKind};

pub(super) fn outline(text: &str) -> Outline {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
        | Options::ENABLE_TABLES;
    let mut outline = Outline::default();
    // The level and index of each section that has not ended, and how many tags are open.
    let (mut open, mut tags) = (Vec::<(usize, usize)>::new(), 0);
    let mut title = String::new();
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        tags += usize::from(matches!(event, Event::Start(_)));
        tags -= usize::from(matches!(event, Event::End(_)));
        match event {
            Event::Start(Tag::Heading { .. }) => title.clear(),
            Event::Text(words) | Event::Code(words) => title += &words,
            Event::SoftBreak => title.push(' '),
            Event::End(TagEnd::Heading(level)) if tags == 0 => {
                let level = level as usize;
                while let Some((_, ended)) = open.pop_if(|(above, _)| *above >= level) {
                    outline.definitions[ended].range.end = range.start;
                }
                let parent = open.last().map(|&(_, index)| index);
                let whole = range.start..text.len();
                let mut section = Definition::new(title.trim(), SymbolKind::Section, parent, whole);
                let written = text[range].lines().next().unwrap_or_default();
                let written = written.trim_start_matches('#').trim();
                section.add_alias(&format!("{} {written}", "#".repeat(level)));
                section.add_alias(written);
                open.extend(outline.add(section).map(|index| (level, index)));
            }
            _ => {}
        }
    }
    // The blank lines before the next heading belong to neither section.
    for Definition { range, .. } in &mut outline.definitions {
        range.end = range.start + text[range.clone()].trim_ascii_end().len();
    }
    outline
}
