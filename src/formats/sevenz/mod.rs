//! 7z, read-only. Its files are ranges of blocks, and a solid archive has many files in each block.

mod bcj2;
mod block;
mod header;
mod keys;

use super::catalog::Catalog;
use super::identities::Identities;
use super::large_stack::on_large_stack;
use super::seekable::{Cache, Secrecy, Stream};
use super::stored::{check_entry_count, has_signature};
use super::{Archive, Entry, Member, Prefetch, ReadOptions, Recognised, Verbatim, Visit};
use crate::error::Context;
use crate::name::{self, Query};
use crate::os::{Kind, Output, Times};
use crate::source::{Slice, Source, try_collect, try_filled, try_zeroed};
use crate::{Error, Result};
use block::BlockCoding;
use header::Header;
use keys::Keys;
use once_cell::race::{OnceBool, OnceBox};
use sevenz_rust2::{ArchiveEntry, EncoderMethod, NtTime};
use std::collections::BTreeSet;
use std::io::Read;
use std::sync::Arc;

/// The bit of a file's attributes which says that their upper half is a Unix mode.
const HAS_UNIX_MODE: u32 = 0x8000;

/// What the decoders need. They outlive a call, parked in the cache.
struct Contents {
    source: Arc<dyn Source>,
    header: Header,
    keys: Keys,
}

impl Contents {
    fn is_encrypted(&self, block: usize) -> bool {
        block::uses(&self.header.blocks[block], EncoderMethod::ID_AES256_SHA256)
    }
}

struct SevenZ {
    contents: Arc<Contents>,
    /// Its items are the numbers of the header's files.
    catalog: Catalog,
    /// For each file, where it starts in its decoded block.
    starts: Vec<u64>,
    /// For each block, its decoded bytes, from the first time that one of its files is opened.
    streams: Vec<OnceBox<Arc<Stream>>>,
    cache: Arc<Cache>,
    /// Set once a password has decrypted a file.
    has_right_password: OnceBool,
    identities: Identities,
}

pub(super) fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if !has_signature(&**source, 0, header::SIGNATURE)? {
        return Ok(None);
    }
    let header = on_large_stack(|| header::read(&**source, &options.passwords)).about(source.name())??;
    check_entry_count(&**source, header.files.len() as u64)?;
    let mut catalog = Catalog::new(source.name(), header.files.len(), false).with_backslashes();
    for (number, file) in header.files.iter().enumerate() {
        if file.is_anti_item {
            catalog.skip(file.name.as_bytes(), "it marks a file for deletion");
        } else if file.name.is_empty() {
            // 7-Zip stores no name for what it read from a pipe, and extracts that under the archive's stem.
            let file_name = name::split_last(source.name()).1;
            let stem = name::stem_and_suffix(file_name).map_or(file_name, |(stem, _)| stem);
            catalog.add(stem, file.is_directory, number);
        } else {
            catalog.add_stored(file.name.as_bytes(), file.is_directory, number);
            if is_link(file) {
                catalog.mark_link(number);
            }
        }
    }
    catalog.check_complete()?;
    Ok(Some(Arc::new(SevenZ {
        catalog,
        starts: starts_in_blocks(&**source, &header)?,
        streams: try_filled(header.blocks.len(), OnceBox::new)?,
        cache: Cache::new(options),
        has_right_password: OnceBool::new(),
        identities: Identities::default(),
        contents: Arc::new(Contents { source: source.clone(), header, keys: Keys::new(options.passwords.clone()) }),
    })))
}

fn starts_in_blocks(source: &dyn Source, header: &Header) -> Result<Vec<u64>> {
    let sizes = try_collect(header.blocks.iter().map(|block| block.get_unpack_size()))?;
    let mut used = try_filled(sizes.len(), || 0)?;
    let mut starts = try_filled(header.files.len(), || 0)?;
    for (number, file) in header.files.iter().enumerate() {
        let Some(block) = header.stream_map.file_block_index[number] else { continue };
        if file.size > sizes[block] - used[block] {
            return Err(Error::damaged(source.name(), "it is larger than its block").in_member(file.name.as_bytes()));
        }
        starts[number] = used[block];
        used[block] += file.size;
    }
    Ok(starts)
}

