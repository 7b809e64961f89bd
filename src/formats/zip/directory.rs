//! Reading the central directory.

use super::encryption::Encryption;
use super::end_record::{Structure, failure};
use crate::formats::catalog::Catalog;
use crate::formats::encoding::NameEncoding;
use crate::formats::fields::Fields;
use crate::formats::{checksum_holds, prefault};
use crate::source::{try_reserve, try_zeroed};
use crate::{Error, Result, name, os};
use rawzip::time::ZipDateTimeKind;
use rawzip::{CreatorSystem, ZipFileHeaderRecord};

/// The length of a record before its name.
const RECORD: u64 = 46;
/// A record with the longest name, extra fields and comment.
const LONGEST_RECORD: u64 = RECORD + 3 * 65_535;
/// Room is made for no more entries than this before they have been seen.
const MOST_EXPECTED: u64 = 1 << 20;
const UNICODE_PATH_FIELD: u16 = 0x7075;
const DOS_DIRECTORY_ATTRIBUTE: u32 = 0x10;

/// What is needed to read one entry.
#[derive(Clone, Copy)]
pub struct Item {
    /// Where its local header is.
    pub offset: u64,
    pub stored_size: u64,
    pub size: u64,
    pub checksum: u32,
    /// The directory has no checksum, so its names are held against those of the local headers.
    name_hash: u32,
    pub method: u16,
    pub encryption: Encryption,
}

impl Item {
    /// Whether its local header has the right name. Some writers use `\` in one header and `/` in the other.
    #[inline]
    pub fn is_named(&self, local_name: &[u8]) -> bool {
        let with_backslashes =
            || local_name.iter().map(|&byte| if byte == b'/' { b'\\' } else { byte }).collect::<Vec<_>>();
        checksum_holds(name_hash(local_name), self.name_hash)
            || name_hash(&name::forward_slashes(local_name)) == self.name_hash
            || name_hash(&with_backslashes()) == self.name_hash
    }

    /// Its CRC-32. WinZip's encryption may leave that out, since it has a MAC.
    pub fn recorded_checksum(&self) -> Option<u32> {
        let is_left_out = matches!(self.encryption, Encryption::Aes { .. }) && self.checksum == 0 && self.size > 0;
        (!is_left_out).then_some(self.checksum)
    }
}

#[inline]
fn name_hash(stored: &[u8]) -> u32 {
    xxhash_rust::xxh3::xxh3_64(stored) as u32
}

/// Reads the names, and an item for each.
pub fn read(structure: &Structure, encoding: NameEncoding) -> Result<(Catalog, Vec<Item>)> {
    let file = structure.get_ref().0.name();
    let len = directory_len(structure);
    let expected = structure.entries_hint().min(len / RECORD).min(MOST_EXPECTED);
    let room_for_names = (len - expected * RECORD).min(expected * 128);
    let mut catalog = Catalog::new(file, expected as usize, false)
        .with_room_for_names(room_for_names as usize)
        .with_encoding(encoding)
        .with_backslashes()
        .reporting_duplicates();
    let mut items = prefault::with_capacity(expected as usize).map_err(|error| error.or_of(file))?;
    for_each_record(structure, |record| {
        add_name(&mut catalog, record, encoding, items.len());
        let (encryption, method) = Encryption::of(record);
        let item = Item {
            offset: record.local_header_offset(),
            stored_size: record.compressed_size_hint(),
            size: record.uncompressed_size_hint(),
            checksum: record.crc32(),
            name_hash: name_hash(record.file_path().as_bytes()),
            method,
            encryption,
        };
        try_reserve(&mut items, 1)?;
        items.push(item);
        Ok(())
    })?;
    catalog.check_complete()?;

    // Writers without zip64 let the count wrap round, or hold it at its greatest value.
    let counted = items.len() as u64;
    let claimed = structure.entries_hint();
    if counted % 65_536 != claimed % 65_536 && !(claimed == 65_535 && counted > claimed) {
        return Err(Error::damaged(file, format!("the ZIP directory has {counted} of its {claimed} entries")));
    }
    Ok((catalog, items))
}

fn directory_len(structure: &Structure) -> u64 {
    structure.eocd_offset().saturating_sub(structure.directory_offset())
}

