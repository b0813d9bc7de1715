//! Advice that names a setting or a call, which every front end has its own word for.

/// Declares each piece of advice once, with the library's words for it.
macro_rules! advice {
    ($($(#[$doc:meta])* $name:ident: $words:literal,)*) => {
        /// What the caller can do about an error. It is shown in the library's words, which
        /// [`ToolError::reworded`](super::ToolError::reworded) replaces with a front end's own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Advice {
            $($(#[$doc])* $name,)*
        }

        /// In the order of the variants.
        const WORDS: &[(Advice, &str)] = &[$((Advice::$name, $words),)*];
    };
}

advice! {
    /// Name the address of the forge's API.
    SetApiUrl: "give the server's address as `api_url`",
    /// Use TLS, or allow plain HTTP.
    AllowHttp: "use https, or set `allow_http`",
    /// Name the revision at which a new branch starts.
    SetStart: "give a revision as `start_at`",
    /// Keep the state in another folder.
    SetStateDir: "choose another folder as `state_dir`",
    /// Work on a branch, since there is no work tree.
    TargetABranch: "name a target such as branch:NAME",
    /// Work in a repository.
    EnterRepository: "run `git init`, or open a folder that is in a repository",
    /// Use the target that opens a pull request, with `gh`.
    Publish: "publishing a pr: target",
    /// Look the operation up in the log.
    ReadTheLog: "`log` lists them",
    /// Let any call finish an interrupted operation.
    Recover: "call `log`, which finishes it or takes it back",
    /// Read listings as whole files.
    UseWholeFormat: "write such listings as whole files with the format `whole`",
    /// Do not read listings as whole files.
    AvoidWholeFormat: "do not ask for the format `whole`",
    /// Replace a file that exists.
    Overwrite: "set `force` to overwrite it",
    /// Lift a guard's refusal.
    Force: "set `force`",
    /// Say which of several places is meant.
    ChoosePlace: ", or set `occurrence`, `within` or `all`",
    /// Retry with the file's own text.
    SendNearest: "send `nearest.text` instead",
    /// Retry with the corrected edit.
    SendSuggestion: "send `suggestion`, which is the same change with the file's own context",
    /// Read what changed in the file.
    SeeDiff: "`data.diff` shows what changed",
    /// Make a file that is missing.
    CreateFile: "to make a new file, use `create`",
    /// Add text without replacing any.
    AddText: "`old` is empty; to add text use `insert`, `append` or `create`",
    /// Write the bytes just as they are sent.
    MatchExactly: "set `match` to `exact`",
    /// Name a file's encoding.
    SetEncoding: "set `encoding`",
    /// Commit the whole of an unfinished merge.
    ConcludeMerge: "to conclude it, call `commit_merge`",
    /// Undo in spite of a clash.
    ForceUndo: "undo with `force`, which saves the later change and overwrites it, or edit by hand",
}

impl Advice {
    /// Replaces each piece of advice in `text` for which `words` has a front end's own wording.
    pub fn reword<'a>(text: &str, words: impl Fn(Self) -> Option<&'a str>) -> String {
        WORDS.iter().fold(text.to_owned(), |text, &(advice, ours)| match words(advice) {
            Some(theirs) => text.replace(ours, theirs),
            None => text,
        })
    }
}

impl std::fmt::Display for Advice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(WORDS[*self as usize].1)
    }
}
