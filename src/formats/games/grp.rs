//! The Build engine's GRP.
//!
//! The header is `KenSilverman` and the number of files. A record is a name of 12 bytes and a size.
//! The files follow the table, in its order.

use super::{name_in, number_at, read_table};
use crate::formats::stored::{Builder, Item, Naming, has_signature};
use crate::formats::{ReadOptions, Recognised};
use crate::source::Source;
use std::sync::Arc;

pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if !has_signature(&**source, 0, b"KenSilverman")? {
        return Ok(None);
    }
    let header: [u8; 16] = source.read_array(0)?;
    let count = number_at(&header, 12);
    let table = read_table::<16>(&**source, 16, count)?;
    let mut builder = Builder::new("grp", source, options, Naming::ANY_CASE, table.len());
    let mut start = 16 + 16 * count;
    for record in &table {
        // Some writers pad a name with spaces.
        let name = name_in(&record[..12]).trim_ascii_end();
        let size = number_at(record, 12);
        builder.add(name, Item::file(start, size))?;
        start += size;
    }
    builder.finish()
}
