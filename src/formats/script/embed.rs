//! Giving a script a data section, without touching its code.

use super::assets::Assets;
use super::section::{self, Marker};
use super::{LARGEST, write_yaml};
use crate::source::Replacement;
use crate::{Error, Result, name};
use hashbrown::HashSet;

const RUBY_SUFFIXES: [&[u8]; 4] = [b"rb", b"rbw", b"rake", b"gemspec"];
/// Rack's script. Its suffix is no proof elsewhere, since it also marks texts in Russian.
const RACK_SCRIPT: &[u8] = b"config.ru";

/// Gives the script that `out` replaces these files as its data section, and says whether that changed it.
pub fn embed(out: Replacement, files: impl Iterator<Item = Result<(Vec<u8>, Vec<u8>)>>) -> Result<bool> {
    let path = out.name();
    let old = super::read(&*out.old()?.ok_or_else(|| Error::os(libc::ENOENT, path))?)?;
    let section = section::find(&old);
    let assets = section.as_ref().ok().and_then(Option::as_ref).map(|(_, assets)| assets);
    let has_assets = assets.is_some_and(|assets| assets.is_map && !assets.has_other_data);
    let has_other_data = assets.is_some_and(|assets| assets.has_other_data);
    out.require_kind("a Ruby script", |_| is_ruby(path, &old, has_assets))?;
    let code_and_marker = section
        .and_then(|section| up_to_data(&old, section))
        .map_err(|cause| Error::invalid(path, format!("left alone, as it is unclear where its code ends: {cause}")))?;
    if has_other_data && !out.is_forced() {
        let cause =
            "its data section holds something other than files, so it is left alone; ppak --force overrides this";
        return Err(Error::new(libc::EEXIST, path, cause));
    }

    let crlf = first_line(&old).ends_with(b"\r\n");
    let line_end = if crlf { "\r\n" } else { "\n" };
    let mut new = code_and_marker.unwrap_or(&old).to_vec();
    if !new.is_empty() && !new.ends_with(b"\n") {
        new.extend(line_end.bytes());
    }
    if code_and_marker.is_none() {
        new.extend(section::MARKER);
        new.extend(line_end.bytes());
    }
    write_yaml(files, crlf, &mut new)?;

    if new.len() as u64 > LARGEST {
        return Err(Error::new(libc::EFBIG, path, "it would pass a script's limit of 512 MiB"));
    }
    if new == old {
        return Ok(false);
    }
    out.write_at(0, &new)?;
    out.commit()?;
    Ok(true)
}

fn first_line(text: &[u8]) -> &[u8] {
    text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default()
}

/// Whether a file is a Ruby script, by its name, by its `#!` line, or by having assets already.
fn is_ruby(path: &[u8], content: &[u8], has_assets: bool) -> bool {
    let file_name = name::split_last(path).1;
    let suffix = name::stem_and_suffix(file_name).map(|(_, suffix)| suffix.to_ascii_lowercase());
    let has_ruby_suffix = suffix.is_some_and(|suffix| RUBY_SUFFIXES.contains(&suffix.as_slice()));
    let is_run_by_ruby = content.starts_with(b"#!") && memchr::memmem::find(first_line(content), b"ruby").is_some();
    !super::starts_as_binary(content) && (has_ruby_suffix || file_name == RACK_SCRIPT || is_run_by_ruby || has_assets)
}

/// The script up to the end of its marker's line, or `None` if it has no marker. Fails if code might follow.
fn up_to_data(script: &[u8], section: Option<(Marker, Assets)>) -> std::result::Result<Option<&[u8]>, String> {
    let Some((marker, assets)) = section else { return Ok(None) };
    let (code, data) = script.split_at(marker.data);
    if !assets.is_pure || closes_heredoc(code, data) {
        return Err(format!("more than assets follows the __END__ on line {}", marker.line));
    }
    Ok(Some(code))
}

/// Whether a line of `data` could end a heredoc that `code` opens. A word like `TEXT` is valid Base64.
fn closes_heredoc(code: &[u8], data: &[u8]) -> bool {
    let mut terminators = HashSet::new();
    for at in memchr::memmem::find_iter(code, b"<<") {
        let after_quotes = code[at + 2..].iter().copied().skip_while(|byte| b"~-'\"`".contains(byte));
        let word: Vec<u8> = after_quotes.take_while(u8::is_ascii_alphanumeric).collect();
        if !word.is_empty() {
            terminators.insert(word);
        }
    }
    data.split(|&byte| byte == b'\n').any(|line| terminators.contains(line.trim_ascii()))
}
