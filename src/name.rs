//! Names and paths as bytes: splitting, case folding and safe display.

use std::borrow::Cow;
use std::fmt::{self, Write};
use xxhash_rust::xxh3::xxh3_64;

/// The longest path inside an archive, in bytes.
pub const MAX_PATH: usize = 4095;

/// How names are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// Byte for byte.
    Exact,
    /// After [`fold`]; an exact match is still preferred.
    Folded,
}

impl Case {
    /// Whether `a` and `b` are the same name.
    #[inline]
    pub fn same(self, a: &[u8], b: &[u8]) -> bool {
        a == b || (self == Self::Folded && (a.eq_ignore_ascii_case(b) || (!a.is_ascii() && fold(a) == fold(b))))
    }

    /// What is left of `path` below `dir`, if it is `dir` or lies under it.
    pub fn below<'a>(self, dir: &[u8], path: &'a [u8]) -> Option<&'a [u8]> {
        components(dir).try_fold(path, |rest, wanted| {
            let (first, rest) = split_first(rest);
            self.same(first, wanted).then_some(rest)
        })
    }

    /// Whether `a` and `b` are the same name. Where case is ignored, so is the composition of accents.
    #[inline]
    pub fn same_spelling(self, a: &[u8], b: &[u8]) -> bool {
        self.same(a, b) || (self == Self::Folded && !a.is_ascii() && fold(&composed(a)) == fold(&composed(b)))
    }
}

/// `name` with its accents composed (Unicode's NFC), if it is UTF-8.
fn composed(name: &[u8]) -> Cow<'_, [u8]> {
    #[cfg(feature = "encodings")]
    if let Ok(text) = str::from_utf8(name) {
        return unicode_normalization::UnicodeNormalization::nfc(text).collect::<String>().into_bytes().into();
    }
    name.into()
}

/// `name` with its accents decomposed (Unicode's NFD), as macOS writes it, if it is UTF-8.
fn decomposed(name: &[u8]) -> Cow<'_, [u8]> {
    #[cfg(feature = "encodings")]
    if let Ok(text) = str::from_utf8(name) {
        return unicode_normalization::UnicodeNormalization::nfd(text).collect::<String>().into_bytes().into();
    }
    name.into()
}

/// The composed and the decomposed spelling of `name`, where they differ from it.
pub fn normal_forms(name: &[u8]) -> impl Iterator<Item = Cow<'_, [u8]>> {
    let forms = (!name.is_ascii()).then(|| [composed(name), decomposed(name)]);
    forms.into_iter().flatten().filter(move |form| **form != *name)
}

/// A hash that is the same for all spellings of a name: in any case, composed or decomposed.
#[inline]
pub fn spelling_hash(name: &[u8]) -> u64 {
    if name.is_ascii() { folded_hash(name) } else { folded_hash(&composed(name)) }
}

/// Lowers the Latin, Greek and Cyrillic letters below U+0530. Archives store hashes of the result, so it never changes.
pub fn fold(name: &[u8]) -> Vec<u8> {
    let mut folded = Vec::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        for letter in chunk.valid().chars() {
            let mut lower = letter.to_lowercase();
            let letter = if letter < '\u{530}' && lower.len() == 1 { lower.next().unwrap_or(letter) } else { letter };
            folded.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
        }
        folded.extend_from_slice(chunk.invalid());
    }
    folded
}

/// XXH3-64 of [`fold`]`(name)`. Every open calls this, so a short ASCII name is lowered without allocating.
pub fn folded_hash(name: &[u8]) -> u64 {
    let mut buffer = [0; 128];
    let Some(lower) = buffer.get_mut(..name.len()).filter(|_| name.is_ascii()) else {
        return xxh3_64(&fold(name));
    };
    for (to, from) in lower.iter_mut().zip(name) {
        *to = from.to_ascii_lowercase();
    }
    xxh3_64(lower)
}

/// A path that is looked up in archives, with its [`folded_hash`].
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// [Clean](is_clean), or empty for the root.
    pub path: &'a [u8],
    /// Of `path`.
    pub hash: u64,
    /// How it is compared.
    pub case: Case,
}

impl<'a> Query<'a> {
    /// Hashes `path`.
    #[inline]
    pub fn new(path: &'a [u8], case: Case) -> Self {
        Self { path, hash: folded_hash(path), case }
    }
}

