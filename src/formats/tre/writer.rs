//! Writing a whole archive.

use super::blocks::write_blocks;
use super::cipher::{Cipher, Part, Seal};
use super::header::{Header, Metadata};
use super::layout::{HEADER_FRAME, MAX_HEADER, ORDINARY_VERSION, PAGE, PATCH_VERSION, SUPERBLOCK, Superblock};
use super::plan::{Origin, Plan};
use super::reader::Tre;
use super::volume::Volume;
use crate::formats::{Entry, Patch};
use crate::source::{Replacement, try_append};
use crate::{Error, Result};
use std::io::Read;
use std::sync::Arc;

/// Index pages are written once this many bytes of them have gathered.
const INDEX_BYTES_PER_WRITE: usize = 256 << 10;

/// What goes for the archive as a whole.
#[derive(Clone, Default)]
pub struct Settings {
    /// The header's fields.
    pub metadata: Metadata,
    /// The share of parity: 0 to 100.
    pub parity_percent: u8,
    /// The cipher and its id.
    pub cipher: Option<(u32, Arc<dyn Cipher>)>,
    /// Makes the archive a patch for this one's base.
    pub patch: Option<Patch>,
    /// The identity to record, which for a patch is its result. `None` derives it from the files.
    pub identity: Option<[u8; 16]>,
}

/// A file that is open for packing.
pub struct FileContent {
    /// Its bytes.
    pub reader: Box<dyn Read + Send>,
    /// Its archive and its entry there, if it comes from a `.tre`, whose blocks may not need compressing again.
    pub member: Option<(Arc<Tre>, Entry)>,
}

/// Where the packer gets the files of a [`Plan`].
pub trait Content: Sync {
    /// Opens the file that was planned at `path`. Any of the packer's threads may call this.
    fn open(&self, origin: Origin, path: &[u8]) -> Result<FileContent>;

    /// Is told that so many more bytes are packed, on the thread that called [`write()`].
    fn advance(&self, bytes: u64);
}

/// Writes the archive that `plan` describes into `out`.
pub fn write(mut plan: Plan, settings: &Settings, content: &dyn Content, out: &Replacement) -> Result<()> {
    let (slots_at, slot_count) = plan.finish()?;
    let mut header = Header {
        metadata: settings.metadata.clone(),
        slots_at,
        slot_count,
        identity: None,
        compression: Some(plan.compression),
        patch: settings.patch.clone(),
        deletions: plan.totals().deletions as u32,
    };
    // The identity is not known yet, but its length is fixed.
    let mut superblock = new_superblock(settings, header.encode().len(), plan.index.len())?;
    let seal = settings.cipher.clone().map(|(_, cipher)| Seal { cipher, salt: superblock.id });

    let (blocks, mut identity) = write_blocks(&plan, content, seal.as_ref(), out, superblock.layout().data.start)?;
    superblock.data_len = plan.place_blocks(&blocks, superblock.seal_len());
    if let Some(patch) = &settings.patch {
        // An edited patch gives a tree that cannot be seen from here. Its identity need only differ from all others.
        identity.add_file(&patch.result, 0, 0);
    }
    header.identity = Some(settings.identity.unwrap_or(identity.finish()));
    let header = header.encode();
    if seal.is_none() {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        hasher.update(&header);
        hasher.update(&plan.index);
        superblock.id = hasher.digest128().to_le_bytes();
    }

    write_frames(&superblock, seal.as_ref(), &header, &plan.index, out)?;
    write_superblocks(&superblock, 0, out)?;
    Volume::new(Arc::new(out.source()?), 0, superblock).write_parity(out)
}

/// A superblock that still lacks the data's length, and, unless there is a cipher, its id.
fn new_superblock(settings: &Settings, header_len: usize, index_len: usize) -> Result<Superblock> {
    if header_len > MAX_HEADER {
        return Err(Error::invalid("", "metadata is limited to 1 MiB"));
    }
    if settings.parity_percent > 100 {
        return Err(Error::invalid("", "parity is limited to 100 percent"));
    }
    let mut superblock = Superblock {
        version: if settings.patch.is_some() { PATCH_VERSION } else { ORDINARY_VERSION },
        tag_len: 0,
        cipher: 0,
        id: [0; 16],
        header_len: header_len as u32,
        index_len: index_len as u32,
        data_len: 0,
        parity_percent: settings.parity_percent,
    };
    if let Some((id, cipher)) = &settings.cipher {
        superblock.cipher = *id;
        superblock.tag_len = cipher.tag_len() as u16;
        getrandom::fill(&mut superblock.id).map_err(|error| Error::damaged("", error.to_string()))?;
    }
    Ok(superblock)
}

/// Writes both copies of the header and the index.
fn write_frames(
    superblock: &Superblock,
    seal: Option<&Seal>,
    header: &[u8],
    index: &[u8],
    out: &Replacement,
) -> Result<()> {
    let append_frame = |frames: &mut Vec<u8>, number: u32, plain: &[u8]| {
        let start = frames.len();
        try_append(frames, plain)?;
        match seal {
            Some(seal) if number == HEADER_FRAME => seal.encrypt(Part::Header, 0, frames, start)?,
            Some(seal) => seal.encrypt(Part::Index, number.into(), frames, start)?,
            None => {}
        }
        let checksum = superblock.frame_checksum(number, &frames[start..]);
        try_append(frames, &checksum.to_le_bytes())
    };

    let mut frames = Vec::new();
    let mut offsets = superblock.layout().copies;
    append_frame(&mut frames, HEADER_FRAME, header)?;
    for (page, number) in index.chunks(PAGE).zip(0..) {
        append_frame(&mut frames, number, page)?;
        let is_last = number == superblock.pages() - 1;
        if is_last || frames.len() >= INDEX_BYTES_PER_WRITE {
            for offset in &mut offsets {
                out.write_at(*offset, &frames)?;
                *offset += frames.len() as u64;
            }
            frames.clear();
        }
    }
    Ok(())
}

/// Writes both superblocks of an archive that starts at `base`.
pub(super) fn write_superblocks(superblock: &Superblock, base: u64, out: &Replacement) -> Result<()> {
    let bytes = superblock.encode();
    out.write_at(base, &bytes)?;
    out.write_at(base + superblock.layout().size - SUPERBLOCK as u64, &bytes)
}

#[cfg(not(feature = "parity"))]
impl Volume {
    pub(super) fn write_parity(&self, out: &Replacement) -> Result<()> {
        match self.layout.parity {
            Some(_) => Err(Error::not_built(out.name(), "parity")),
            None => Ok(()),
        }
    }
}
