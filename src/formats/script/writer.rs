//! Writing the asset map. It has one fixed shape, a quoted name and a block of Base64 for each file.

use super::assets::as_syck_bytes;
use crate::Result;
use crate::error::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::io::{self, Write};

/// Ruby's `encode64` puts this many bytes on a line.
const BYTES_PER_LINE: usize = 45;
/// A longer key is introduced by `?`. YAML demands that from 1,024 characters on, and Ruby does it from here.
const MAX_SIMPLE_KEY: usize = 128;

/// Writes names and contents as a YAML map. Names are always quoted or binary, so each stays a string.
pub fn write_yaml(
    files: impl Iterator<Item = Result<(Vec<u8>, Vec<u8>)>>,
    crlf: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let line_end = if crlf { "\r\n" } else { "\n" };
    let mut files = files.peekable();
    let start = if files.peek().is_some() { "---" } else { "--- {}" };
    write!(out, "{start}{line_end}").about("")?;
    for file in files {
        let (name, content) = file?;
        write_file(&name, &content, line_end, out).about("")?;
    }
    Ok(())
}

fn write_file(name: &[u8], content: &[u8], line_end: &str, out: &mut dyn Write) -> io::Result<()> {
    let key = key_for(name);
    if key.len() > MAX_SIMPLE_KEY {
        write!(out, "? {key}{line_end}")?;
    } else {
        write!(out, "{key}")?;
    }
    if content.is_empty() {
        return write!(out, ": ''{line_end}");
    }
    write!(out, ": |{line_end}")?;
    let mut line = String::new();
    for bytes in content.chunks(BYTES_PER_LINE) {
        line.clear();
        line.push_str("  ");
        STANDARD.encode_string(bytes, &mut line);
        line.push_str(line_end);
        out.write_all(line.as_bytes())?;
    }
    Ok(())
}

fn key_for(name: &[u8]) -> String {
    match str::from_utf8(name) {
        // Ruby takes this for the merge key even in quotes.
        Ok("<<") => r#"!!str "<<""#.into(),
        Ok(text) if !could_be_taken_for_bytes(text) => double_quoted(text),
        _ => format!("!binary \"{}\"", STANDARD.encode(name)),
    }
}

/// Whether the reader's allowance for Syck would turn `name` into another, as it would `Ã©` into `é`.
fn could_be_taken_for_bytes(name: &str) -> bool {
    as_syck_bytes(name).is_some_and(|bytes| bytes != name.as_bytes())
}

fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        // Besides control characters, YAML forbids these or reads them as line ends.
        let is_special = matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        if letter == '"' || letter == '\\' {
            quoted.extend(['\\', letter]);
        } else if letter.is_control() || is_special {
            quoted.push_str(&format!("\\u{:04X}", u32::from(letter)));
        } else {
            quoted.push(letter);
        }
    }
    quoted.push('"');
    quoted
}
