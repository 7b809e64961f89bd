//! The note that `ppak append --mount DIR` leaves between a program and its archive.
//!
//! It is the directory's name, then that name's length and its CRC-32 (4 bytes each, little-endian), then `PPFMOUNT`.
//! It lies outside the archive, so it can be written and read without the archive's key.

use super::Volume;
use crate::formats::fields::Fields;
use crate::{Result, name};

const MAGIC: &[u8; 8] = b"PPFMOUNT";
/// The length of all that follows the name.
const TRAILER_LEN: usize = 16;

impl Volume {
    /// The record that asks for the archive after it to be mounted at `dir`.
    pub fn mount_record(dir: &[u8]) -> Vec<u8> {
        [dir, &(dir.len() as u32).to_le_bytes(), &crc32fast::hash(dir).to_le_bytes(), MAGIC].concat()
    }

    /// The directory at which an appended archive is to be mounted when its program starts, if one was recorded.
    pub fn mount_point(&self) -> Result<Option<Vec<u8>>> {
        let Some(trailer_at) = self.base.checked_sub(TRAILER_LEN as u64) else { return Ok(None) };
        let trailer: [u8; TRAILER_LEN] = self.source.read_array(trailer_at)?;
        if !trailer.ends_with(MAGIC) {
            return Ok(None);
        }
        let damaged = || self.damaged("the record of where to mount the appended archive is damaged");
        let mut fields = Fields(&trailer);
        let len = fields.u32().filter(|&len| len as usize <= name::MAX_PATH).ok_or_else(damaged)?;
        let dir_at = trailer_at.checked_sub(len.into()).ok_or_else(damaged)?;
        let dir = self.source.read_vec(dir_at, len.into())?;
        if fields.u32() != Some(crc32fast::hash(&dir)) {
            return Err(damaged());
        }
        Ok(Some(dir))
    }

    /// The length of the program that the archive is appended to, without the record.
    pub fn program_len(&self) -> Result<u64> {
        let record_len = self.mount_point()?.map_or(0, |dir| dir.len() + TRAILER_LEN);
        Ok(self.base - record_len as u64)
    }
}
