//! Growing buffers with `ENOMEM` where Rust's own allocation would end the host's process.

use crate::Result;
use crate::source::try_reserve;

#[cfg(feature = "pack")]
pub fn exhausted() -> crate::Error {
    crate::Error::os(libc::ENOMEM, "")
}

/// Appends `more` zeros.
pub fn grow(bytes: &mut Vec<u8>, more: usize) -> Result<()> {
    try_reserve(bytes, more)?;
    bytes.resize(bytes.len() + more, 0);
    Ok(())
}