/// The non-empty parts between slashes.
pub fn components(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|part| !part.is_empty())
}

/// `path` without `.` and spare slashes.
pub fn without_dots(path: &[u8]) -> Vec<u8> {
    components(path).filter(|part| *part != b".").collect::<Vec<_>>().join(&b'/')
}

/// `a/b/c` gives `a` and `b/c`.
pub fn split_first(path: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b'/', path).map_or((path, &[]), |at| (&path[..at], &path[at + 1..]))
}

/// `a/b/c` gives `a/b` and `c`; `c` gives nothing and `c`.
#[inline]
pub fn split_last(path: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr(b'/', path).map_or((&[], path), |at| (&path[..at], &path[at + 1..]))
}

/// `/a/b` gives `/a/` and `b`: unlike [`split_last`], the parts add up to the path.
pub fn split_leaf(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.len() - split_last(path).1.len())
}

/// Whether `path` starts with a drive, as `C:` and `C:/name` do. On Windows any colon names a drive or a stream.
pub fn has_drive(path: &[u8]) -> bool {
    let is_drive = matches!(*path, [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    is_drive || (cfg!(windows) && path.contains(&b':'))
}

/// Joins with one slash; either side may be empty.
pub fn join<'a>(dir: &'a [u8], name: &'a [u8]) -> Cow<'a, [u8]> {
    match (dir, name) {
        ([], only) | (only, []) => only.into(),
        ([.., b'/'], _) => [dir, name].concat().into(),
        _ => [dir, b"/", name].concat().into(),
    }
}

/// A file name's parts before and after its last dot. `.profile` and `README` have none.
pub fn stem_and_suffix(name: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memrchr(b'.', name).filter(|&at| at > 0).map(|at| (&name[..at], &name[at + 1..]))
}

/// Whether `name` can be one entry of a directory.
pub fn is_component(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && memchr::memchr2(b'/', 0, name).is_none()
}

/// Whether `path` is components with single slashes between them, and nothing else.
pub fn is_clean(path: &[u8]) -> bool {
    path.split(|&byte| byte == b'/').all(is_component)
}

/// `path` with each `\` turned into `/`.
pub fn forward_slashes(path: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', path).is_none() {
        return path.into();
    }
    path.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
}

/// Prints bytes so that they stay text on a terminal: control characters and bad UTF-8 come out escaped.
pub struct Shown<'a>(pub &'a [u8]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for letter in chunk.valid().chars() {
                if letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                    letter.escape_default().fmt(f)?;
                } else {
                    f.write_char(letter)?;
                }
            }
            chunk.invalid().escape_ascii().fmt(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_covers_the_dos_alphabets() {
        assert_eq!(fold("DATA/ÉЖΩ.Png".as_bytes()), "data/éжω.png".as_bytes());
        assert_eq!(fold(b"A\xff"), b"a\xff");
        assert_eq!(folded_hash(&[b'Q'; 300]), folded_hash(&[b'q'; 300]));
    }

    #[test]
    fn folding_is_the_same_with_every_unicode_version() {
        let letters: String = ('\0'..'\u{3000}').collect();
        assert_eq!(crc32fast::hash(&fold(letters.as_bytes())), 2_306_830_540);
    }

    #[test]
    fn the_folded_hash_is_that_of_the_folded_name() {
        for name in ["", "@AZ[`az{/Title.PNG", "É/A"] {
            assert_eq!(folded_hash(name.as_bytes()), xxh3_64(&fold(name.as_bytes())), "{name}");
        }
    }

    #[test]
    fn clean_paths() {
        for (path, clean) in [("a/b", true), (".a/..b", true), ("", false), ("a/", false), ("/a", false)] {
            assert_eq!(is_clean(path.as_bytes()), clean, "{path}");
        }
        for path in ["a//b", "a/./b", "..", "a/..", "a\0b"] {
            assert!(!is_clean(path.as_bytes()), "{path}");
        }
    }

    #[test]
    fn shown_text_has_no_control_characters() {
        assert_eq!(Shown(b"a\x1b[2J\n\xff\xc3\xa9").to_string(), "a\\u{1b}[2J\\n\\xffé");
    }
}