fn unix_mode(file: &ArchiveEntry) -> Option<u32> {
    let has_mode = file.has_windows_attributes && file.windows_attributes & HAS_UNIX_MODE != 0;
    has_mode.then_some(file.windows_attributes >> 16)
}

/// A symbolic link is stored as a file that holds its target.
fn is_link(file: &ArchiveEntry) -> bool {
    unix_mode(file).is_some_and(|mode| mode & 0o170_000 == 0o120_000)
}

fn checksum(file: &ArchiveEntry) -> Option<u32> {
    file.has_crc.then_some(file.crc as u32)
}

impl SevenZ {
    fn header(&self) -> &Header {
        &self.contents.header
    }

    fn file(&self, node: u64) -> Option<&ArchiveEntry> {
        self.catalog.item(node).map(|number| &self.header().files[number])
    }

    /// The block that holds a file. An empty file has none.
    fn block_of(&self, number: usize) -> Option<usize> {
        self.header().stream_map.file_block_index[number].filter(|_| self.header().files[number].size > 0)
    }

    fn entry_of(&self, node: u64) -> Entry {
        let mut entry = self.catalog.entry(node, |number| self.header().files[number].size);
        let Some(number) = self.catalog.item(node).filter(|_| entry.kind == Kind::File) else { return entry };
        if let Some(block) = self.block_of(number) {
            let compresses = |id: &[u8]| !matches!(id, EncoderMethod::ID_COPY | EncoderMethod::ID_AES256_SHA256);
            entry.compressed =
                self.header().blocks[block].coders.iter().any(|coder| compresses(coder.encoder_method_id()));
            entry.encrypted = self.contents.is_encrypted(block);
        }
        entry
    }

    fn open_file(&self, number: usize, path: &[u8]) -> Result<Box<dyn Member>> {
        let Some(block) = self.block_of(number) else {
            return Ok(Box::new(Verbatim(Slice::new(self.contents.source.clone(), 0, 0)?)));
        };
        let stream = self.streams[block].get_or_try_init(|| self.new_stream(block).map(Box::new));
        let stream = stream.map_err(|error| error.in_member(path))?;
        let file = &self.header().files[number];
        let start = self.starts[number];
        Ok(stream.open(path, start..start + file.size, checksum(file)))
    }

    fn link_target(&self, number: usize) -> Result<Vec<u8>> {
        let link = &self.header().files[number];
        if link.size > name::MAX_PATH as u64 {
            return Err(Error::new(libc::ENAMETOOLONG, self.source().name(), "a link is longer than 4,095 bytes"));
        }
        let mut target = vec![0; link.size as usize];
        if !target.is_empty() {
            self.open_file(number, link.name.as_bytes())?.read_blocks(0, Output::new(&mut target))?;
        }
        Ok(target)
    }

    fn new_stream(&self, block: usize) -> Result<Arc<Stream>> {
        let mut coding = BlockCoding { contents: self.contents.clone(), block, password: 0 };
        let secrecy = if !self.contents.is_encrypted(block) {
            Secrecy::Plain
        } else if self.has_right_password.get().is_some() && self.contents.keys.passwords.iter().count() == 1 {
            // There is nothing to choose from, and a trial for each block would decode a non-solid archive twice.
            Secrecy::UnprovenPassword
        } else {
            coding.password = self.find_password(&coding)?;
            self.has_right_password.get_or_init(|| true);
            Secrecy::Encrypted
        };
        let size = self.header().blocks[block].get_unpack_size();
        Ok(Stream::new(&self.cache, self.contents.source.clone(), size, secrecy, coding))
    }

    /// The number of the password that decrypts the block's first file. The format has no quicker test of one.
    fn find_password(&self, coding: &BlockCoding) -> Result<usize> {
        let files = &self.header().files[self.header().stream_map.block_first_file_index[coding.block]..];
        let Some(first) = files.iter().find(|file| file.size > 0) else { return Ok(0) };
        let passwords = &self.contents.keys.passwords;
        for password in 0..passwords.iter().count() {
            match (BlockCoding { password, ..coding.clone() })
                .reader()
                .and_then(|reader| self.checksum_of(reader, first))
            {
                Ok(computed) if Some(computed) == checksum(first) => return Ok(password),
                Err(error) if matches!(error.errno(), libc::ENOTSUP | libc::ENOMEM) => return Err(error),
                _ => self.source().confirm_unchanged()?,
            }
        }
        Err(keys::locked(self.source(), passwords))
    }

