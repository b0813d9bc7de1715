//! A file in another encoding, seen as UTF-8 and mapped back without re-encoding what is kept.

use encoding_rs::{Decoder, DecoderResult, Encoding};

use super::charset::encode;
use super::splice::Splice;

const UNREADABLE: char = char::REPLACEMENT_CHARACTER;

/// The same place in the decoded text and in the file's bytes.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    text: usize,
    raw: usize,
}

#[derive(Debug)]
pub(crate) struct Decoded {
    pub encoding: &'static Encoding,
    /// The text, with its BOM if any, and U+FFFD for each malformed sequence.
    pub text: String,
    /// The place after each malformed sequence.
    after_faults: Vec<Place>,
}

impl Decoded {
    pub fn new(raw: &[u8], encoding: &'static Encoding) -> Self {
        let mut decoded = Self { encoding, text: String::new(), after_faults: Vec::new() };
        let mut buffer = "\0".repeat(8192);
        let (mut decoder, mut read) = (encoding.new_decoder_without_bom_handling(), 0);
        loop {
            let (result, consumed, written) =
                decoder.decode_to_str_without_replacement(&raw[read..], &mut buffer, true);
            read += consumed;
            decoded.text.push_str(&buffer[..written]);
            match result {
                DecoderResult::InputEmpty => return decoded,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(_, read_ahead) => {
                    read -= usize::from(read_ahead);
                    decoded.text.push(UNREADABLE);
                    decoded.after_faults.push(Place { text: decoded.text.len(), raw: read });
                    decoder = encoding.new_decoder_without_bom_handling();
                }
            }
        }
    }

    /// Turns splices of the text into splices of `raw`, or names a character that cannot be saved.
    pub fn raw_splices(&self, raw: &[u8], splices: Vec<Splice>) -> Result<Vec<Splice>, char> {
        let mut cursor = Cursor::at(Place::default(), self.encoding);
        let narrowed = splices.into_iter().filter_map(|s| s.narrowed(self.text.as_bytes()));
        narrowed
            .map(|splice| {
                let new = self.encode(&splice.new)?;
                let start = cursor.advance(self, raw, splice.range.start);
                Ok(Splice::new(start..cursor.advance(self, raw, splice.range.end), new))
            })
            .collect()
    }

    /// Turns splices of `raw`, each on character boundaries, into splices of the text.
    pub fn text_splices(&self, raw: &[u8], splices: &[Splice]) -> Vec<Splice> {
        let decode = |bytes| self.encoding.decode_without_bom_handling(bytes).0;
        let mut reached = Place::default();
        let mut advance = |to: usize| {
            let text = reached.text + decode(&raw[reached.raw..to]).len();
            reached = Place { text: self.text.floor_char_boundary(text), raw: to };
            reached.text
        };
        let translated = splices.iter().map(|splice| {
            let range = advance(splice.range.start)..advance(splice.range.end);
            Splice::new(range, decode(&splice.new).into_owned())
        });
        translated.collect()
    }

    /// New text in the file's encoding.
    pub fn encode(&self, new: &[u8]) -> Result<Vec<u8>, char> {
        let new = str::from_utf8(new).map_err(|_| UNREADABLE)?;
        // Here U+FFFD may stand for a byte of the file, which writing it back would destroy.
        if !self.after_faults.is_empty() && new.contains(UNREADABLE) {
            return Err(UNREADABLE);
        }
        encode(new, self.encoding)
    }
}

/// Walks the file's bytes in step with the decoded text.
struct Cursor {
    place: Place,
    decoder: Decoder,
    scratch: Vec<u8>,
}

impl Cursor {
    fn at(place: Place, encoding: &'static Encoding) -> Self {
        Self { place, decoder: encoding.new_decoder_without_bom_handling(), scratch: Vec::new() }
    }

    /// Moves on to `target` in the text, and gives the same place in `raw`.
    fn advance(&mut self, decoded: &Decoded, raw: &[u8], target: usize) -> usize {
        let passed = decoded.after_faults.partition_point(|fault| fault.text <= target);
        if let Some(fault) = decoded.after_faults[..passed].last()
            && fault.text > self.place.text
        {
            *self = Self::at(*fault, decoded.encoding);
        }
        while self.place.text < target && self.place.raw < raw.len() {
            // A byte gives at most three, so a quarter of the distance cannot overshoot.
            let step = ((target - self.place.text) / 4).clamp(1, 4096);
            let bytes = &raw[self.place.raw..raw.len().min(self.place.raw + step)];
            self.scratch.resize(3 * step + 16, 0);
            let (_, read, written, _) =
                self.decoder.decode_to_utf8(bytes, &mut self.scratch, false);
            self.place = Place { text: self.place.text + written, raw: self.place.raw + read };
        }
        self.place.raw
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, GB18030, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

    use super::*;
    use crate::text::splice::apply;

    #[test]
    fn a_change_lands_on_the_same_characters_in_any_bytes() {
        let mut random = fastrand::Rng::with_seed(4);
        for encoding in [UTF_8, UTF_16LE, UTF_16BE, SHIFT_JIS, GB18030, BIG5, WINDOWS_1252] {
            let marker = encode("\n\n<x>", encoding).unwrap();
            for _ in 0..500 {
                let len = 2 * random.usize(..40);
                let noise: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(len).collect();
                let raw = [&noise[..], &marker, &noise].concat();
                let decoded = Decoded::new(&raw, encoding);
                assert_eq!(decoded.text, encoding.decode_without_bom_handling(&raw).0);
                let x = decoded.text.find("\n<x>").unwrap() + 2;
                let splices = decoded.raw_splices(&raw, vec![Splice::new(x..x + 1, "y")]).unwrap();
                let changed = encode("\n\n<y>", encoding).unwrap();
                assert_eq!(apply(&raw, &splices), [&noise[..], &changed, &noise].concat());
                assert_eq!(decoded.text_splices(&raw, &splices), [Splice::new(x..x + 1, "y")]);
            }
        }
    }
}
