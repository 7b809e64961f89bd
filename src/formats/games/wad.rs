//! Doom's WAD.
//!
//! The header is `IWAD` or `PWAD`, the number of lumps and the offset of the table.
//! A record is an offset, a size and a name of 8 bytes. A `\` in a name is an ordinary character.

use super::{name_in, number_at, read_table};
use crate::formats::stored::{Builder, Item, Naming, has_signature};
use crate::formats::{ReadOptions, Recognised};
use crate::source::Source;
use std::sync::Arc;

pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    let is_whole_game = has_signature(&**source, 0, b"IWAD")?;
    if !is_whole_game && !has_signature(&**source, 0, b"PWAD")? {
        return Ok(None);
    }
    let header: [u8; 12] = source.read_array(0)?;
    let table = read_table::<16>(&**source, number_at(&header, 8), number_at(&header, 4))?;
    let mut builder = Builder::new("wad", source, options, Naming::ANY_CASE, table.len());
    builder.property("kind", if is_whole_game { "IWAD" } else { "PWAD" });
    for record in &table {
        builder.add(name_in(&record[8..]), Item::file(number_at(record, 0), number_at(record, 4)))?;
    }
    builder.finish()
}
