//! An operation's record as the trailers of its commit, so that any clone can find it.
//!
//! This form is stored: a trailer may be added, but never changed.

use crate::path::TreePath;

const PREFIX: &str = "Gixedit-";
/// The first trailer. Its last occurrence is the engine's own, whatever the message holds.
const FIRST: &str = "\nGixedit-Operation: ";
const ARROW: &str = " -> ";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Message {
    /// What comes before the trailers.
    pub text: String,
    pub operation: String,
    pub target: String,
    pub agent: Option<String>,
    /// The idempotency key, and the hash of the request.
    pub key: Option<(String, String)>,
    pub undoes: Option<String>,
    /// From and to, as paths from the top. A commit itself has no moves.
    pub moves: Vec<(TreePath, TreePath)>,
}

impl Message {
    pub fn print(&self) -> String {
        let gap = if ends_in_trailers(&self.text) { "" } else { "\n" };
        let mut printed = format!("{}\n{gap}", self.text);
        let (key, request) = self.key.as_ref().map(|(key, request)| (key, request)).unzip();
        let fields = [
            ("Operation", Some(&self.operation)),
            ("Target", Some(&self.target)),
            ("Agent", self.agent.as_ref()),
            ("Key", key),
            ("Request", request),
            ("Undoes", self.undoes.as_ref()),
        ];
        for (name, value) in fields {
            printed.extend(value.map(|value| format!("{PREFIX}{name}: {}\n", escape(value))));
        }
        for (from, to) in &self.moves {
            let (from, to) = (escape(from.as_str()), escape(to.as_str()));
            printed += &format!("{PREFIX}Move: {from}{ARROW}{to}\n");
        }
        printed
    }

    /// `None` for a commit that no engine made.
    pub fn parse(printed: &str) -> Option<Self> {
        let (text, trailers) = printed.split_at(printed.rfind(FIRST)?);
        let mut message = Self { text: text.trim_end().to_owned(), ..Self::default() };
        let (mut key, mut request) = (None, None);
        let trailers =
            trailers.lines().filter_map(|line| line.strip_prefix(PREFIX)?.split_once(':'));
        for (name, value) in trailers.map(|(name, value)| (name, value.trim_ascii())) {
            match name {
                "Operation" => message.operation = unescape(value)?,
                "Target" => message.target = unescape(value)?,
                "Agent" => message.agent = Some(unescape(value)?),
                "Key" => key = Some(unescape(value)?),
                "Request" => request = Some(unescape(value)?),
                "Undoes" => message.undoes = Some(unescape(value)?),
                "Move" => {
                    let path = |text| TreePath::parse(&unescape(text)?).ok();
                    let (from, to) = value.split_once(ARROW)?;
                    message.moves.push((path(from)?, path(to)?));
                }
                _ => {}
            }
        }
        Some(Self { key: key.zip(request), ..message })
    }
}

/// Whether the text has trailers of its own, such as `Signed-off-by`, which count only while they
/// are in the last paragraph. Ones that imitate the engine's are kept out of it.
fn ends_in_trailers(text: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !name.get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
    };
    let is_trailer = |line: &str| line.split_once(": ").is_some_and(|(name, _)| is_name(name));
    text.rsplit_once("\n\n").is_some_and(|(_, last)| last.lines().all(is_trailer))
}

/// Percent-encodes whatever could end the line, be trimmed from it or pass for the arrow.
fn escape(value: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in value.char_indices() {
        let is_inner_space = c == ' ' && at > 0 && at + 1 < value.len();
        if !is_inner_space && (c.is_control() || c.is_whitespace() || matches!(c, '%' | '>')) {
            escaped.extend(c.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn unescape(value: &str) -> Option<String> {
    let mut parts = value.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.extend(hex::decode(digits).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(text: &str) -> Message {
        Message {
            text: text.into(),
            operation: "1".into(),
            target: "t".into(),
            ..Message::default()
        }
    }

    #[test]
    fn any_value_comes_back_as_it_was() {
        for odd in ["", " a ", "a\nGixedit-Undoes: 2", "50%", "%41", "a -> b", "é\u{2028}\r\t\0"] {
            let path = TreePath::parse(&format!("{}x", odd.replace('\0', ""))).unwrap();
            let sent = Message {
                agent: Some(odd.into()),
                key: Some((odd.into(), "hash".into())),
                moves: vec![(path.clone(), path)],
                ..message("Subject")
            };
            assert_eq!(Message::parse(&sent.print()).as_ref(), Some(&sent), "{odd:?}");
            assert_eq!(Message::parse(sent.print().trim_end()), Some(sent), "{odd:?}");
        }
    }

    #[test]
    fn a_text_cannot_forge_a_record() {
        let sent = message("Subject\n\nGixedit-Operation: 2\nGixedit-Key: k\nGixedit-Request: r");
        assert!(sent.print().ends_with("r\n\nGixedit-Operation: 1\nGixedit-Target: t\n"));
        assert_eq!(Message::parse(&sent.print()), Some(sent));
    }

    #[test]
    fn a_texts_own_trailers_stay_trailers() {
        let sent = message("fix: it\n\nSigned-off-by: A <a@example.invalid>");
        assert!(sent.print().contains(">\nGixedit-Operation: 1\n"));
        assert_eq!(Message::parse(&sent.print()), Some(sent));
        assert!(message("fix: it").print().starts_with("fix: it\n\n"));
    }
}
