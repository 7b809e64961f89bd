//! The archives of particular game engines. Each is a table of little-endian records, and uncompressed files.

pub mod descent;
pub mod grp;
pub mod pak;
pub mod slb;
pub mod vdf;
pub mod wad;

use super::stored::{Naming, check_entry_count};
use crate::source::{Source, try_filled};
use crate::{Error, Result};

/// Names in the formats that have directories.
const PATHS: Naming = Naming { ignores_case: false, keeps_duplicates: true, backslash_separates: true };

/// Reads a table of `count` records of `N` bytes each.
fn read_table<const N: usize>(source: &dyn Source, offset: u64, count: u64) -> Result<Vec<[u8; N]>> {
    let len = count * N as u64;
    if source.check_range(offset, len).is_err() {
        let cause = format!("its index of {count} entries runs past the end of the file: it is truncated or damaged");
        return Err(Error::damaged(source.name(), cause));
    }
    check_entry_count(source, count)?;
    let mut table = try_filled(count as usize, || [0; N]).map_err(|error| error.or_of(source.name()))?;
    source.read_at(offset, table.as_flattened_mut())?;
    Ok(table)
}

/// The 32-bit number at `offset` of a record.
fn number_at<const N: usize>(record: &[u8; N], offset: usize) -> u64 {
    u32::from_le_bytes(std::array::from_fn(|index| record[offset + index])).into()
}

/// The name in a field of fixed width. What follows its first NUL is padding, and often garbage.
fn name_in(field: &[u8]) -> &[u8] {
    let len = field.iter().position(|&byte| byte == 0).unwrap_or(field.len());
    &field[..len]
}