fn for_each_record(structure: &Structure, mut visit: impl FnMut(&ZipFileHeaderRecord) -> Result<()>) -> Result<()> {
    let source = &*structure.get_ref().0;
    let len = directory_len(structure).clamp(RECORD, LONGEST_RECORD) as usize;
    let mut buffer = try_zeroed(len).map_err(|error| error.or_of(source.name()))?;
    let mut records = structure.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(|error| failure(source, error))? {
        visit(&record).map_err(|error| error.or_of(source.name()))?;
    }
    Ok(())
}

#[inline]
fn add_name(catalog: &mut Catalog, record: &ZipFileHeaderRecord, encoding: NameEncoding, item: usize) {
    let stored = record.file_path().as_bytes();
    let is_dir = is_directory(record, encoding);
    match unicode_path(record) {
        Some(utf8) => catalog.add_translated(stored, utf8, is_dir, item),
        None if record.flags().is_utf8() && !stored.is_ascii() && str::from_utf8(stored).is_ok() => {
            catalog.add_translated(stored, stored, is_dir, item);
        }
        None => catalog.add_stored(stored, is_dir, item),
    }
    if record.mode().is_symlink() {
        catalog.mark_link(item);
    }
}

/// An entry that has content is a file whatever else it says, so that no content is lost.
#[inline]
fn is_directory(record: &ZipFileHeaderRecord, encoding: NameEncoding) -> bool {
    if record.uncompressed_size_hint() > 0 && record.compressed_size_hint() > 0 {
        return false;
    }
    record.external_attributes() & DOS_DIRECTORY_ATTRIBUTE != 0
        || encoding.forward_slashes(record.file_path().as_bytes()).ends_with(b"/")
}

/// The name in Info-ZIP's Unicode Path field, unless a tool that does not know the field has renamed the entry.
#[inline]
fn unicode_path<'a>(record: &'a ZipFileHeaderRecord) -> Option<&'a [u8]> {
    let mut fields = extra_field(record, UNICODE_PATH_FIELD)?;
    let version = fields.u8()?;
    let checksum_of_stored = fields.u32()?;
    let is_current = version == 1 && checksum_of_stored == crc32fast::hash(record.file_path().as_bytes());
    (is_current && !fields.0.is_empty()).then_some(fields.0)
}

#[inline]
pub fn extra_field<'a>(record: &'a ZipFileHeaderRecord, wanted: u16) -> Option<Fields<'a>> {
    record.extra_fields().find(|(id, _)| id.as_u16() == wanted).map(|(_, content)| Fields(content))
}

/// What only `stat` and extraction need of an entry. Working out times is slow, so it waits until somebody asks.
#[derive(Clone, Copy)]
pub struct Attributes {
    modified: Moment,
    pub permissions: Option<u16>,
}

#[derive(Clone, Copy)]
enum Moment {
    Utc(rawzip::time::UtcDateTime),
    Local(rawzip::time::LocalDateTime),
}

impl Attributes {
    /// Reads the directory again, for the attributes of each item.
    pub fn read_all(structure: &Structure, count: usize) -> Result<Vec<Self>> {
        let mut all = prefault::with_capacity(count)?;
        for_each_record(structure, |record| {
            all.push(Self::of(record));
            Ok(())
        })?;
        Ok(all)
    }

    fn of(record: &ZipFileHeaderRecord) -> Self {
        let modified = match record.last_modified() {
            ZipDateTimeKind::Utc(time) => Moment::Utc(time),
            ZipDateTimeKind::Local(time) => Moment::Local(time),
        };
        let is_from_unix =
            matches!(record.version_made_by().creator_system(), CreatorSystem::UNIX | CreatorSystem::MACOS);
        let bits = record.mode().permissions() as u16;
        Self { modified, permissions: (is_from_unix && bits != 0).then_some(bits) }
    }

    /// In seconds since 1970.
    pub fn modified(&self) -> i64 {
        match self.modified {
            Moment::Utc(time) => time.to_unix(),
            Moment::Local(time) => os::local_seconds([
                time.year().into(),
                time.month().into(),
                time.day().into(),
                time.hour().into(),
                time.minute().into(),
                time.second().into(),
            ]),
        }
    }
}
