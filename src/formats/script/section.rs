//! Finding the data section without reading Ruby: it follows the first marker after which an asset map stands.

use super::assets::{self, Assets};

const MARKER: &[u8] = b"__END__";
/// Each is tried, so their number is limited.
const MOST_MARKERS: usize = 64;

/// A line that reads `__END__`, perhaps with blanks around it.
pub struct Marker {
    pub line: usize,
    /// Where the next line starts.
    pub data: usize,
    /// Ruby heeds it only without blanks.
    pub is_exact: bool,
}

pub fn markers(script: &[u8]) -> impl Iterator<Item = Marker> {
    let ends = memchr::memchr_iter(b'\n', script).map(|at| at + 1).chain([script.len()]);
    let mut start = if script.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    ends.zip(1..).filter_map(move |(data, line)| {
        let text = &script[std::mem::replace(&mut start, data)..data];
        let is_exact = || matches!(&text[MARKER.len()..], b"" | b"\n" | b"\r\n") && text.starts_with(MARKER);
        (text.trim_ascii() == MARKER).then(|| Marker { line, data, is_exact: is_exact() })
    })
}

/// The data section and its marker; `None` if no line looks like a marker.
pub fn find(script: &[u8]) -> Result<Option<(Marker, Assets)>, String> {
    let (exact, near): (Vec<_>, Vec<_>) = markers(script).partition(|marker| marker.is_exact);
    if exact.len() > MOST_MARKERS {
        return Err(format!("more than {MOST_MARKERS} lines read __END__"));
    }
    let (mut found, mut fault): (Option<(Marker, Assets)>, _) = (None, None);
    for marker in exact {
        match (assets::parse(&script[marker.data..], marker.line + 1), &found) {
            (Ok(_), Some((first, _))) => {
                let lines = format!("lines {} and {}", first.line, marker.line);
                return Err(format!("the data section is ambiguous: assets follow the __END__ on both {lines}"));
            }
            (Ok(assets), None) => found = Some((marker, assets)),
            (Err(cause), _) => {
                let hint = "it is inside a heredoc, string or comment, or its data is broken";
                fault = Some(format!("no asset map follows the __END__ on line {}, so {hint} ({cause})", marker.line));
            }
        }
    }
    let blanks =
        near.last().map(|marker| format!("line {}: Ruby ignores an __END__ with blanks around it", marker.line));
    let bare_cr = || {
        memchr::memmem::find(script, b"\r__END__\r")
            .map(|_| "Ruby ignores an __END__ among lines that end in a bare CR".into())
    };
    match fault.or(blanks).or_else(bare_cr) {
        Some(fault) if found.is_none() => Err(fault),
        _ => Ok(found),
    }
}

/// The assets of a script, or of bare YAML.
pub fn assets(script: &[u8]) -> Result<Assets, String> {
    if let Some((_, assets)) = find(script)? {
        return Ok(assets);
    }
    let bare =
        assets::parse(script, 1).and_then(|assets| if assets.is_map { Ok(assets) } else { Err("it is empty".into()) });
    bare.map_err(|cause| format!("not an archive: it has no __END__ line, and is no bare asset map ({cause})"))
}
