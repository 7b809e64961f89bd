//! Reading a member. One that is small enough is decoded and checked whole, before any byte is handed out.

use super::Zip;
use super::directory::{Item, name_checksum};
use super::large::Large;
use crate::formats::codec::Codec;
use crate::formats::fields::Fields;
use crate::formats::scratch::Scratch;
use crate::formats::{Archive, Member, checksum_holds, even_block};
use crate::os::Output;
use crate::source::{Bytes, Source};
use crate::{Error, Result};
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

pub const STORED: u16 = 0;
pub const DEFLATE: u16 = 8;
const ZSTD: [u16; 2] = [93, 20];
/// The largest member that is one block.
const WHOLE: u64 = 2 << 20;
/// The length of a local header before its name.
const LOCAL_HEADER: u64 = 30;

/// Refuses what cannot be read, by the directory's word alone.
pub fn check_readable(source: &dyn Source, item: &Item) -> Result<()> {
    let (file, size) = (source.name(), item.size);
    match item.method {
        _ if item.encrypted => {
            Err(Error::new(libc::EACCES, file, "it is encrypted, and ZIP encryption is not supported"))
        }
        _ if size > i64::MAX as u64 || (size == 0 && item.checksum != 0) => {
            Err(Error::damaged(file, "its size is wrong"))
        }
        STORED if item.stored_size != size => Err(Error::damaged(file, "its two sizes differ")),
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

/// Where a member's stored bytes are. Given too are the bytes from its local header on, which take in the first `ahead`
/// stored ones unless that header is unusually long: one system call then does for a small member.
fn locate(source: &dyn Source, item: &Item, ahead: u64) -> Result<(Range<u64>, Scratch)> {
    source.check_range(item.offset, LOCAL_HEADER)?;
    let mut head = Scratch::new((source.size() - item.offset).min(LOCAL_HEADER + 226 + ahead) as usize);
    source.read_at(item.offset, &mut head)?;
    let mut lengths = Fields(&head[26..]);
    let (true, Some(name_len), Some(extra_len)) = (head.starts_with(b"PK\x03\x04"), lengths.u16(), lengths.u16())
    else {
        return Err(damaged(source, "its local header is damaged"));
    };
    let name_at = item.offset + LOCAL_HEADER;
    let name = match lengths.bytes(name_len.into()) {
        Some(name) => name_checksum(name),
        None => name_checksum(&source.read_vec(name_at, name_len.into())?),
    };
    if !checksum_holds(name, item.name_checksum) {
        return Err(damaged(source, "its local header has another name"));
    }
    let start = name_at + u64::from(name_len) + u64::from(extra_len);
    source.check_range(start, item.stored_size).map(|()| (start..start + item.stored_size, head))
}

pub fn damaged(source: &dyn Source, cause: &'static str) -> Error {
    source.confirm_unchanged().err().unwrap_or_else(|| Error::damaged(source.name(), cause))
}

/// Fills `into`, which has the size of a member that is [readable](check_readable).
pub fn read_whole(source: &dyn Source, item: &Item, into: &mut [u8]) -> Result<()> {
    // No compressor makes a stream this much longer than its input.
    let len = item.stored_size.min(2 * WHOLE);
    let is_direct = item.method == STORED && len > 8 << 10;
    let (place, head) = locate(source, item, if is_direct { 0 } else { len })?;
    if is_direct {
        source.read_at(place.start, into)?;
    } else {
        let at_hand = head.get((place.start - item.offset) as usize..).and_then(|rest| rest.get(..len as usize));
        let packed =
            at_hand.map_or_else(|| source.read_vec(place.start, len).map(Cow::Owned), |packed| Ok(packed.into()))?;
        match item.method {
            STORED => into.copy_from_slice(&packed),
            DEFLATE if inflate(&packed, into) => {}
            method if ZSTD.contains(&method) && Codec::Zstd.decode(&packed, into) => {}
            _ => return Err(damaged(source, "it does not decode to its declared size")),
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
        let (source, size) = (self.zip.source(), self.size());
        if size <= WHOLE {
            return read_whole(source, &self.item, &mut into[..size as usize]).map(|()| size as usize);
        }
        let large = match &mut self.large {
            Some(large) => large,
            none => none.insert(Box::new(Large::new(self.item, locate(source, &self.item, 0)?.0))),
        };
        large.read(source, start, into)
    }
}

impl Member for ZipMember {
    fn size(&self) -> u64 {
        self.item.size
    }

    fn block_at(&self, offset: u64) -> Range<u64> {
        even_block(offset, if self.size() <= WHOLE { WHOLE } else { Large::BLOCK }, self.size())
    }

    fn read_blocks(&mut self, start: u64, into: &mut Output) -> Result<usize> {
        let room = (self.size() - start).min(into.len() as u64) as usize;
        self.read(start, into[..room].zeroed()).map_err(|error| error.in_member(self.zip.catalog.path(self.node)))
    }

    fn view(&mut self) -> Option<Bytes> {
        let (place, _) = locate(self.zip.source(), Some(&self.item).filter(|item| item.method == STORED)?, 0).ok()?;
        let bytes = self.zip.source().view(place.start, self.size().try_into().ok()?)?;
        checksum_holds(crc32fast::hash(&bytes), self.item.checksum).then_some(bytes)
    }

    fn is_secret(&self) -> bool {
        self.zip.source().is_secret()
    }
}
