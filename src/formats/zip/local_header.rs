//! The header before a member's stored bytes.

use super::directory::Item;
use crate::formats::fields::Fields;
use crate::formats::scratch::Scratch;
use crate::os::Output;
use crate::source::Source;
use crate::{Error, Result};
use std::ops::Range;

/// The length of a local header before its name.
const FIXED_LEN: usize = 30;
/// Most local headers are no longer than this, with their names and extra fields.
const USUAL_LEN: u64 = 256;

/// Where a member's stored bytes are. It fails unless the local header agrees with the central directory.
pub fn locate(source: &dyn Source, item: &Item) -> Result<Range<u64>> {
    let damaged = |cause| Error::damaged(source.name(), cause);
    let mut fixed = [0; FIXED_LEN];
    source.read_confirmed(item.offset, Output::new(&mut fixed))?;
    let (name_len, extra_len) = lengths(&fixed).ok_or_else(|| damaged("its local header is damaged"))?;
    let name_start = item.offset + FIXED_LEN as u64;
    let name = source.read_vec(name_start, name_len as u64)?;
    if !item.is_named(&name) {
        return Err(damaged("its local header has another name"));
    }
    let start = name_start + (name_len + extra_len) as u64;
    source.check_range(start, item.stored_size)?;
    Ok(start..start + item.stored_size)
}

/// Reads a local header and `ahead` more bytes in one system call, and gives them with the header's length.
///
/// It gives `None` for anything unusual, and [`locate`] then says what is wrong, if anything is.
#[inline]
pub fn read_with_data(source: &dyn Source, item: &Item, ahead: u64) -> Option<(Scratch, usize)> {
    let len = source.size().checked_sub(item.offset)?.min(USUAL_LEN + ahead);
    let mut bytes = Scratch::try_new(len as usize).ok()?;
    source.read_at(item.offset, &mut bytes).ok()?;
    let (name_len, extra_len) = lengths(&bytes)?;
    let name = bytes.get(FIXED_LEN..FIXED_LEN + name_len)?;
    item.is_named(name).then_some((bytes, FIXED_LEN + name_len + extra_len))
}

/// The lengths of the name and of the extra fields.
fn lengths(header: &[u8]) -> Option<(usize, usize)> {
    let mut fields = Fields(header.strip_prefix(b"PK\x03\x04")?);
    fields.bytes(22)?;
    Some((fields.u16()?.into(), fields.u16()?.into()))
}
