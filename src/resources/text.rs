//! Bytes as text. The one library that knows every encoding would take the shared library past 2 MB.

use std::borrow::Cow;

/// Text by its byte order mark; without one, in Windows-1252 if `is_western`, else in UTF-8.
///
/// What is not valid becomes U+FFFD, and makes the result an `Err`.
pub fn decode(bytes: &[u8], is_western: bool) -> Result<Cow<'_, str>, String> {
    let wide = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = units.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map(Cow::Owned).map_err(|_| String::from_utf16_lossy(&units))
    };
    let narrow = |bytes| str::from_utf8(bytes).map(Cow::Borrowed).map_err(|_| String::from_utf8_lossy(bytes).into());
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => narrow(rest),
        _ if is_western => Ok(yore::code_pages::CP1252.decode(bytes)),
        _ => narrow(bytes),
    }
}
