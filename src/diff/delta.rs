//! Git's binary deltas: two sizes, and then instructions that copy from the old bytes or add new ones.

/// A copy of this size is written as one of size 0.
const LARGEST_SHORT_COPY: usize = 0x10000;

pub(crate) struct Delta<'a> {
    old_size: u64,
    /// The size that it claims its result has.
    pub new_size: u64,
    instructions: &'a [u8],
}

impl<'a> Delta<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let (old_size, new_size) = (size(&mut bytes)?, size(&mut bytes)?);
        Some(Self { old_size, new_size, instructions: bytes })
    }

    /// `None` if it is damaged, or made for other bytes. It never grows past `new_size`.
    pub fn apply(&self, old: &[u8]) -> Option<Vec<u8>> {
        let (mut rest, mut new) = (self.instructions, Vec::new());
        while let Some(&code) = rest.split_off_first() {
            let piece = match code {
                0 => return None,
                1..0x80 => rest.split_off(..usize::from(code))?,
                _ => {
                    let start = sparse_number(code & 0x0f, &mut rest)?;
                    let len = sparse_number(code >> 4 & 0x07, &mut rest)?;
                    old.get(start..)?.get(..if len == 0 { LARGEST_SHORT_COPY } else { len })?
                }
            };
            if (new.len() + piece.len()) as u64 > self.new_size {
                return None;
            }
            new.extend_from_slice(piece);
        }
        (old.len() as u64 == self.old_size && new.len() as u64 == self.new_size).then_some(new)
    }
}

/// Seven bits to a byte, lowest first. The high bit says that more follow.
fn size(rest: &mut &[u8]) -> Option<u64> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let byte = *rest.split_off_first()?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(size);
        }
    }
    None
}

/// A number of which only the bytes that `present` has a bit for are written, lowest first.
fn sparse_number(present: u8, rest: &mut &[u8]) -> Option<usize> {
    let mut bytes = (0..4).filter(|byte| present >> byte & 1 == 1);
    bytes.try_fold(0, |number, byte| {
        Some(number | usize::from(*rest.split_off_first()?) << (8 * byte))
    })
}
