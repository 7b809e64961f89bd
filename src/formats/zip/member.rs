//! Reading a member. One that is small enough is decoded and checked whole, before any byte is handed out.

use super::Zip;
use super::directory::{Item, Structure, failure, name_checksum};
use super::large::Large;
use crate::formats::codec::Codec;
use crate::formats::scratch::Scratch;
use crate::formats::{Archive, Member, checksum_holds, even_block};
use crate::source::{Bytes, Source};
use crate::{Error, Result};
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

pub const STORED: u16 = 0;
pub const DEFLATE: u16 = 8;
const ZSTD: [u16; 2] = [93, 20];
/// The largest member that is one block.
const WHOLE: u64 = 2 << 20;

/// Refuses what cannot be read, by the directory's word alone.
pub fn check_readable(structure: &Structure, item: &Item) -> Result<()> {
    let (file, size) = (structure.get_ref().0.name(), item.place.uncompressed_size_hint());
    match item.method {
        _ if item.encrypted => {
            Err(Error::new(libc::EACCES, file, "it is encrypted, and ZIP encryption is not supported"))
        }
        _ if size > i64::MAX as u64 || (size == 0 && item.checksum != 0) => {
            Err(Error::damaged(file, "its size is wrong"))
        }
        STORED if item.place.compressed_size_hint() != size => Err(Error::damaged(file, "its two sizes differ")),
        STORED | DEFLATE => Ok(()),
        method if ZSTD.contains(&method) => {
            Codec::Zstd.missing_feature().map_or(Ok(()), |name| Err(Error::not_built(file, name)))
        }
        method => {
            let name = rawzip::CompressionMethod::new(method).name().unwrap_or("unknown");
            Err(Error::new(libc::ENOTSUP, file, format!("compression method {method} ({name}) is not supported")))
        }
    }
}

/// Where a member's stored bytes are.
fn locate(structure: &Structure, item: &Item) -> Result<Range<u64>> {
    let source = &*structure.get_ref().0;
    let entry = structure.get_entry(item.place).map_err(|error| failure(source, error))?;
    let (start, end) = entry.compressed_data_range();
    source.check_range(start, end - start)?;
    let is_named = |buffer: &mut [u8]| {
        entry
            .local_header(buffer)
            .map(|local| checksum_holds(name_checksum(local.file_path().as_bytes()), item.name_checksum))
    };
    if !is_named(&mut [0; 512]).or_else(|_| is_named(&mut vec![0; 1 << 17])).map_err(|error| failure(source, error))? {
        return Err(damaged(source, "its local header has another name"));
    }
    Ok(start..end)
}

pub fn damaged(source: &dyn Source, cause: &'static str) -> Error {
    source.confirm_unchanged().err().unwrap_or_else(|| Error::damaged(source.name(), cause))
}

/// Fills `into`, which has the member's size.
pub fn read_whole(structure: &Structure, item: &Item, into: &mut [u8]) -> Result<()> {
    check_readable(structure, item)?;
    let (source, place) = (&*structure.get_ref().0, locate(structure, item)?);
    if item.method == STORED {
        source.read_at(place.start, into)?;
    } else {
        // No compressor makes a stream this much longer than its input.
        let mut packed = Scratch::new((place.end - place.start).min(2 * WHOLE) as usize);
        source.read_at(place.start, &mut packed)?;
        if !if item.method == DEFLATE { inflate(&packed, into) } else { Codec::Zstd.decode(&packed, into) } {
            return Err(damaged(source, "it does not decode to its declared size"));
        }
    }
    if checksum_holds(crc32fast::hash(into), item.checksum) {
        Ok(())
    } else {
        Err(damaged(source, "it is damaged (wrong checksum)"))
    }
}

fn inflate(packed: &[u8], into: &mut [u8]) -> bool {
    thread_local!(static DECODER: Cell<Option<libdeflater::Decompressor>> = const { Cell::new(None) });
    let mut decoder = DECODER.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let decoded = decoder.deflate_decompress(packed, into);
    let _ = DECODER.try_with(|kept| kept.set(Some(decoder)));
    decoded == Ok(into.len())
}

pub struct ZipMember {
    zip: Arc<Zip>,
    item: Item,
    node: u64,
    large: Option<Box<Large>>,
}

impl ZipMember {
    pub fn new(zip: Arc<Zip>, item: Item, node: u64) -> Self {
        Self { zip, item, node, large: None }
    }

    fn read(&mut self, start: u64, into: &mut [u8]) -> Result<usize> {
        let (structure, size) = (&self.zip.structure, self.size());
        if size <= WHOLE {
            return read_whole(structure, &self.item, &mut into[..size as usize]).map(|()| size as usize);
        }
        let large = match &mut self.large {
            Some(large) => large,
            none => none.insert(Box::new(Large::new(self.item, locate(structure, &self.item)?))),
        };
        large.read(self.zip.source(), start, into)
    }
}

impl Member for ZipMember {
    fn size(&self) -> u64 {
        self.item.place.uncompressed_size_hint()
    }

    fn block_at(&self, offset: u64) -> Range<u64> {
        even_block(offset, if self.size() <= WHOLE { WHOLE } else { Large::BLOCK }, self.size())
    }

    fn read_blocks(&mut self, start: u64, into: &mut [u8]) -> Result<usize> {
        self.read(start, into).map_err(|error| error.in_member(self.zip.catalog.path(self.node)))
    }

    fn view(&mut self) -> Option<Bytes> {
        let place = locate(&self.zip.structure, Some(&self.item).filter(|item| item.method == STORED)?).ok()?;
        let bytes = self.zip.source().view(place.start, self.size().try_into().ok()?)?;
        checksum_holds(crc32fast::hash(&bytes), self.item.checksum).then_some(bytes)
    }

    fn is_secret(&self) -> bool {
        self.zip.source().is_secret()
    }
}
