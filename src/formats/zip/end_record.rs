//! Finding the end record, which says where the central directory is.

use crate::formats::fields::Fields;
use crate::os::Output;
use crate::source::{Slice, Source, try_zeroed};
use crate::{Error, Result};
use rawzip::{ErrorKind, ZipArchive, ZipLocator};
use std::io;
use std::sync::Arc;

/// How far from the end of the file the end record may be. A comment and a program's signature can follow it.
const SEARCH_SPACE: u64 = 1 << 20;
/// How many times the search goes on after bytes that only look like an end record.
const MOST_FALSE_RECORDS: usize = 8;

const MEMBER_SIGNATURE: [u8; 4] = *b"PK\x03\x04";
const DIRECTORY_SIGNATURE: [u8; 4] = *b"PK\x01\x02";
/// What the first part of a split ZIP starts with.
const SPLIT_SIGNATURE: [u8; 4] = *b"PK\x07\x08";

/// A source, as the ZIP library reads one.
pub struct Reader(pub Arc<dyn Source>);

impl rawzip::ReaderAt for Reader {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let len = self.0.size().saturating_sub(offset).min(into.len() as u64) as usize;
        if len > 0 {
            self.0.read_confirmed(offset, Output::new(&mut into[..len]))?;
        }
        Ok(len)
    }
}

/// A ZIP whose central directory has been located.
pub type Structure = ZipArchive<Reader>;

/// Our error for one of the ZIP library's.
pub fn failure(source: &dyn Source, error: rawzip::Error) -> Error {
    let cause = format!("the ZIP structure is damaged: {error}");
    match error.into_kind() {
        ErrorKind::IO(error) if error.kind() != io::ErrorKind::UnexpectedEof => Error::io(source.name(), error),
        _ => source.confirm_unchanged().err().unwrap_or_else(|| Error::damaged(source.name(), cause)),
    }
}

/// Finds the ZIP in a file. A file that starts like one and has no sound end record is an error.
pub fn locate(source: &Arc<dyn Source>) -> Result<Option<Structure>> {
    let start: [u8; 4] = if source.size() >= 4 { source.read_array(0)? } else { return Ok(None) };
    let starts_with_member = start == MEMBER_SIGNATURE;
    let mut search_end = source.size();
    for _ in 0..MOST_FALSE_RECORDS {
        let (offset, structure) = search(source, search_end)?;
        let Some(offset) = offset else { break };
        search_end = offset;
        let Some(record) = source.read_array(offset).ok().and_then(EndRecord::parse) else { continue };
        let ends_the_file = offset + record.len == source.size();
        if ends_the_file && record.is_of_split_zip {
            return Err(split(&**source));
        }
        let Some(structure) = structure else { continue };
        // A ZIP that was cut short may hold another as a member. That one must not be taken for the file's own.
        let is_nested = starts_with_member && record.has_unadjusted_prefix(&structure, &**source);
        if ends_the_file || (has_directory(&structure) && !is_nested) {
            return Ok(Some(structure));
        }
    }
    if start == SPLIT_SIGNATURE {
        return Err(split(&**source));
    }
    if starts_with_member {
        source.confirm_unchanged()?;
        let cause = "the ZIP has no sound end record: it is truncated, damaged, or one part of a split file";
        return Err(Error::damaged(source.name(), cause));
    }
    Ok(None)
}

fn split(source: &dyn Source) -> Error {
    let cause =
        "it is one part of a split ZIP, which is not supported; join the parts with `zip -s 0 NAME.zip --out NEW.zip`";
    Error::new(libc::ENOTSUP, source.name(), cause)
}

/// The offset of the last end record before `end`, and the ZIP if the library accepts that record.
fn search(source: &Arc<dyn Source>, end: u64) -> Result<(Option<u64>, Option<Structure>)> {
    let (offset, structure) = search_as_it_is(source.clone(), end)?;
    let Some(prefix) = offset.and_then(|offset| unadjusted_zip64_prefix(&**source, offset)) else {
        return Ok((offset, structure));
    };
    let without_prefix = Slice::new(source.clone(), prefix, source.size() - prefix)?;
    let (_, structure) = search_as_it_is(Arc::new(without_prefix), end - prefix)?;
    Ok((offset, structure))
}

fn search_as_it_is(source: Arc<dyn Source>, end: u64) -> Result<(Option<u64>, Option<Structure>)> {
    let locator = ZipLocator::new().max_search_space(SEARCH_SPACE);
    let mut buffer = try_zeroed(16 << 10).map_err(|error| error.or_of(source.name()))?;
    match locator.locate_in_reader(Reader(source), &mut buffer, end) {
        Ok(structure) => Ok((Some(structure.eocd_offset()), Some(structure))),
        Err((reader, error)) => match error.kind() {
            ErrorKind::IO(cause) if cause.get_ref().is_some_and(|cause| cause.is::<Error>()) => {
                Err(failure(&*reader.0, error))
            }
            _ => Ok((error.eocd_offset(), None)),
        },
    }
}

/// How many bytes were put before a zip64 archive without adjusting its offsets. The library sees this in classic ones.
fn unadjusted_zip64_prefix(source: &dyn Source, end_record: u64) -> Option<u64> {
    // The zip64 end record, of 56 bytes, and its locator, of 20, come just before the end record.
    let actual = end_record.checked_sub(56 + 20)?;
    let records: [u8; 76] = source.read_array(actual).ok()?;
    let locator = records[56..].strip_prefix(b"PK\x06\x07\0\0\0\0")?;
    let claimed = Fields(locator).u64()?;
    actual.checked_sub(claimed).filter(|&prefix| prefix > 0 && records.starts_with(b"PK\x06\x06"))
}

fn has_directory(structure: &Structure) -> bool {
    let source = &structure.get_ref().0;
    source.read_array(structure.directory_offset()).is_ok_and(|signature| signature == DIRECTORY_SIGNATURE)
}

/// What the library does not tell of an end record.
struct EndRecord {
    is_of_split_zip: bool,
    directory_offset: u32,
    /// With the comment.
    len: u64,
}

impl EndRecord {
    fn parse(bytes: [u8; 22]) -> Option<Self> {
        let mut fields = Fields(&bytes[4..]);
        let part_number = fields.u16()?;
        fields.bytes(10)?;
        let directory_offset = fields.u32()?;
        let comment_len = fields.u16()?;
        // The greatest value of a field refers to the zip64 record.
        let is_of_split_zip = !matches!(part_number, 0 | u16::MAX);
        Some(Self { is_of_split_zip, directory_offset, len: 22 + u64::from(comment_len) })
    }

    /// Whether the ZIP's offsets count from somewhere after the start of `file`.
    fn has_unadjusted_prefix(&self, structure: &Structure, file: &dyn Source) -> bool {
        let is_moved =
            self.directory_offset != u32::MAX && structure.directory_offset() != self.directory_offset.into();
        is_moved || structure.get_ref().0.size() != file.size()
    }
}
