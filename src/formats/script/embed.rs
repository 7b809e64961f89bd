//! Writing a data section.

use super::{LARGEST, section};
use crate::source::{FileSource, Replacement};
use crate::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use libyaml_safer::{Break, Emitter, Encoding, Event, MappingStyle, ScalarStyle};
use std::io::Write;

/// Ruby's `encode64` puts this many bytes on a line.
const LINE: usize = 45;

/// Writes names and contents as a YAML map. Names are always quoted or binary, so each stays a string.
pub fn write_yaml(
    files: impl Iterator<Item = Result<(Vec<u8>, Vec<u8>)>>,
    crlf: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let mut emitter = Emitter::new();
    emitter.set_output(out);
    emitter.set_unicode(true);
    emitter.set_width(-1);
    emitter.set_break(if crlf { Break::CrLn } else { Break::Ln });
    let mut emit =
        |event| emitter.emit(event).map_err(|error| Error::damaged("", format!("cannot write YAML: {error}")));
    let scalar = |tag: Option<&str>, text: &str, style| Event::scalar(None, tag, text, false, tag.is_none(), style);
    emit(Event::stream_start(Encoding::Utf8))?;
    emit(Event::document_start(None, &[], false))?;
    emit(Event::mapping_start(None, None, true, MappingStyle::Block))?;
    for file in files {
        let (name, content) = file?;
        emit(match str::from_utf8(&name) {
            Ok("<<") => scalar(Some("tag:yaml.org,2002:str"), "<<", ScalarStyle::DoubleQuoted),
            Ok(text) if !could_be_taken_for_bytes(text) => scalar(None, text, ScalarStyle::DoubleQuoted),
            _ => scalar(Some("!binary"), &STANDARD.encode(&name), ScalarStyle::DoubleQuoted),
        })?;
        let mut text = String::with_capacity(content.len() * 7 / 5);
        for line in content.chunks(LINE) {
            STANDARD.encode_string(line, &mut text);
            text.push('\n');
        }
        emit(scalar(None, &text, if text.is_empty() { ScalarStyle::SingleQuoted } else { ScalarStyle::Literal }))?;
    }
    [Event::mapping_end(), Event::document_end(true), Event::stream_end()].into_iter().try_for_each(emit)
}

/// Whether the reader's allowance for Syck would turn `name` into another, as it would `Ã©` into `é`.
fn could_be_taken_for_bytes(name: &str) -> bool {
    super::assets::as_syck_bytes(name).is_some_and(|bytes| bytes != name.as_bytes())
}

/// Gives the script at `path` these files as its data section, and says whether that changed it.
pub fn embed(path: &[u8], files: impl Iterator<Item = Result<(Vec<u8>, Vec<u8>)>>) -> Result<bool> {
    let old = super::read(&FileSource::open(path)?)?;
    let refuse =
        |cause: String| Error::invalid(path, format!("left alone, as it is unclear where its code ends: {cause}"));
    let crlf = memchr::memchr(b'\n', &old).is_some_and(|at| old[..at].ends_with(b"\r"));
    let (code, has_marker) = match section::find(&old).map_err(refuse)? {
        Some((marker, assets)) if !assets.is_pure || closes_heredoc(old.split_at(marker.data)) => {
            return Err(refuse(format!("more than assets follows the __END__ on line {}", marker.line)));
        }
        Some((marker, _)) => (&old[..marker.data], true),
        None => (&old[..], false),
    };
    let (mut new, line_end) = (code.to_vec(), if crlf { b"\r\n".as_slice() } else { b"\n" });
    if new.last().is_some_and(|&last| last != b'\n') {
        new.extend(line_end);
    }
    if !has_marker {
        new.extend([b"__END__", line_end].concat());
    }
    write_yaml(files, crlf, &mut new)?;
    if new.len() as u64 > LARGEST {
        return Err(Error::new(libc::EFBIG, path, "it would pass a script's limit of 512 MiB"));
    }
    if new == old {
        return Ok(false);
    }
    let out = Replacement::new(path)?;
    out.write_at(0, &new)?;
    out.commit().map(|()| true)
}

/// Whether a line of the data could end a heredoc that the code opens. A word like `TEXT` is valid Base64.
fn closes_heredoc((code, data): (&[u8], &[u8])) -> bool {
    let word_after = |at: usize| {
        let rest = code[at + 2..].iter().skip_while(|byte| b"~-'\"`".contains(byte));
        rest.take_while(|byte| byte.is_ascii_alphanumeric()).copied().collect()
    };
    let words: hashbrown::HashSet<Vec<u8>> = memchr::memmem::find_iter(code, b"<<").map(word_after).collect();
    data.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).any(|line| !line.is_empty() && words.contains(line))
}
