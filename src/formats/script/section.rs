//! Finding the data section without reading Ruby: it follows the first marker after which an asset map stands.

use super::assets::{self, Assets};

pub const MARKER: &[u8] = b"__END__";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The text after each marker is parsed, so their number is limited.
const MAX_MARKERS: usize = 64;

/// A line that reads `__END__`, perhaps with blanks around it.
pub struct Marker {
    /// Its number, from 1.
    pub line: usize,
    /// The offset of the next line.
    pub data: usize,
    /// Whether it has no blanks around it. Only then does Ruby heed it.
    is_exact: bool,
}

fn markers(script: &[u8]) -> Vec<Marker> {
    let mut markers = Vec::new();
    let mut start = if script.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let line_ends = memchr::memchr_iter(b'\n', script).map(|at| at + 1).chain([script.len()]);
    for (index, end) in line_ends.enumerate() {
        let text = &script[start..end];
        if text.trim_ascii() == MARKER {
            let is_exact = matches!(text.strip_prefix(MARKER), Some(b"" | b"\n" | b"\r\n"));
            markers.push(Marker { line: index + 1, data: end, is_exact });
        }
        start = end;
    }
    markers
}

/// The data section and its marker; `None` if no line looks like a marker.
pub fn find(script: &[u8]) -> Result<Option<(Marker, Assets)>, String> {
    let (exact, with_blanks): (Vec<_>, Vec<_>) = markers(script).into_iter().partition(|marker| marker.is_exact);
    if exact.len() > MAX_MARKERS {
        return Err(format!("more than {MAX_MARKERS} lines read __END__"));
    }

    let mut found: Option<(Marker, Assets)> = None;
    let mut last_failure = None;
    for marker in exact {
        match assets::parse(&script[marker.data..], marker.line + 1) {
            Ok(assets) => {
                if let Some((first, _)) = &found {
                    let lines = format!("lines {} and {}", first.line, marker.line);
                    return Err(format!("the data section is ambiguous: assets follow the __END__ on both {lines}"));
                }
                found = Some((marker, assets));
            }
            Err(cause) => last_failure = Some((marker.line, cause)),
        }
    }
    if found.is_some() {
        return Ok(found);
    }

    if let Some((line, cause)) = last_failure {
        let hint = "it is inside a heredoc, string or comment, or its data is broken";
        return Err(format!("no asset map follows the __END__ on line {line}, so {hint} ({cause})"));
    }
    if let Some(marker) = with_blanks.last() {
        return Err(format!("line {}: Ruby ignores an __END__ with blanks around it", marker.line));
    }
    if memchr::memmem::find(script, b"\r__END__\r").is_some() {
        return Err("Ruby ignores an __END__ among lines that end in a bare CR".into());
    }
    Ok(None)
}

/// The assets of a script, or of bare YAML.
pub fn assets(script: &[u8]) -> Result<Assets, String> {
    if let Some((_, assets)) = find(script)? {
        return Ok(assets);
    }
    let cause = match assets::parse(script, 1) {
        Ok(assets) if assets.is_map => return Ok(assets),
        Ok(_) => "it is empty".into(),
        Err(cause) => cause,
    };
    Err(format!("not an archive: it has no __END__ line, and is no bare asset map ({cause})"))
}
