//! An edit of a file in any encoding gives the bytes of the edited text in that encoding, or refuses.

use encoding_rs::Encoding;
use gixedit::{Edit, Engine, Request};

use super::Choices;
use super::parsing::check_is_a_refusal;

/// In the multi-byte ones, some of these characters end in the byte of `\`, `A` or `@`.
const ALPHABETS: [(&str, &[&str]); 8] = [
    ("shift_jis", &["表", "ア", "ソ", "　"]),
    ("gbk", &["乗", "丄", "中"]),
    ("big5", &["功", "乙", "一"]),
    ("euc-kr", &["한", "글"]),
    ("windows-1252", &["é", "€", "Ã"]),
    ("koi8-r", &["я", "ж"]),
    ("utf-16le", &["é", "😀", "\u{4141}", "\u{a41}"]),
    ("utf-16be", &["é", "😀", "\u{4141}", "\u{a41}"]),
];

fn encode(text: &str, label: &str) -> Vec<u8> {
    let units = || format!("\u{feff}{text}").encode_utf16().collect::<Vec<_>>().into_iter();
    match label {
        "utf-16le" => units().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => units().flat_map(u16::to_be_bytes).collect(),
        _ => Encoding::for_label(label.as_bytes()).unwrap().encode(text).0.into_owned(),
    }
}

fn can_hold(label: &str, text: &str) -> bool {
    Encoding::for_label(label.as_bytes()).unwrap().decode(&encode(text, label)).0 == text
}

pub fn check(data: &[u8]) {
    let mut choices = Choices(data);
    let (label, letters) = choices.pick(&ALPHABETS);
    let mut some_text = |most: usize| -> String {
        let pieces = [letters, letters, &["A", "\\", "@", "\n"]].concat();
        (0..=choices.below(most)).map(|_| choices.word(&pieces, &['\0', '\u{feff}'])).collect()
    };
    let (text, old, new) = (some_text(24), some_text(2), some_text(3));
    if ![&text, &new].into_iter().all(|text| can_hold(label, text)) {
        return;
    }
    let saved = encode(&text, label);
    // Such bytes are read as UTF-8, whatever the request says.
    if str::from_utf8(&saved).is_ok() {
        return;
    }
    let request = Request::from(Edit::replace("f", old, new));
    let [in_utf8, encoded] = [text.clone().into_bytes(), saved.clone()]
        .map(|bytes| Engine::in_memory([("f", bytes)]).unwrap());
    let mut named = request.clone();
    named.encoding = Some(label.to_owned());
    let [expected, result] =
        [in_utf8.apply(&request), encoded.apply(&named)].map(|result| result.map(drop));
    result.as_ref().err().iter().for_each(|error| check_is_a_refusal(error, &text));
    assert_eq!(
        result.is_ok(),
        expected.is_ok(),
        "{label} {text:?} {request:?}: {result:?} {expected:?}"
    );
    let edited = String::from_utf8(in_utf8.read("f").unwrap()).unwrap();
    assert_eq!(encoded.read("f").unwrap(), encode(&edited, label), "{label} {text:?} {request:?}");
}
