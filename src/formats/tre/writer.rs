//! Writing a whole archive.

use super::blocks::BlockWriter;
use super::cipher::{Cipher, Part, Seal};
use super::header::{Header, Metadata};
use super::layout::{FORMAT_VERSION, HEADER_FRAME, MAX_HEADER, PAGE, SUPERBLOCK, Superblock};
use super::plan::Plan;
use super::volume::Volume;
use crate::formats::codec::Codec;
use crate::source::Replacement;
use crate::{Error, Result};
use std::io::Read;
use std::sync::Arc;

/// How files with the "compressed" attribute are packed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    /// Zstandard, tuned for loading and seeking.
    #[default]
    Default,
    /// LZ4, which decodes faster still.
    Fast,
    /// Zstandard at its smallest, in large blocks.
    Best,
}

impl Compression {
    /// The codec that it uses.
    pub fn codec(self) -> Codec {
        if self == Self::Fast { Codec::Lz4 } else { Codec::Zstd }
    }
}

/// What goes for the archive as a whole.
#[derive(Clone, Default)]
pub struct Settings {
    /// The header's fields.
    pub metadata: Metadata,
    /// The codec and its effort.
    pub compression: Compression,
    /// The share of parity: 0 to 100.
    pub parity_percent: u8,
    /// The cipher and its id.
    pub cipher: Option<(u32, Arc<dyn Cipher>)>,
}

/// Where the packer gets the files of a [`Plan`]. Any of its threads may call.
pub trait Content: Sync {
    /// Opens the file that was planned at `path`.
    fn open(&self, path: &[u8]) -> Result<Box<dyn Read + Send>>;

    /// Is told that so many more bytes are packed.
    fn advance(&self, bytes: u64);
}

/// Writes the archive that `plan` describes into `out`.
pub fn write(mut plan: Plan, settings: &Settings, content: &dyn Content, out: &Replacement) -> Result<()> {
    let (slots_at, slot_count) = plan.add_slots()?;
    let header = Header { metadata: settings.metadata.clone(), slots_at, slot_count }.encode();
    if header.len() > MAX_HEADER || settings.parity_percent > 100 {
        return Err(Error::invalid(out.name(), "metadata is limited to 1 MiB, and parity to 100 percent"));
    }
    let mut superblock = Superblock {
        version: FORMAT_VERSION,
        tag_len: settings.cipher.as_ref().map_or(0, |(_, cipher)| cipher.tag_len() as u16),
        cipher: settings.cipher.as_ref().map_or(0, |(id, _)| *id),
        id: [0; 16],
        header_len: header.len() as u32,
        index_len: plan.index.len() as u32,
        data_len: 0,
        parity_percent: settings.parity_percent,
    };
    if settings.cipher.is_some() {
        getrandom::fill(&mut superblock.id).map_err(|error| Error::damaged(out.name(), error.to_string()))?;
    }
    let seal = settings.cipher.clone().map(|(_, cipher)| Seal { cipher, salt: superblock.id });

    let (data_start, best) = (superblock.layout().data.start, settings.compression == Compression::Best);
    let blocks = BlockWriter { out, data_start, best, seal: seal.as_ref() }.write(&plan, content)?;
    superblock.data_len = plan.place_blocks(&blocks, superblock.seal_len());
    if seal.is_none() {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        [&header, &plan.index].into_iter().for_each(|part| hasher.update(part));
        superblock.id = hasher.digest128().to_le_bytes();
    }
    write_frames(&superblock, seal.as_ref(), &header, &plan.index, out)?;
    write_superblocks(&superblock, 0, out)?;
    Volume::new(Arc::new(out.source()?), 0, superblock).write_parity(out)
}

fn write_frames(
    superblock: &Superblock,
    seal: Option<&Seal>,
    header: &[u8],
    index: &[u8],
    out: &Replacement,
) -> Result<()> {
    let (copies, mut pending) = (superblock.layout().copies, Vec::new());
    let pages = index.chunks(PAGE).zip(0..).map(|(page, number)| (page, number, Part::Index, number));
    for (plain, number, part, block) in [(header, HEADER_FRAME, Part::Header, 0)].into_iter().chain(pages) {
        let start = pending.len();
        pending.extend_from_slice(plain);
        if seal.is_some_and(|seal| !seal.close(part, block.into(), &mut pending, start)) {
            return Err(Error::damaged(out.name(), "the cipher failed to encrypt the header or the index"));
        }
        pending.extend(superblock.frame_checksum(number, &pending[start..]).to_le_bytes());
        if pending.len() >= 1 << 18 || number == superblock.pages() - 1 {
            let offset = superblock.frame(number).end - pending.len() as u64;
            copies.iter().try_for_each(|copy| out.write_at(copy + offset, &pending))?;
            pending.clear();
        }
    }
    Ok(())
}

pub(super) fn write_superblocks(superblock: &Superblock, base: u64, out: &Replacement) -> Result<()> {
    let last = superblock.layout().size - SUPERBLOCK as u64;
    [0, last].into_iter().try_for_each(|offset| out.write_at(base + offset, &superblock.encode()))
}

#[cfg(not(feature = "parity"))]
impl Volume {
    pub(super) fn write_parity(&self, out: &Replacement) -> Result<()> {
        self.layout.parity.map_or(Ok(()), |_| Err(Error::not_built(out.name(), "parity")))
    }
}
