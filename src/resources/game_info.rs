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
        let has_bad_bytes = decoded.is_err();
        let text = decoded.unwrap_or_else(Into::into);
        let mut values = HashMap::new();
        for (key, mut value) in fields(&text) {
            if key.eq_ignore_ascii_case("Desc") {
                value = unescape(&value);
            }
            let is_text = !(has_bad_bytes && value.contains(char::REPLACEMENT_CHARACTER));
            // The first of two with one key wins.
            values.entry(key.to_ascii_lowercase().into()).or_insert(is_text.then(|| c_string(value.as_bytes())));
        }
        Self(values)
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

/// The keys and values in the file's order.
fn fields(text: &str) -> Vec<(&str, String)> {
    let mut fields: Vec<(&str, String)> = Vec::new();
    // An indented line continues a value only if it follows that value directly.
    let mut follows_value = false;
    for line in lines(text) {
        let is_continuation = follows_value && line.starts_with([' ', '\t']);
        let line = line.trim();
        if line.is_empty() {
            follows_value = false;
        } else if is_continuation && let Some((_, value)) = fields.last_mut() {
            if !value.is_empty() {
                value.push(' ');
            }
            value.push_str(line);
        } else if !line.starts_with('#')
            && let Some((key, value)) = line.split_once(':')
        {
            fields.push((key.trim(), value.trim().into()));
            follows_value = true;
        } else {
            follows_value = false;
        }
    }
    fields
}

/// A line ends with CR, LF, both in either order, or U+2028.
fn lines(mut text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    while let Some(end) = text.find(['\r', '\n', '\u{2028}']) {
        let (line, rest) = text.split_at(end);
        lines.push(line);
        let endings = ["\r\n", "\n\r", "\r", "\n", "\u{2028}"];
        text = endings.iter().find_map(|ending| rest.strip_prefix(ending)).unwrap_or_default();
    }
    lines.push(text);
    lines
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
    fn a_blank_line_ends_a_value_whatever_ends_the_lines() {
        for ending in ["\n", "\r", "\r\n", "\n\r", "\u{2028}"] {
            for blank in ["", " \t"] {
                let text = ["Name: The", "  Cave", blank, "  Byline: by Me", ""].join(ending);
                assert_eq!(field(text.as_bytes(), "Name").unwrap(), "The Cave", "{text:?}");
                assert_eq!(field(text.as_bytes(), "Byline").unwrap(), "by Me", "{text:?}");
            }
        }
    }

    #[test]
    fn a_value_in_another_encoding_is_refused_alone() {
        let text = b"Name: Caf\xe9\nVersion: 2\n";
        assert_eq!(field(text, "Name").unwrap_err().errno(), libc::EILSEQ);
        assert_eq!(field(text, "Version").unwrap(), "2");
    }
}
