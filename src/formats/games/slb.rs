//! Independence War's SLB.
//!
//! The header is a zero, the number of files and the offset of the table.
//! A record is a path of 64 bytes that starts with `\`, an offset and a size.

use super::{PATHS, name_in, number_at, read_table};
use crate::Error;
use crate::formats::stored::{Builder, Item, has_signature};
use crate::formats::{ReadOptions, Recognised};
use crate::name;
use crate::source::Source;
use std::sync::Arc;

pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if source.size() < 12 {
        return Ok(None);
    }
    let header: [u8; 12] = source.read_array(0)?;
    let count = number_at(&header, 4);
    let table_offset = number_at(&header, 8);
    if number_at(&header, 0) != 0 || count == 0 || table_offset < 12 {
        return Ok(None);
    }
    // The format has no signature. Without its suffix, a file must show the start of a path to count as one.
    let has_suffix =
        name::stem_and_suffix(source.name()).is_some_and(|(_, suffix)| suffix.eq_ignore_ascii_case(b"slb"));
    if !has_suffix && !has_signature(&**source, table_offset, b"\\")? {
        return Ok(None);
    }
    let table = read_table::<72>(&**source, table_offset, count)?;
    let mut builder = Builder::new("slb", source, options, PATHS, table.len());
    for record in &table {
        let Some(path) = name_in(&record[..64]).strip_prefix(b"\\") else {
            return Err(Error::damaged(source.name(), "a path in its index does not start with a backslash"));
        };
        builder.add(path, Item::file(number_at(record, 64), number_at(record, 68)))?;
    }
    builder.finish()
}
