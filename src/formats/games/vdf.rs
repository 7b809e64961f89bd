//! Gothic's VDF.
//!
//! The header is a comment of 256 bytes, a signature of 16, and six numbers: the entries, the files, a DOS time, the
//! size of the data, the offset of the table and the size of a record.
//!
//! A record is a name of 64 bytes that is padded with spaces, an offset, a size, flags and attributes. The entries of
//! one directory are adjacent, and the root's come first. A directory's offset is the index of its first entry.

use super::{PATHS, name_in, number_at, read_table};
use crate::formats::stored::{Builder, Content, Item, Naming, check_name_bytes, has_signature};
use crate::formats::{ReadOptions, Recognised};
use crate::source::{Source, try_filled, try_push};
use crate::{Error, Result, name, os};
use std::sync::Arc;

const RECORD: usize = 80;
const IS_DIRECTORY: u64 = 0x8000_0000;
const IS_LAST_IN_DIRECTORY: u64 = 0x4000_0000;

pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if !has_signature(&**source, 256, b"PSVDSC_V2.00")? {
        return Ok(None);
    }
    let header: [u8; 296] = source.read_array(0)?;
    let has_known_signature = matches!(&header[268..272], b"\r\n\r\n" | b"\n\r\n\r");
    if !has_known_signature || number_at(&header, 292) != RECORD as u64 {
        return Err(Error::new(libc::ENOTSUP, source.name(), "a kind of VDF that is neither Gothic's nor Gothic II's"));
    }
    let table = read_table::<RECORD>(&**source, number_at(&header, 288), number_at(&header, 272))?;
    let modified = Some(dos_time(number_at(&header, 280)));
    let naming = if options.physfs_names { PATHS } else { Naming::ANY_CASE };
    let mut builder = Builder::new("vdf", source, options, naming, table.len());
    // The comment is padded with the character that ends a DOS text file.
    let comment = yore::code_pages::CP1252.decode(name_in(&header[..256]));
    builder.property("comment", comment.trim_end_matches('\x1a').trim());

    let paths = if options.physfs_names { Vec::new() } else { paths_in_tree(&**source, &table)? };
    for (index, record) in table.iter().enumerate() {
        let path = paths.get(index).and_then(Option::as_deref);
        if !is_directory(record) {
            let file = Item { modified, ..Item::file(number_at(record, 64), number_at(record, 68)) };
            builder.add(path.unwrap_or(own_name(record)), file)?;
        } else if let Some(path) = path {
            builder.add(path, Item { content: Content::Directory, modified, permissions: None })?;
        }
    }
    builder.finish()
}

fn own_name(record: &[u8; RECORD]) -> &[u8] {
    name_in(&record[..64]).trim_ascii_end()
}

fn is_directory(record: &[u8; RECORD]) -> bool {
    number_at(record, 72) & IS_DIRECTORY != 0
}

/// The path of each record, or `None` if no directory leads to it.
fn paths_in_tree(source: &dyn Source, table: &[[u8; RECORD]]) -> Result<Vec<Option<Vec<u8>>>> {
    let mut paths = try_filled(table.len(), || None)?;
    let mut path_bytes = 0;
    let mut directories = vec![(Vec::new(), 0)];
    while let Some((directory, first)) = directories.pop() {
        for (record, slot) in table.iter().zip(&mut paths).skip(first) {
            // An empty directory points at the entries of another.
            if slot.is_some() {
                break;
            }
            let path = name::join(&directory, own_name(record)).into_owned();
            path_bytes += path.len();
            check_name_bytes(source, path_bytes)?;
            if is_directory(record) {
                try_push(&mut directories, (path.clone(), number_at(record, 64) as usize))?;
            }
            *slot = Some(path);
            if number_at(record, 72) & IS_LAST_IN_DIRECTORY != 0 {
                break;
            }
        }
    }
    Ok(paths)
}

/// A DOS date and time, which is local, in seconds since 1970.
fn dos_time(packed: u64) -> i64 {
    let bits = |shift: u32, count: u32| (packed >> shift & ((1 << count) - 1)) as i32;
    os::local_seconds([1980 + bits(25, 7), bits(21, 4), bits(16, 5), bits(11, 5), bits(5, 6), 2 * bits(0, 5)])
}
