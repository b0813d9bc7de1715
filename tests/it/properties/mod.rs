//! Properties that hold for any bytes. The fuzz targets and the seeded tests both call them.

#![allow(clippy::unwrap_used, reason = "a broken property should panic")]

pub mod batches;
pub mod binary;
#[cfg(feature = "git")]
pub mod checkout;
pub mod encodings;
pub mod excerpts;
pub mod globs;
pub mod history;
pub mod matching;
pub mod merging;
pub mod parsing;
pub mod records;
pub mod sandbox;
pub mod splicing;
pub mod streaming;
pub mod syntax;

/// Reads a fuzzer's bytes as a series of choices. Once they run out, every choice is the first.
pub struct Choices<'a>(pub &'a [u8]);

/// Stands on both sides of text that the input spells out. No UTF-8 has this byte.
const QUOTE: u8 = 0xff;

impl<'a> Choices<'a> {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.split_off_first().map_or(0, |&byte| usize::from(byte) % bound.max(1))
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// The text that the input spells out next, if it does. So a dictionary's words get in.
    pub fn spelled(&mut self) -> Option<&'a str> {
        let rest = self.0.strip_prefix(&[QUOTE])?;
        let (word, rest) = rest.split_at(rest.iter().take(40).position(|&byte| byte == QUOTE)?);
        let word = str::from_utf8(word).ok().filter(|word| !word.is_empty())?;
        self.0 = &rest[1..];
        Some(word)
    }

    /// A spelled word without any of the `barred` characters, or else one of the `usual` ones.
    pub fn word(&mut self, usual: &[&'a str], barred: &[char]) -> &'a str {
        self.spelled().filter(|word| !word.contains(barred)).unwrap_or_else(|| self.pick(usual))
    }

    /// A few lines from so small an alphabet that near and repeated matches are common.
    pub fn lines(&mut self, most: usize, line_ends: &[&str]) -> String {
        let mut text = String::new();
        for _ in 0..self.below(most + 1) {
            text += self.pick(&["", "", "  ", "    ", "\t", "\t\t", "\t  "]);
            for _ in 0..self.below(3) {
                let usual = ["a", "a", "a", "b", "b", "a a", "'", "’", "é", "e\u{301}"];
                text += self.word(&usual, &['\r', '\n']);
            }
            text += self.pick(&["", "", "", " "]);
            text += self.pick(line_ends);
        }
        if self.one_in(3) {
            text.truncate(text.trim_end_matches(['\r', '\n']).len());
        }
        text
    }

    /// A part of `text`, perhaps with the flaws that a model would give it.
    pub fn flawed_part(&mut self, text: &str) -> String {
        let chars: Vec<char> = text.chars().collect();
        let start = self.below(chars.len());
        let part: String = chars.iter().skip(start).take(1 + self.below(24)).collect();
        let part = part.replace("\r\n", "\n").replace('\r', "\n");
        let flaws = [
            ("\t", "    "),
            ("\t", "  "),
            ("\n  ", "\n"),
            (" \n", "\n"),
            ("\n", " \n"),
            ("’", "'"),
            ("é", "e\u{301}"),
            ("\n", "\n\t"),
        ];
        (0..self.below(3)).fold(part, |part, _| {
            let (from, to) = self.pick(&flaws);
            part.replace(from, to)
        })
    }
}