    fn checksum_of(&self, reader: block::Reader, file: &ArchiveEntry) -> Result<u32> {
        let mut reader = reader.take(file.size);
        let mut buffer = try_zeroed(file.size.min(64 << 10) as usize)?;
        let mut hasher = crc32fast::Hasher::new();
        loop {
            match reader.read(&mut buffer).map_err(|error| Error::io(self.source().name(), error))? {
                0 => return Ok(hasher.finalize()),
                len => hasher.update(&buffer[..len]),
            }
        }
    }
}

impl Archive for SevenZ {
    fn format(&self) -> &'static str {
        "7z"
    }

    fn source(&self) -> &dyn Source {
        &*self.contents.source
    }

    fn look_up(&self, query: &Query) -> Result<Option<Entry>> {
        let node = self.catalog.find_following(query, |number| self.link_target(number))?;
        Ok(node.map(|node| self.entry_of(node)))
    }

    fn prefetch(&self, hash: u64, step: Prefetch) {
        self.catalog.prefetch(hash, step, &self.header().files);
    }

    fn list(&self, dir: &Entry, visit: Visit) -> Result<()> {
        self.catalog.list_following(dir, |node| self.entry_of(node), |number| self.link_target(number), visit)
    }

    fn open(self: Arc<Self>, file: &Entry) -> Result<Box<dyn Member>> {
        let path = self.catalog.path(file.id);
        match self.catalog.item(file.id) {
            Some(number) if file.kind == Kind::File => self.open_file(number, path),
            _ => Err(Error::invalid(self.source().name(), "not a file").in_member(path)),
        }
    }

    fn path(&self, entry: &Entry) -> Vec<u8> {
        self.catalog.path(entry.id).into()
    }

    fn times(&self, entry: &Entry) -> Result<Times> {
        let Some(file) = self.file(entry.id).filter(|file| file.has_last_modified_date) else {
            return Ok(Times::all(self.source().modified()));
        };
        // The time counts steps of 100 ns from 1601.
        let steps = u64::from(file.last_modified_date).wrapping_sub(NtTime::UNIX_EPOCH.into()).cast_signed();
        Ok(Times::all(steps.saturating_mul(100)))
    }

    fn permissions(&self, entry: &Entry) -> Result<Option<u32>> {
        Ok(self.file(entry.id).and_then(unix_mode).map(|mode| mode & 0o7777))
    }

    fn identity(&self) -> Option<[u8; 16]> {
        self.identity_of_folder(b"")
    }

    fn try_identity_of_folder(&self, folder: &[u8]) -> Result<Option<[u8; 16]>> {
        // An empty file has no checksum on record, and the CRC-32 of nothing is 0.
        let checksum_of = |entry: &Entry| if entry.size == 0 { Some(0) } else { checksum(self.file(entry.id)?) };
        self.identities.of_folder(self, folder, checksum_of)
    }

    /// As in 7-Zip's own listing, the first file of a block is charged with all of it.
    fn stored_size(&self, file: &Entry) -> Result<u64> {
        Ok(self.file(file.id).map_or(0, |file| file.compressed_size))
    }

    fn stored_position(&self, entry: &Entry) -> u64 {
        self.catalog.item(entry.id).unwrap_or(0) as u64
    }

    fn is_solid(&self) -> bool {
        self.header().is_solid
    }

    fn properties(&self) -> Vec<(String, String)> {
        let coders = self.header().blocks.iter().flat_map(|block| &block.coders);
        let methods: BTreeSet<_> = coders.map(|coder| coder.encoder_method_id()).collect();
        let methods: Vec<_> = methods.into_iter().map(block::method_name).collect();
        vec![
            ("solid".into(), if self.is_solid() { "yes" } else { "no" }.into()),
            ("blocks".into(), self.header().blocks.len().to_string()),
            ("methods".into(), methods.join(", ")),
        ]
    }

    fn skipped(&self) -> &[Error] {
        &self.catalog.skipped
    }
}
