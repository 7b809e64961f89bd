//! Finding and reading the central directory.

use crate::formats::catalog::Catalog;
use crate::formats::fields::Fields;
use crate::name::forward_slashes;
use crate::source::{Slice, Source};
use crate::{Error, Result};
use rawzip::time::ZipDateTimeKind;
use rawzip::{ErrorKind, ZipArchive, ZipFileHeaderRecord, ZipLocator};
use std::borrow::Cow;
use std::io;
use std::sync::Arc;

/// The end record and the longest comment.
const END_SEARCH: u64 = 22 + 65_535;
/// The longest record's name, extra fields and comment.
const LONGEST_RECORD: u64 = 46 + 3 * 65_535;
const UNICODE_PATH: u16 = 0x7075;

pub struct Reader(pub Arc<dyn Source>);

impl rawzip::ReaderAt for Reader {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let len = self.0.size().saturating_sub(offset).min(into.len() as u64) as usize;
        if len > 0 {
            self.0.read_at(offset, &mut into[..len])?;
        }
        Ok(len)
    }
}

pub type Structure = ZipArchive<Reader>;

/// What the central directory says of one entry.
#[derive(Clone, Copy)]
pub struct Item {
    /// Where its local header is.
    pub offset: u64,
    pub stored_size: u64,
    pub size: u64,
    pub checksum: u32,
    /// Of the name as stored. The directory has no checksum, so its names are held against the local headers'.
    pub name_checksum: u32,
    pub method: u16,
    pub encrypted: bool,
    pub is_link: bool,
    pub modified: Moment,
}

/// A time as the directory has it. Reading the time zone is slow, so that waits until somebody asks.
#[derive(Clone, Copy)]
pub enum Moment {
    Utc(rawzip::time::UtcDateTime),
    Local(rawzip::time::LocalDateTime),
}

impl Moment {
    /// In seconds since 1970.
    pub fn seconds(self) -> i64 {
        match self {
            Self::Utc(time) => time.to_unix(),
            Self::Local(time) => {
                let [month, day, hour, minute, second] =
                    [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i32::from);
                crate::os::local_seconds([time.year().into(), month, day, hour, minute, second])
            }
        }
    }
}

fn failure(source: &dyn Source, error: rawzip::Error) -> Error {
    let cause = format!("the ZIP structure is damaged: {error}");
    match error.into_kind() {
        ErrorKind::IO(error) if error.kind() != io::ErrorKind::UnexpectedEof => Error::io(source.name(), error),
        _ => source.confirm_unchanged().err().unwrap_or_else(|| Error::damaged(source.name(), cause)),
    }
}

/// A ZIP is a file that ends with an end record, or that starts with a member.
pub fn locate(source: &Arc<dyn Source>) -> Result<Option<Structure>> {
    let search = |source: Arc<dyn Source>| {
        let size = source.size();
        ZipLocator::new().max_search_space(END_SEARCH).locate_in_reader(Reader(source), &mut [0; 8192], size)
    };
    let mut found = search(source.clone()).map_err(|(_, error)| error);
    let end_record = found.as_ref().map_or_else(|error| error.eocd_offset(), |zip| Some(zip.eocd_offset()));
    if let Some(prefix) = end_record.and_then(|end_record| unadjusted_zip64_prefix(&**source, end_record)) {
        found =
            search(Arc::new(Slice::new(source.clone(), prefix, source.size() - prefix)?)).map_err(|(_, error)| error);
    }
    let starts_with_member = || Ok::<_, Error>(source.size() >= 4 && source.read_array(0)? == *b"PK\x03\x04");
    match found {
        Ok(zip) if zip.end_offset() == zip.get_ref().0.size() || starts_with_member()? => Ok(Some(zip)),
        Err(error)
            if matches!(error.kind(), ErrorKind::IO(io) if io.get_ref().is_some_and(|io| io.is::<Error>()))
                || starts_with_member()? =>
        {
            Err(failure(&**source, error))
        }
        _ => Ok(None),
    }
}

/// How many bytes were put before a zip64 archive without adjusting its offsets. The library sees this in classic ones.
fn unadjusted_zip64_prefix(source: &dyn Source, end_record: u64) -> Option<u64> {
    let actual = end_record.checked_sub(56 + 20)?;
    let records: [u8; 76] = source.read_array(actual).ok()?;
    let claimed = Fields(records[56..].strip_prefix(b"PK\x06\x07\0\0\0\0")?).u64()?;
    actual.checked_sub(claimed).filter(|&prefix| prefix > 0 && records.starts_with(b"PK\x06\x06"))
}

pub fn read(structure: &Structure) -> Result<(Catalog, Vec<Item>)> {
    let source = &*structure.get_ref().0;
    let len = structure.eocd_offset().saturating_sub(structure.directory_offset());
    let expected = structure.entries_hint().min(len / 46).min(1 << 20) as usize;
    let (mut catalog, mut items) = (Catalog::new(source.name(), expected, false), Vec::with_capacity(expected));
    let mut buffer = vec![0; len.clamp(46, LONGEST_RECORD) as usize];
    let mut records = structure.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(|error| failure(source, error))? {
        let stored = record.file_path().as_bytes();
        catalog.add(
            &forward_slashes(&name_of(&record, stored)),
            matches!(stored.last(), Some(b'/' | b'\\')),
            items.len(),
        );
        items.push(Item {
            offset: record.local_header_offset(),
            stored_size: record.compressed_size_hint(),
            size: record.uncompressed_size_hint(),
            checksum: record.crc32(),
            name_checksum: name_checksum(stored),
            method: record.compression_method().as_u16(),
            encrypted: record.flags().is_encrypted(),
            is_link: record.mode().is_symlink(),
            modified: match record.last_modified() {
                ZipDateTimeKind::Utc(time) => Moment::Utc(time),
                ZipDateTimeKind::Local(time) => Moment::Local(time),
            },
        });
    }
    // Writers without zip64 let the count wrap round, or hold it at its greatest value.
    let (counted, claimed) = (items.len() as u64, structure.entries_hint());
    if counted % 65_536 != claimed % 65_536 && !(claimed == 65_535 && counted > claimed) {
        return Err(Error::damaged(source.name(), format!("the ZIP directory has {counted} of its {claimed} entries")));
    }
    source.confirm_unchanged()?;
    Ok((catalog, items))
}

pub fn name_checksum(stored: &[u8]) -> u32 {
    crc32fast::hash(&forward_slashes(stored))
}

/// UTF-8 if it can be, since many writers leave the flag clear; else the format's default, CP437.
pub fn text(stored: &[u8]) -> Cow<'_, str> {
    str::from_utf8(stored).map_or_else(|_| yore::code_pages::CP437.decode(stored), Cow::Borrowed)
}

fn name_of<'a>(record: &'a ZipFileHeaderRecord, stored: &'a [u8]) -> Cow<'a, [u8]> {
    if stored.is_ascii() || record.flags().is_utf8() {
        return stored.into();
    }
    let unicode = record.extra_fields().filter(|(id, _)| id.as_u16() == UNICODE_PATH).find_map(|(_, field)| {
        let mut fields = Fields(field);
        (fields.u8()? == 1 && fields.u32()? == crc32fast::hash(stored)).then_some(fields.0)
    });
    unicode.map_or_else(|| text(stored).into_owned().into_bytes().into(), Cow::Borrowed)
}
