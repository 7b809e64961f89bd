//! Reading a member. A small one is decoded and checked whole; a large one is a [`Stream`] that all its handles share.

use super::Zip;
use super::directory::Item;
use super::encryption::{Encryption, Key};
use super::local_header;
use super::methods::{self, DEFLATE, STORED, ZSTD};
use super::packed::Packed;
use crate::formats::codec::Codec;
use crate::formats::seekable::{CHUNK, Stream, WRONG_CHECKSUM};
use crate::formats::{Archive, Member, checksum_holds, even_block};
use crate::os::Output;
use crate::os::inflate::inflate_all;
use crate::source::{Bytes, try_zeroed};
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The largest member that is one block.
const LARGEST_SMALL: u64 = 2 << 20;
/// For a stored member up to this size, a copy costs less than a second system call.
const LARGEST_COPIED: u64 = 16 << 10;

impl Zip {
    /// Refuses a member that cannot be read, and gives its key if it is encrypted.
    #[inline]
    pub(super) fn admit(&self, item: &Item) -> Result<Option<Key>> {
        let file = self.source().name();
        if item.encryption == Encryption::Unsupported {
            return Err(Error::new(libc::ENOTSUP, file, "it is encrypted in a way that is not supported"));
        }
        methods::check_supported(item.method, file)?;
        if item.size > i64::MAX as u64 || (item.size == 0 && item.checksum != 0) {
            return Err(Error::damaged(file, "its size is wrong"));
        }
        if item.encryption != Encryption::None {
            return self.find_key(item).map(Some);
        }
        if item.method == STORED && item.stored_size != item.size {
            return Err(Error::damaged(file, "its two sizes differ"));
        }
        Ok(None)
    }

    /// Tries the passwords. Some wrong ones pass a member's quick check, and only decoding it shows them up.
    fn find_key(&self, item: &Item) -> Result<Key> {
        let stored = local_header::locate(self.source(), item)?;
        let mut keys = Vec::new();
        for password in self.passwords.iter() {
            keys.extend(item.encryption.try_password(password, self.shared_source(), &stored)?);
        }
        // Otherwise the first read is left to find out, and it fails in the same way.
        let must_prove = keys.len() > 1 || (item.size <= LARGEST_SMALL && !self.has_proven_password.load(Relaxed));
        for key in keys {
            if !must_prove || self.decodes_with(item, &key)? {
                return Ok(key);
            }
        }
        let cause = match self.passwords.iter().next() {
            None => "it is encrypted, and no password was given",
            Some(_) => "the password is wrong, or it is damaged",
        };
        Err(Error::new(libc::EACCES, self.source().name(), cause))
    }

    fn decodes_with(&self, item: &Item, key: &Key) -> Result<bool> {
        let mut member = self.new_stream(item, Some(key))?.open(b"", 0..item.size, item.recorded_checksum());
        let mut first_block = try_zeroed(item.size.min(CHUNK) as usize)?;
        match member.read_blocks(0, Output::new(&mut first_block)) {
            Err(error) if error.errno() == libc::EACCES => Ok(false),
            Err(error) => Err(error),
            Ok(_) => {
                self.has_proven_password.fetch_or(item.size > 0, Relaxed);
                Ok(true)
            }
        }
    }

    /// Decodes and checks all of a member that has been [admitted](Self::admit), into a buffer of its size.
    pub(super) fn read_whole(&self, item: &Item, key: Option<&Key>, into: &mut Output) -> Result<()> {
        if self.read_quickly(item, into).is_some_and(|bytes| crc32fast::hash(bytes) == item.checksum) {
            return Ok(());
        }
        let bytes = self.packed(item, key)?.decode_into(into)?;
        if item.recorded_checksum().is_some_and(|recorded| !checksum_holds(crc32fast::hash(bytes), recorded)) {
            return Err(item.encryption.secrecy().damaged(self.source(), WRONG_CHECKSUM));
        }
        Ok(())
    }

