//! The bytes of a manifest's file, and of the file of stamps.
//!
//! `docs/journal.md` gives the layout. It is a promise: every later release must read it.

use jiff::Timestamp;

use super::manifest::{Digest, Item, Manifest, Node, Omission, Place, Version};
use crate::tree::Mode;

const MANIFEST: &[u8] = b"GXM1";
const STAMPS: &[u8] = b"GXS1";
/// In place of a file's permission bits.
const LINK: u64 = 0o120000;

/// What one manifest file holds.
pub(super) struct Layer {
    pub time: Timestamp,
    /// The whole manifest that this one lists its changes to. Without one, it is whole itself.
    pub base: Option<u64>,
    pub manifest: Manifest,
}

/// The newest manifest, and what its files looked like.
pub(super) struct Stamps {
    pub manifest: u64,
    pub head: Option<String>,
    /// One for each item, in order.
    pub stamps: Vec<u64>,
}

pub(super) fn encode(time: Timestamp, base: Option<u64>, manifest: &Manifest) -> Vec<u8> {
    let mut out = Writer(MANIFEST.to_vec());
    out.number(time.as_microsecond().unsigned_abs()).number(base.unwrap_or(0));
    out.bytes(manifest.root.as_str().as_bytes());
    for (folder, items) in &manifest.folders {
        out.bytes(folder.as_str().as_bytes()).number(items.len() as u64);
        items.iter().for_each(|item| _ = out.bytes(item.name.as_bytes()).node(item.node));
    }
    out.sealed()
}

impl Layer {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut from = Reader::unsealed(bytes, MANIFEST)?;
        let time = Timestamp::from_microsecond(from.number()?.try_into().ok()?).ok()?;
        let base = Some(from.number()?).filter(|&base| base != 0);
        let mut manifest = Manifest { root: from.text()?.try_into().ok()?, ..Manifest::default() };
        while !from.0.is_empty() {
            let (folder, count) = (from.text()?.try_into().ok()?, from.number()?);
            let mut items = Vec::with_capacity(from.0.len().min(count as usize));
            for _ in 0..count {
                items.push(Item { name: from.text()?, node: from.node()?, stamp: 0 });
            }
            manifest.folders.insert(folder, items);
        }
        Some(Self { time, base, manifest })
    }
}

impl Stamps {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer(STAMPS.to_vec());
        out.number(self.manifest).bytes(self.head.as_deref().unwrap_or_default().as_bytes());
        out.0.extend(self.stamps.iter().flat_map(|stamp| stamp.to_le_bytes()));
        out.sealed()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut from = Reader::unsealed(bytes, STAMPS)?;
        let (manifest, head) = (from.number()?, Some(from.text()?).filter(|it| !it.is_empty()));
        let stamps = from.0.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();
        Some(Self { manifest, head, stamps })
    }
}

struct Writer(Vec<u8>);

impl Writer {
    /// As LEB128.
    fn number(&mut self, mut number: u64) -> &mut Self {
        while number > 0x7f {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.number(bytes.len() as u64).0.extend_from_slice(bytes);
        self
    }

    fn node(&mut self, node: Node) -> &mut Self {
        let Version { id, size, mode, place } = match node {
            Node::Absent => return self.number(0),
            Node::Folder => return self.number(1),
            Node::LeftOut(why) => return self.number(2).number(why as u64),
            Node::File(version) => version,
        };
        let bits = match mode {
            Mode::File(bits) => bits.into(),
            Mode::New { executable: true } => 0o755,
            Mode::New { executable: false } => 0o644,
            Mode::Link => LINK,
        };
        self.number(3).bytes(id.as_bytes()).number(size).number(bits);
        match place {
            Place::Nowhere => self.number(0),
            Place::Git => self.number(1),
            Place::Copy => self.number(2),
            Place::Pack { pack, at } => self.number(3).number(pack).number(at.into()),
        }
    }

    fn sealed(mut self) -> Vec<u8> {
        self.0.extend(crc32fast::hash(&self.0).to_le_bytes());
        self.0
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn unsealed(bytes: &'a [u8], magic: &[u8]) -> Option<Self> {
        let (body, sum) = bytes.split_last_chunk()?;
        body.strip_prefix(magic).filter(|_| crc32fast::hash(body).to_le_bytes() == *sum).map(Self)
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len: usize = self.number()?.try_into().ok()?;
        self.0.split_off(..len)
    }

    fn text(&mut self) -> Option<String> {
        str::from_utf8(self.bytes()?).ok().map(str::to_owned)
    }

    fn node(&mut self) -> Option<Node> {
        use Omission::*;
        Some(match self.number()? {
            0 => Node::Absent,
            1 => Node::Folder,
            2 => {
                let number = self.number()?;
                let mut known = [Ignored, Denied, Repository, TooLarge, NoRoom].into_iter();
                Node::LeftOut(known.find(|&why| why as u64 == number).unwrap_or(Unreadable))
            }
            3 => Node::File(self.version()?),
            _ => return None,
        })
    }

    fn version(&mut self) -> Option<Version> {
        let (id, size) = (Digest::new(self.bytes()?)?, self.number()?);
        let mode = match self.number()? {
            LINK => Mode::Link,
            bits => Mode::File(bits as u32 & 0o7777),
        };
        let place = match self.number()? {
            0 => Place::Nowhere,
            1 => Place::Git,
            2 => Place::Copy,
            3 => Place::Pack { pack: self.number()?, at: self.number()?.try_into().ok()? },
            _ => return None,
        };
        Some(Version { id, size, mode, place })
    }
}
