//! Finds the files that a line of prose mentions.

use crate::format::input::is_one_of;

/// Only these make a word in a sentence a file, and not something like `self.name`.
fn is_known_extension(extension: &str) -> bool {
    const EXTENSIONS: &str = "adoc astro bash bat c cc cfg cjs clj cmake conf cpp cs csproj css csv \
        cxx dart erl ex exs go gradle graphql h hcl hpp hs htm html ini ipynb java jl js json jsonc \
        jsx kt kts less lua md mdx mjs mk ml nix php pl properties proto ps1 py pyi rb rs rst sass \
        scala scss sh sql svelte svg swift tex tf tfvars toml ts tsx txt vue xml yaml yml zig zsh";
    EXTENSIONS.split(' ').any(|known| known == extension)
}

/// Whether `name` is a well-known file without an extension.
pub(super) fn is_known_name(name: &str) -> bool {
    let is_build_file = name.starts_with(char::is_uppercase)
        && is_one_of(
            name.split('.').next().unwrap_or(name),
            "makefile dockerfile containerfile gemfile rakefile procfile justfile jenkinsfile \
             vagrantfile pipfile caddyfile",
        );
    let is_dotfile = name.starts_with('.')
        && (name.starts_with(".env")
            || ["rc", "ignore", "config", "attributes"].iter().any(|end| name.ends_with(end)));
    is_build_file || is_dotfile || matches!(name, "LICENSE" | "CODEOWNERS" | "go.mod")
}

/// Whether `word` could be a path, where one is expected.
pub(super) fn is_file_like(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphanumeric) && !extension.contains([')', '('])
    });
    has_extension || word.contains(['/', '\\']) || is_known_name(word)
}

/// Whether `word` is a file even in the middle of a sentence.
pub(in crate::format) fn is_file(word: &str) -> bool {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_plausible = name != word
            && extension.len() <= 10
            && extension.starts_with(|c: char| c.is_ascii_lowercase())
            && extension.chars().all(|c| c.is_ascii_alphanumeric());
        !matches!(stem, "" | "self" | "this" | "*")
            && (is_plausible || is_known_extension(extension))
    });
    (has_extension || is_known_name(name)) && !word.contains("//") && !word.contains(' ')
}

/// A file that a line names.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub path: &'a str,
    /// It stands in backticks.
    pub is_quoted: bool,
}

/// The files in `line`. Those in a quoted command do not count.
pub(super) fn mentions(line: &str) -> impl Iterator<Item = Mention<'_>> {
    let mut follows_the_word_file = false;
    line.split('`').enumerate().flat_map(move |(index, part)| {
        let is_quoted = index % 2 == 1;
        let is_announced = std::mem::replace(&mut follows_the_word_file, part.ends_with("file "));
        let is_separator = move |c: char| match is_quoted {
            true => c == ':',
            false => !c.is_ascii_alphanumeric() && !"_-./\\@+~".contains(c),
        };
        let words = part.split(is_separator).map(|word| word.trim_end_matches('.'));
        let counts = move |word: &&str| match is_quoted {
            true => is_file(word) || (is_announced && *word == part),
            false => is_file(word) && !is_product(word),
        };
        words.filter(counts).map(move |path| Mention { path, is_quoted })
    })
}

/// The words of `line` that could be paths, if there are such files.
pub(super) fn possible_paths(line: &str) -> impl Iterator<Item = &str> {
    line.split('`').enumerate().flat_map(|(index, part)| {
        let is_quoted = index % 2 == 1;
        let words = part.split(|c: char| !c.is_ascii_alphanumeric() && !"_-./@+".contains(c));
        words.map(|word| word.trim_end_matches('.')).filter(move |word| match is_quoted {
            true => *word == part && !word.is_empty(),
            false => word.contains(['.', '/']),
        })
    })
}

/// A name such as Node.js.
fn is_product(word: &str) -> bool {
    word.strip_suffix(".js").is_some_and(|name| {
        is_one_of(name, "node next nuxt vue react express three d3 chart angular nest ember")
    })
}

/// The file that `line` mentions, if it mentions no other.
pub(super) fn only_mention(line: &str) -> Option<Mention<'_>> {
    let mut all = mentions(line);
    all.next().filter(|first| all.all(|other| other.path == first.path))
}

/// Whether `line` names `path` only to compare with it, or to say that it stays as it is.
pub(super) fn is_set_aside(line: &str, path: &str) -> bool {
    const BEFORE: &str = "unlike|like|as in|as with|same as|as we did|as i did|as done|\
        similar to|similarly to|analogous to|in contrast to|in contrast with|compared to|\
        compared with|as opposed to|instead of|rather than|not|apart from|besides|except|in addition to|mirroring|\
        to match|consistent with|based on|see|called by|called from|imported by|used by|\
        without touching|without changing|t touch|not touch|t change|not change|t edit|not edit";
    const AFTER: &str = "is fine|is done|is unchanged|is untouched|stays|remains|needs no|alone|\
        unchanged|untouched|as it is";
    let words = |text: &str| {
        let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        format!(" {} ", Vec::from_iter(words).join(" ").to_lowercase())
    };
    let Some((before, after)) = line.rsplit_once(path) else { return false };
    // Only the words of the mention's own clause bear on it.
    let before = words(before.rsplit([',', ';', ':']).next().unwrap_or(before));
    let after = words(after.split([',', ';', ':']).next().unwrap_or(after));
    let leads = [&before[..], before.trim_end_matches("in "), before.trim_end_matches("for ")];
    let is_wish = before.ends_with("d like ");
    let follows = |phrase| leads.iter().any(|lead| lead.ends_with(&format!(" {phrase} ")));
    (!is_wish && BEFORE.split('|').any(follows))
        || AFTER.split('|').any(|phrase| after.starts_with(&format!(" {phrase} ")))
}

/// Whether `mention` can stand for `path`, as its name alone can.
pub(in crate::format) fn refers_to(mention: &str, path: &str) -> bool {
    let before = path.strip_suffix(mention.trim_start_matches("./"));
    before.is_some_and(|before| before.is_empty() || before.ends_with('/'))
}
