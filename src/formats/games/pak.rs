//! Quake's PAK.
//!
//! The header is `PACK`, then the offset and the length of the table.
//! A record is a path of 56 bytes, an offset and a size.

use super::{PATHS, name_in, number_at, read_table};
use crate::Error;
use crate::formats::stored::{Builder, Item, has_signature};
use crate::formats::{ReadOptions, Recognised};
use crate::source::Source;
use std::sync::Arc;

pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if !has_signature(&**source, 0, b"PACK")? {
        return Ok(None);
    }
    let header: [u8; 12] = source.read_array(0)?;
    let table_len = number_at(&header, 8);
    if !table_len.is_multiple_of(64) {
        return Err(Error::damaged(source.name(), "the length of its index is no multiple of 64, as a Quake PAK's is"));
    }
    let table = read_table::<64>(&**source, number_at(&header, 4), table_len / 64)?;
    let mut builder = Builder::new("pak", source, options, PATHS, table.len());
    for record in &table {
        builder.add(name_in(&record[..56]), Item::file(number_at(record, 56), number_at(record, 60)))?;
    }
    builder.finish()
}
