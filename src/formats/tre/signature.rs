//! Finding the Authenticode signature of a Windows program, which signing puts after an appended archive.

use crate::Result;
use crate::formats::fields::Fields;
use crate::source::Source;
use std::ops::Range;

/// Signing pads the file with zeros to a multiple of this, and then appends the certificate table.
pub const ALIGNMENT: u64 = 8;

/// Where the DOS header keeps the offset of the PE header.
const PE_OFFSET_AT: usize = 0x3c;
const COFF_HEADER_LEN: usize = 20;
/// The certificate table is this one among the data directories.
const CERTIFICATE_DIRECTORY: u32 = 4;
const DIRECTORY_LEN: usize = 8;
/// This much of a PE header reaches past the certificate table's directory.
const PE_HEADER_LEN: usize = 176;

/// Where the certificate table lies, if `source` is a signed Windows program.
pub fn certificate_table(source: &dyn Source) -> Result<Option<Range<u64>>> {
    if source.size() < PE_HEADER_LEN as u64 {
        return Ok(None);
    }
    let dos_header: [u8; PE_OFFSET_AT + 4] = source.read_array(0)?;
    let [b'M', b'Z', .., a, b, c, d] = dos_header else { return Ok(None) };
    let pe_offset = u64::from(u32::from_le_bytes([a, b, c, d]));
    if pe_offset + PE_HEADER_LEN as u64 > source.size() {
        return Ok(None);
    }
    let pe_header: [u8; PE_HEADER_LEN] = source.read_array(pe_offset)?;
    let table = certificate_directory(&pe_header);
    Ok(table.filter(|table| !table.is_empty() && table.end <= source.size()))
}

fn certificate_directory(pe_header: &[u8]) -> Option<Range<u64>> {
    let optional_header = pe_header.strip_prefix(b"PE\0\0")?.get(COFF_HEADER_LEN..)?;
    let directory_count_at = match Fields(optional_header).u16()? {
        0x10b => 92,  // a 32-bit program
        0x20b => 108, // a 64-bit program
        _ => return None,
    };
    let mut fields = Fields(optional_header.get(directory_count_at..)?);
    if fields.u32()? <= CERTIFICATE_DIRECTORY {
        return None;
    }
    fields.bytes(CERTIFICATE_DIRECTORY as usize * DIRECTORY_LEN)?;
    let start = u64::from(fields.u32()?);
    let len = u64::from(fields.u32()?);
    Some(start..start + len)
}
