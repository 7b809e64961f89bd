//! Bytes as text, in the encodings that resource files are saved in.

use std::borrow::Cow;

/// Text by its byte order mark; without one, in Windows-1252 if `is_western`, else in UTF-8.
///
/// If some of it is not valid, the result is an `Err` with the text, in which U+FFFD stands for those parts.
pub fn decode(bytes: &[u8], is_western: bool) -> Result<Cow<'_, str>, String> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => from_utf8(rest),
        _ if is_western => Ok(yore::code_pages::CP1252.decode(bytes)),
        _ => from_utf8(bytes),
    }
}

fn from_utf8(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text.into()),
        Err(_) => Err(String::from_utf8_lossy(bytes).into_owned()),
    }
}

fn from_utf16(bytes: &[u8], to_unit: fn([u8; 2]) -> u16) -> Result<Cow<'_, str>, String> {
    let (pairs, _) = bytes.as_chunks();
    let units: Vec<u16> = pairs.iter().copied().map(to_unit).collect();
    match String::from_utf16(&units) {
        Ok(text) => Ok(text.into()),
        Err(_) => Err(String::from_utf16_lossy(&units)),
    }
}
