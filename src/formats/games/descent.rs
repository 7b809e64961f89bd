//! The Descent games' HOG, HOG2 and MVL.

use super::{name_in, number_at, read_table};
use crate::formats::stored::{Builder, Item, Naming, has_signature};
use crate::formats::{ReadOptions, Recognised};
use crate::source::Source;
use std::sync::Arc;

/// A record of HOG and MVL is a name of 13 bytes and a size.
const RECORD: usize = 17;

fn name_and_size(record: &[u8; RECORD]) -> (&[u8], u64) {
    (name_in(&record[..13]), number_at(record, 13))
}

pub fn recognise_hog(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if has_signature(&**source, 0, b"DHF")? {
        read_hog(source, options)
    } else if has_signature(&**source, 0, b"HOG2")? {
        read_hog2(source, options)
    } else {
        Ok(None)
    }
}

/// Descent I and II have no table. After `DHF`, each file follows its own record.
fn read_hog(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    let mut builder = Builder::new("hog", source, options, Naming::ANY_CASE, 0);
    let mut offset = 3;
    while offset < source.size() {
        let record = source.read_array(offset)?;
        let (name, size) = name_and_size(&record);
        let start = offset + RECORD as u64;
        builder.add(name, Item::file(start, size))?;
        offset = start + size;
    }
    builder.finish()
}

/// Descent 3's header of 68 bytes is `HOG2`, the number of files and the offset of the first.
///
/// A record is a name of 36 bytes, flags, a size and a time. The files follow each other in the table's order.
fn read_hog2(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    let header: [u8; 68] = source.read_array(0)?;
    let table = read_table::<48>(&**source, 68, number_at(&header, 4))?;
    let mut builder = Builder::new("hog2", source, options, Naming::ANY_CASE, table.len());
    let mut start = number_at(&header, 8);
    for record in &table {
        let size = number_at(record, 40);
        let modified = Some(number_at(record, 44) as i64);
        builder.add(name_in(&record[..36]), Item { modified, ..Item::file(start, size) })?;
        start += size;
    }
    builder.finish()
}

/// A movie library is `DMVL`, the number of files, their records, and the files in the same order.
pub fn recognise_mvl(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if !has_signature(&**source, 0, b"DMVL")? {
        return Ok(None);
    }
    let header: [u8; 8] = source.read_array(0)?;
    let count = number_at(&header, 4);
    let table = read_table::<RECORD>(&**source, 8, count)?;
    let mut builder = Builder::new("mvl", source, options, Naming::ANY_CASE, table.len());
    let mut start = 8 + count * RECORD as u64;
    for record in &table {
        let (name, size) = name_and_size(record);
        builder.add(name, Item::file(start, size))?;
        start += size;
    }
    builder.finish()
}
