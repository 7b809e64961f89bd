//! `GameInfo.txt`: lines of `Key: value`.

use super::c_string;
use crate::{Error, Result};
use hashbrown::HashMap;
use std::ffi::{CStr, CString};

/// Values by their keys in lower case; `None` where a value was not text.
pub struct GameInfo(HashMap<Vec<u8>, Option<CString>>);

impl GameInfo {
    pub fn parse(bytes: &[u8]) -> Self {
        let decoded = super::text::decode(bytes, false);
        let (is_malformed, text) = (decoded.is_err(), decoded.unwrap_or_else(Into::into));
        let (mut fields, mut is_open) = (Vec::<(&str, String)>::new(), false);
        for line in text.split(['\n', '\r', '\u{2028}']).filter(|line| !line.trim().is_empty()) {
            match (fields.last_mut().filter(|_| is_open && line.starts_with([' ', '\t'])), line.split_once(':')) {
                (Some((_, value)), _) => value.extend([if value.is_empty() { "" } else { " " }, line.trim()]),
                (None, Some((key, value))) if !key.trim_start().starts_with('#') => {
                    fields.push((key.trim(), value.trim().into()));
                    is_open = true;
                }
                _ => is_open = false,
            }
        }
        // The first of two wins, so it goes in last.
        let entries = fields.into_iter().rev().map(|(key, value)| {
            let value = if key.eq_ignore_ascii_case("Desc") { unescape(&value) } else { value };
            let is_text = !(is_malformed && value.contains(char::REPLACEMENT_CHARACTER));
            (key.to_ascii_lowercase().into(), is_text.then(|| c_string(value.as_bytes())))
        });
        Self(entries.collect())
    }

    pub fn get(&self, key: &[u8]) -> Result<&CStr> {
        match self.0.get(&key.to_ascii_lowercase()) {
            Some(Some(value)) => Ok(value),
            Some(None) => {
                Err(Error::new(libc::EILSEQ, "GameInfo.txt", "the value is not UTF-8: save the file as UTF-8"))
            }
            None => Err(Error::new(libc::ENOENT, "GameInfo.txt", "no such field")),
        }
    }
}

/// In the description, `\n` is a paragraph break and `\\` a backslash.
fn unescape(text: &str) -> String {
    text.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>().join("\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(text: &[u8], key: &str) -> Result<String> {
        GameInfo::parse(text).get(key.as_bytes()).map(|value| value.to_str().unwrap().into())
    }

    #[test]
    fn fields_follow_the_format() {
        let text =
            b"\xef\xbb\xbfName : Cave\r\n# Byline: no\n\rnoise\nDesc: One\\n\r  two: \\\\n\xe2\x80\xa8NAME: other\n";
        assert_eq!(field(text, "name").unwrap(), "Cave");
        assert_eq!(field(text, "DESC").unwrap(), "One\n two: \\n");
        assert_eq!(field(text, "Byline").unwrap_err().errno(), libc::ENOENT);
    }

    #[test]
    fn a_value_in_another_encoding_is_refused_alone() {
        let text = b"Name: Caf\xe9\nVersion: 2\n";
        assert_eq!(field(text, "Name").unwrap_err().errno(), libc::EILSEQ);
        assert_eq!(field(text, "Version").unwrap(), "2");
    }
}
