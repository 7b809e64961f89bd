//! The encoding of names from before UTF-8.

use crate::{Error, Result, name};
use std::borrow::Cow;

/// How an archive's names are decoded where they are not UTF-8. The default is CP437.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NameEncoding(Table);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Table {
    #[default]
    Cp437,
    /// Another code page of DOS, by its number.
    #[cfg(feature = "encodings")]
    Dos(u16),
    /// An encoding of the WHATWG Encoding Standard.
    #[cfg(feature = "encodings")]
    Standard(&'static encoding_rs::Encoding),
}

impl NameEncoding {
    /// The encoding with this label, such as `cp437`, `cp850`, `windows-1251` or `shift_jis`, in any case.
    pub fn for_label(label: &[u8]) -> Result<Self> {
        let lowered = label.trim_ascii().to_ascii_lowercase();
        let number = lowered.strip_prefix(b"cp").or_else(|| lowered.strip_prefix(b"ibm")).unwrap_or(&lowered);
        match str::from_utf8(number).ok().and_then(|digits| digits.parse().ok()) {
            Some(437) => Ok(Self(Table::Cp437)),
            code_page => other_table(&lowered, code_page).map(Self).map_err(|error| error.or_of(label)),
        }
    }

    /// `path` with each `\` that is a character of its own turned into `/`.
    pub fn forward_slashes<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        if self.0 == Table::Cp437 || str::from_utf8(path).is_ok() {
            return name::forward_slashes(path);
        }
        let mut converted = path.to_vec();
        let mut is_second_byte = false;
        for byte in &mut converted {
            if *byte == b'\\' && !is_second_byte {
                *byte = b'/';
            }
            is_second_byte = !is_second_byte && self.starts_a_pair(*byte);
        }
        converted.into()
    }

    /// Whether `byte` starts a character of two bytes, in an encoding where the second can be 0x5C.
    #[cfg_attr(not(feature = "encodings"), allow(unused_variables))]
    fn starts_a_pair(&self, byte: u8) -> bool {
        #[cfg(feature = "encodings")]
        if let Table::Standard(encoding) = self.0 {
            use encoding_rs::{BIG5, GB18030, GBK, SHIFT_JIS};
            if encoding == SHIFT_JIS {
                return matches!(byte, 0x81..=0x9f | 0xe0..=0xfc);
            }
            return [BIG5, GBK, GB18030].contains(&encoding) && matches!(byte, 0x81..=0xfe);
        }
        false
    }

    /// The text that `stored` encodes, or `None` if it is not valid in this encoding.
    pub fn decode<'a>(&self, stored: &'a [u8]) -> Option<Cow<'a, str>> {
        match self.0 {
            #[cfg(any(feature = "zip", feature = "games", feature = "iso", feature = "encodings"))]
            Table::Cp437 => Some(yore::code_pages::CP437.decode(stored)),
            #[cfg(not(any(feature = "zip", feature = "games", feature = "iso", feature = "encodings")))]
            Table::Cp437 => str::from_utf8(stored).ok().filter(|text| text.is_ascii()).map(Cow::Borrowed),
            #[cfg(feature = "encodings")]
            Table::Dos(number) => dos_code_page(number)?.decode(stored).ok(),
            #[cfg(feature = "encodings")]
            Table::Standard(encoding) => encoding.decode_without_bom_handling_and_without_replacement(stored),
        }
    }

    /// A path in UTF-8. A component that is not valid in this encoding keeps its bytes, so no two names become one.
    pub fn decode_path(&self, stored: &[u8]) -> Vec<u8> {
        let decode = |component| match self.decode(component) {
            Some(text) => text.into_owned().into_bytes(),
            None => component.to_vec(),
        };
        stored.split(|&byte| byte == b'/').map(decode).collect::<Vec<_>>().join(&b'/')
    }
}

#[cfg(not(feature = "encodings"))]
fn other_table(label: &[u8], _code_page: Option<u16>) -> Result<Table> {
    Err(Error::not_built(label, "encodings"))
}

#[cfg(feature = "encodings")]
fn other_table(label: &[u8], code_page: Option<u16>) -> Result<Table> {
    // The standard knows these code pages of Windows, but not by their numbers.
    let encoding = match code_page {
        Some(number) if dos_code_page(number).is_some() => return Ok(Table::Dos(number)),
        Some(874) => Some(encoding_rs::WINDOWS_874),
        Some(932) => Some(encoding_rs::SHIFT_JIS),
        Some(936) => Some(encoding_rs::GBK),
        Some(949) => Some(encoding_rs::EUC_KR),
        Some(950) => Some(encoding_rs::BIG5),
        _ => encoding_rs::Encoding::for_label(label),
    };
    match encoding {
        Some(encoding) if encoding.is_ascii_compatible() => Ok(Table::Standard(encoding)),
        _ => Err(Error::invalid("", "not a known encoding of names; try cp437, cp866, windows-1252 or shift_jis")),
    }
}

#[cfg(feature = "encodings")]
fn dos_code_page(number: u16) -> Option<&'static dyn yore::CodePage> {
    use yore::code_pages as pages;
    Some(match number {
        737 => &pages::CP737,
        850 => &pages::CP850,
        852 => &pages::CP852,
        855 => &pages::CP855,
        857 => &pages::CP857,
        860 => &pages::CP860,
        861 => &pages::CP861,
        862 => &pages::CP862,
        863 => &pages::CP863,
        865 => &pages::CP865,
        869 => &pages::CP869,
        _ => return None,
    })
}

#[cfg(all(test, feature = "encodings"))]
mod tests {
    use super::*;

    fn encoding(label: &str) -> NameEncoding {
        NameEncoding::for_label(label.as_bytes()).unwrap()
    }

    #[test]
    fn labels_name_their_encodings() {
        for (label, stored, text) in [
            ("CP437", &b"\x9b"[..], "¢"),
            ("ibm850", b"\x9b", "ø"),
            ("cp866", b"\x9b", "Ы"),
            ("cp1251", b"\xdb", "Ы"),
            ("Shift_JIS", b"\x83\x5c", "ソ"),
            ("cp932\r\n", b"\x83\x5c", "ソ"),
            ("big5", b"\xb3\x5c", "許"),
        ] {
            assert_eq!(encoding(label).decode(stored).unwrap(), text, "{label}");
        }
        for label in ["", "klingon", "utf-16le", "iso-2022-jp"] {
            assert_eq!(NameEncoding::for_label(label.as_bytes()).unwrap_err().errno(), libc::EINVAL, "{label}");
        }
    }

    #[test]
    fn the_second_byte_of_a_character_is_no_separator() {
        assert_eq!(
            *encoding("shift_jis").forward_slashes(b"\x83\x5c\\\xb1\\\x83\x83\\a"),
            *b"\x83\x5c/\xb1/\x83\x83/a"
        );
        assert_eq!(*encoding("big5").forward_slashes(b"\xb3\x5c\\a"), *b"\xb3\x5c/a");
        assert_eq!(*encoding("cp437").forward_slashes(b"\x9a\\a"), *b"\x9a/a");
        assert_eq!(*encoding("shift_jis").forward_slashes("あ\\a".as_bytes()), *"あ/a".as_bytes());
    }
}
