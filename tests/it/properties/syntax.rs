//! A syntax check of any text ends in a result, and never rejects an edit of a file that was broken.

use gixedit::{Check, Edit, Engine, Reason, Request};

/// Not `.json`, where comments are a fault in a new file and fine in one that had them.
const NAMES: [&str; 7] = ["f.jsonc", "f.toml", "f.yaml", "f.rs", "f.jsx", "f.tsx", "f.py"];

pub fn check(data: &[u8]) {
    let Some((&first, text)) = data.split_first() else { return };
    let path = NAMES[usize::from(first) % NAMES.len()];
    let checked = |files: &[(&str, &[u8])], edit: Edit| {
        let mut request = Request::from(edit);
        request.check = Check::Reject;
        Engine::in_memory(files.iter().copied()).unwrap().prepare(&request).err()
    };
    let Some(error) = checked(&[], Edit::create(path, text.to_vec())) else { return };
    super::parsing::check_is_a_refusal(&error, text.escape_ascii());
    if error.reason() == Reason::Syntax {
        assert!(
            error.data::<usize>("line").is_some_and(|line| (1..=text.len() + 1).contains(&line))
        );
        let again = checked(&[(path, text)], Edit::append(path, "}"));
        assert!(again.is_none_or(|again| again.reason() != Reason::Syntax), "{error}");
    }
}