    /// Decodes a usual member with as few system calls as can be. Any failure is left for the general way to explain.
    #[inline]
    fn read_quickly<'a>(&self, item: &Item, into: &'a mut Output) -> Option<&'a mut [u8]> {
        if item.encryption != Encryption::None || !matches!(item.method, STORED | DEFLATE | ZSTD) {
            return None;
        }
        if item.method == STORED && item.size > LARGEST_COPIED {
            let (_, header_len) = local_header::read_with_data(self.source(), item, 0)?;
            return self.source().read_into(item.offset + header_len as u64, into).ok();
        }
        if item.stored_size > LARGEST_SMALL {
            return None;
        }
        let (bytes, header_len) = local_header::read_with_data(self.source(), item, item.stored_size)?;
        let stored = bytes.get(header_len..header_len + item.stored_size as usize)?;
        match item.method {
            STORED => Some(into.copy_from(stored)),
            DEFLATE => inflate_all(stored, into).ok(),
            _ => Codec::Zstd.decode_into(stored, into).ok()?,
        }
    }

    fn packed(&self, item: &Item, key: Option<&Key>) -> Result<Packed> {
        let range = local_header::locate(self.source(), item)?;
        Ok(Packed { source: self.shared_source().clone(), item: *item, range, key: key.cloned() })
    }

    fn new_stream(&self, item: &Item, key: Option<&Key>) -> Result<Arc<Stream>> {
        let packed = self.packed(item, key)?;
        Ok(Stream::new(&self.cache, self.shared_source().clone(), item.size, item.encryption.secrecy(), packed))
    }

    /// The stream of a large member, which is made when the first handle reads it.
    fn shared_stream(&self, node: u64, item: &Item, key: Option<&Key>) -> Result<Arc<Stream>> {
        if let Some(stream) = self.streams.read(|streams| streams.get(&node).cloned()) {
            return Ok(stream);
        }
        let stream = self.new_stream(item, key)?;
        Ok(self.streams.write(|streams| streams.entry(node).or_insert_with(|| stream.clone()).clone()))
    }
}

/// An open member.
pub struct ZipMember {
    zip: Arc<Zip>,
    node: u64,
    item: Item,
    key: Option<Key>,
    /// The handle on the shared stream, once part of a large member has been read.
    in_stream: Option<Box<dyn Member>>,
}

impl ZipMember {
    pub fn new(zip: Arc<Zip>, node: u64, item: Item, key: Option<Key>) -> Self {
        Self { zip, node, item, key, in_stream: None }
    }

    fn path(&self) -> &[u8] {
        self.zip.catalog.path(self.node)
    }

    fn open_in_stream(&self) -> Result<Box<dyn Member>> {
        let stream = self.zip.shared_stream(self.node, &self.item, self.key.as_ref());
        let stream = stream.map_err(|error| error.in_member(self.path()))?;
        Ok(stream.open(self.path(), 0..self.item.size, self.item.recorded_checksum()))
    }
}

impl Member for ZipMember {
    fn size(&self) -> u64 {
        self.item.size
    }

    fn block_at(&self, offset: u64) -> Range<u64> {
        let block = if self.item.size <= LARGEST_SMALL { LARGEST_SMALL } else { CHUNK };
        even_block(offset, block, self.item.size)
    }

    fn read_blocks(&mut self, start: u64, into: &mut Output) -> Result<usize> {
        if start == 0 && into.len() as u64 >= self.item.size {
            let size = self.item.size as usize;
            let read = self.zip.read_whole(&self.item, self.key.as_ref(), &mut into[..size]);
            return read.map(|()| size).map_err(|error| error.in_member(self.path()));
        }
        let in_stream = match self.in_stream.take() {
            Some(in_stream) => in_stream,
            None => self.open_in_stream()?,
        };
        self.in_stream.insert(in_stream).read_blocks(start, into)
    }

    fn view(&mut self) -> Option<Bytes> {
        if self.item.method != STORED || self.key.is_some() {
            return None;
        }
        let source = self.zip.source();
        let stored = local_header::locate(source, &self.item).ok()?;
        let bytes = source.view(stored.start, self.item.size.try_into().ok()?)?;
        checksum_holds(crc32fast::hash(&bytes), self.item.checksum).then_some(bytes)
    }

    fn is_secret(&self) -> bool {
        self.key.is_some() || self.zip.source().is_secret()
    }
}
