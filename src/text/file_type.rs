//! What a file's name says about its text: whether it is code, and how its comments are written.

/// A family of file formats that write comments alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileType {
    Python,
    /// Code with `//` and `/* */` comments.
    CLike,
    /// Code with `#` comments.
    ShellLike,
    /// Code with `--` comments.
    SqlLike,
    /// Code with `;` comments.
    LispLike,
    /// YAML, TOML, INI and the like.
    Config,
    /// HTML and XML, perhaps with scripts inside.
    Markup,
    Markdown,
    /// Rows of values, whose first column may well count up.
    Table,
    /// Text that has no comments.
    Plain,
    Unknown,
}

/// The text that opens a block comment, and the text that closes it.
pub(crate) type Delimiters = (&'static str, &'static str);

impl FileType {
    /// The type of a file called `name`, by its extension or else by all of the name.
    pub fn of(name: &str) -> Self {
        match name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase().as_str() {
            "py" | "pyi" | "pyx" | "bzl" => Self::Python,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "cu" | "cs" | "java" | "kt" | "kts"
            | "scala" | "groovy" | "gradle" | "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx"
            | "mts" | "cts" | "go" | "rs" | "swift" | "dart" | "zig" | "php" | "proto" | "sol"
            | "css" | "scss" | "less" | "jsonc" => Self::CLike,
            "sh" | "bash" | "zsh" | "fish" | "ps1" | "rb" | "pl" | "pm" | "r" | "jl" | "ex"
            | "exs" | "nix" | "tf" | "cmake" | "mk" | "makefile" | "dockerfile" => Self::ShellLike,
            "sql" | "lua" | "hs" | "elm" => Self::SqlLike,
            "lisp" | "el" | "clj" | "cljs" | "scm" | "rkt" => Self::LispLike,
            "yaml" | "yml" | "toml" | "ini" | "cfg" | "conf" | "properties" | "env" => Self::Config,
            "html" | "htm" | "xml" | "svg" | "vue" | "svelte" => Self::Markup,
            "md" | "mdx" | "markdown" => Self::Markdown,
            "csv" | "tsv" | "psv" => Self::Table,
            "txt" | "rst" | "adoc" | "json" | "jsonl" | "ipynb" | "diff" | "patch" => Self::Plain,
            _ => Self::Unknown,
        }
    }

    /// Whether this is known to be a programming language.
    pub fn is_code(self) -> bool {
        use FileType::*;
        matches!(self, Python | CLike | ShellLike | SqlLike | LispLike)
    }

    /// The starts of a comment that runs to the end of its line.
    pub fn line_comments(self) -> &'static [&'static str] {
        match self {
            Self::Python | Self::ShellLike => &["#"],
            Self::CLike | Self::Markup => &["//"],
            Self::SqlLike => &["--"],
            Self::LispLike => &[";"],
            Self::Config => &["#", "; "],
            // Without its space, `#` starts code in too many languages.
            Self::Unknown => &["# ", "//"],
            Self::Markdown | Self::Table | Self::Plain => &[],
        }
    }

    /// The comments that may span lines. Python's docstrings count as such.
    pub fn block_comments(self) -> &'static [Delimiters] {
        match self {
            Self::Python => &[("\"\"\"", "\"\"\""), ("'''", "'''")],
            Self::CLike => &[("/*", "*/"), ("{/*", "*/}")],
            Self::SqlLike => &[("/*", "*/")],
            Self::Markup => &[("<!--", "-->"), ("/*", "*/")],
            Self::Markdown => &[("<!--", "-->")],
            _ => &[],
        }
    }
}
