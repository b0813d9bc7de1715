//! A reply means the same however it was saved, and a broken one changes nothing.

use gixedit::{Engine, Reason, Request};

use crate::support::utf16;

const FILE: &str = "café = 1\n\nb\nc\n";
const REPLIES: [&str; 6] = [
    "{\n  \"op\": \"replace\",\n  \"path\": \"f\",\n  \"old\": \"café = 1\",\n  \"new\": \"café = \
     2\\nx\"\n}\n",
    "{\"file_path\": \"f\", \"old_string\": \"café = 1\", \"new_string\": \"café = 2\\nx\"}\n",
    "f\n<<<<<<< SEARCH\ncafé = 1\n=======\ncafé = 2\nx\n>>>>>>> REPLACE\n",
    "*** Begin Patch\n*** Update File: f\n@@\n-café = 1\n+café = 2\n+x\n\n b\n*** End Patch\n",
    "--- a/f\n+++ b/f\n@@ -1,3 +1,4 @@\n-café = 1\n+café = 2\n+x\n\n b\n",
    "diff --git a/f b/f\nindex 1234567..89abcde 100644\n--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n-café = \
     1\n+café = 2\n+x\n",
];

#[test]
fn every_wrapping_and_encoding_gives_the_same_request() {
    let wrappings = [
        ("", ""),
        ("\n\n", "\n\n"),
        ("  \n", "  \n"),
        ("Edit report\n===========\n\n", "\n---\n"),
        ("# Proposed change\n\nHere it is [1]:\n\n", "\nThat's all.\n\n- Raised it\n"),
        ("Sure!\n```text\n", "```\n- Raised it\n"),
        ("~~~~\n", "~~~~"),
        ("<source>\n", "</source>\n"),
        ("<pre><code>\n", "</code></pre>\n"),
    ];
    let encodings: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.into(),
        |text| text.trim_end_matches('\n').into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| utf16(text, u16::to_le_bytes)[2..].into(),
    ];
    for reply in REPLIES {
        let clean = Request::parse(reply).unwrap();
        let plan = Engine::in_memory([("f", FILE)]).unwrap().prepare(&clean).unwrap();
        assert_eq!(plan.files()[0].new_bytes().unwrap(), "café = 2\nx\n\nb\nc\n".as_bytes());
        let wrapped = wrappings.map(|(before, after)| format!("{before}{reply}{after}"));
        for text in wrapped.into_iter().chain([format!("<pre>{}</pre>", reply.trim_end())]) {
            for encode in encodings {
                assert_eq!(
                    Request::parse(encode(&text)).as_ref(),
                    Ok(&clean),
                    "{}",
                    encode(&text).escape_ascii()
                );
            }
        }
    }
}

#[test]
fn a_reply_cut_off_at_any_line_is_malformed_or_has_lost_only_context() {
    for reply in REPLIES {
        for (cut, _) in reply.trim_end().match_indices('\n') {
            let engine = Engine::in_memory([("f", FILE)]).unwrap();
            match Request::parse(&reply[..=cut]).and_then(|request| engine.apply(&request)) {
                Err(error) => assert_eq!(error.reason(), Reason::Malformed, "{:?}", &reply[..=cut]),
                Ok(_) => assert_eq!(engine.read("f").unwrap(), "café = 2\nx\n\nb\nc\n".as_bytes()),
            }
        }
    }
}

#[test]
fn input_that_is_no_text_is_malformed() {
    for input in [
        &b""[..],
        b"\0\0\0\0",
        b"\xff\xfea",
        b"\x89PNG\r\n\x1a\n",
        b"[]",
        b"{}",
        b"null",
        b"[1]",
        &[b'['; 100_000],
    ] {
        assert_eq!(
            Request::parse(input).unwrap_err().reason(),
            Reason::Malformed,
            "{}",
            input.escape_ascii()
        );
    }
}
