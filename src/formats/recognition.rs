//! The table of formats, and the rules that decide which of them a file is.

use super::tre::{Tre, Volume};
use super::{Archive, ReadOptions};
use crate::source::Source;
use crate::{Error, Result, name, os};
use std::sync::Arc;

/// What recognising a source gives: `None` if it is not of the format, an error if it is but cannot be read.
pub type Recognised = Result<Option<Arc<dyn Archive>>>;

/// Whether a format is tried on a file that no mount names and that has none of the format's suffixes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OtherSuffixes {
    /// It is tried. Its signature is proof enough, so damage is an error.
    Always,
    /// It is tried, but a file that only begins like one, such as a partial download, is no archive.
    #[cfg_attr(not(any(feature = "zip", feature = "tads")), allow(dead_code))]
    IfIntact,
    /// It is not tried.
    Never,
}

struct Format {
    /// What [`Archive::format`] says of such an archive, less any version number.
    name: &'static str,
    recognise: fn(&Arc<dyn Source>, &ReadOptions) -> Recognised,
    /// The suffixes that such files usually have. A `#` stands for any digit.
    suffixes: &'static [&'static str],
    other_suffixes: OtherSuffixes,
    /// Whether it is known by a header at a fixed place. Such a file may end with the bytes of its last member.
    has_fixed_header: bool,
}

/// In the order in which they are tried.
///
/// TADS and ZIP are also found from the end of a file, so they come after the formats that could hold one as their
/// last member. So is a `.tre`, but it comes first for the sake of speed, and [`find_tre`] rules those formats out.
const FORMATS: &[Format] = &[
    Format::new("tre", recognise_tre, &["tre"]).under_other_suffixes(OtherSuffixes::Always).without_fixed_header(),
    #[cfg(feature = "sevenz")]
    Format::new("7z", super::sevenz::recognise, &["7z", "pk7"]),
    #[cfg(feature = "blorb")]
    Format::new("blorb", super::blorb::recognise, &["blorb", "zblorb", "gblorb", "blb", "zlb", "glb"]),
    #[cfg(feature = "tar")]
    Format::new("tar", super::tar::recognise, &["tar"]),
    #[cfg(feature = "games")]
    Format::new("wad", super::games::wad::recognise, &["wad"]),
    #[cfg(feature = "games")]
    Format::new("grp", super::games::grp::recognise, &["grp"]),
    #[cfg(feature = "games")]
    Format::new("pak", super::games::pak::recognise, &["pak"]),
    #[cfg(feature = "games")]
    Format::new("hog", super::games::descent::recognise_hog, &["hog"]),
    #[cfg(feature = "games")]
    Format::new("mvl", super::games::descent::recognise_mvl, &["mvl"]),
    #[cfg(feature = "games")]
    Format::new("vdf", super::games::vdf::recognise, &["vdf"]),
    #[cfg(feature = "iso")]
    Format::new("iso", super::iso::recognise, &["iso"]),
    #[cfg(feature = "games")]
    Format::new("slb", super::games::slb::recognise, &["slb"]),
    #[cfg(feature = "tads")]
    Format::new("tads", super::tads::recognise, &["gam", "t3", "t3r", "rs#", "3r#"])
        .under_other_suffixes(OtherSuffixes::IfIntact)
        .without_fixed_header(),
    #[cfg(feature = "zip")]
    Format::new("zip", super::zip::recognise, &["zip", "pk3", "pk4", "love", "pak"])
        .under_other_suffixes(OtherSuffixes::IfIntact)
        .without_fixed_header(),
    // A script has no signature, so only a mount opens one.
    #[cfg(feature = "script")]
    Format::new("script", super::script::recognise, &[]).without_fixed_header(),
];

impl Format {
    const fn new(
        name: &'static str,
        recognise: fn(&Arc<dyn Source>, &ReadOptions) -> Recognised,
        suffixes: &'static [&'static str],
    ) -> Self {
        Self { name, recognise, suffixes, other_suffixes: OtherSuffixes::Never, has_fixed_header: true }
    }

    const fn under_other_suffixes(self, other_suffixes: OtherSuffixes) -> Self {
        Self { other_suffixes, ..self }
    }

    const fn without_fixed_header(self) -> Self {
        Self { has_fixed_header: false, ..self }
    }

    fn has_suffix(&self, suffix: &[u8]) -> bool {
        let matches = |(wanted, actual): (u8, &u8)| match wanted {
            b'#' => actual.is_ascii_digit(),
            _ => wanted == actual.to_ascii_lowercase(),
        };
        self.suffixes.iter().any(|usual| usual.len() == suffix.len() && usual.bytes().zip(suffix).all(matches))
    }
}

/// The `.tre` that `source` is, or that is appended to it. The last member of another archive is neither.
pub fn find_tre(source: &Arc<dyn Source>) -> Result<Option<Volume>> {
    let found = Volume::find(source);
    let may_be_member = match &found {
        Ok(None) => false,
        Ok(Some(volume)) => volume.extent().start > 0,
        Err(error) => is_about_content(error),
    };
    if may_be_member && has_other_header(source)? { Ok(None) } else { found }
}

/// Whether `source` has the header of another format, even if it cannot be read as that.
fn has_other_header(source: &Arc<dyn Source>) -> Result<bool> {
    for format in FORMATS.iter().filter(|format| format.has_fixed_header) {
        match (format.recognise)(source, &ReadOptions::default()) {
            Ok(None) => {}
            Ok(Some(_)) => return Ok(true),
            Err(error) if is_from_system(&error) => return Err(error),
            // A file that is being rewritten proves nothing.
            Err(_) => return source.confirm_unchanged().map(|()| true),
        }
    }
    Ok(false)
}

fn recognise_tre(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    let Some(volume) = find_tre(source)? else { return Ok(None) };
    Ok(Some(Arc::new(Tre::open(volume, &options.ciphers)?)))
}

/// Opens a file that was found on the way, if its content and its name show it to be an archive.
pub fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    if let Some(archive) = super::custom::recognise(source, options, false)? {
        return Ok(Some(archive));
    }
    let file_name = name::split_last(source.name()).1;
    let suffix = name::stem_and_suffix(file_name).map_or(&[][..], |(_, suffix)| suffix);
    for format in FORMATS {
        let rule = if format.has_suffix(suffix) { OtherSuffixes::Always } else { format.other_suffixes };
        if rule == OtherSuffixes::Never {
            continue;
        }
        match (format.recognise)(source, options) {
            Ok(None) => {}
            // A file that is being rewritten proves nothing, so that stays an error.
            Err(error) if rule == OtherSuffixes::IfIntact && is_about_content(&error) => source.confirm_unchanged()?,
            outcome => return outcome,
        }
    }
    Ok(None)
}

/// Whether a parser refused the bytes, as opposed to the system failing to read them.
fn is_about_content(error: &Error) -> bool {
    matches!(error.errno(), libc::EIO | libc::EINVAL | libc::ENOTSUP) && !is_from_system(error)
}

fn is_from_system(error: &Error) -> bool {
    error.cause() == os::describe(error.errno())
}

/// Opens a source that the user says is an archive. Every format is tried, whatever the name.
pub fn open(source: &Arc<dyn Source>, options: &ReadOptions) -> Result<Arc<dyn Archive>> {
    if let Some(archive) = super::custom::recognise(source, options, true)? {
        return Ok(archive);
    }
    for format in FORMATS {
        if let Some(archive) = (format.recognise)(source, options)? {
            return Ok(archive);
        }
    }
    Err(Error::invalid(source.name(), describe_unknown(&source.read_vec(0, source.size().min(8))?)))
}

/// Says why a file that starts with `head` is not read, for the kinds that people take for ones that are.
fn describe_unknown(head: &[u8]) -> &'static str {
    match head {
        [] => "the file is empty",
        [0x1f, 0x8b, ..] => "not an archive of a known format: it is compressed with gzip, so decompress it first",
        [b'B', b'Z', b'h', ..] => {
            "not an archive of a known format: it is compressed with bzip2, so decompress it first"
        }
        [0xfd, b'7', b'z', ..] => "not an archive of a known format: it is compressed with xz, so decompress it first",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            "not an archive of a known format: it is compressed with zstd, so decompress it first"
        }
        [b'R', b'a', b'r', b'!', ..] => "not an archive of a known format: RAR is not supported",
        [b'W', b'A', b'D', b'2' | b'3', ..] => {
            "not an archive of a known format: Quake's texture WADs are not supported"
        }
        _ => "not an archive of a known format",
    }
}

/// Whether archives usually have this suffix.
pub fn is_usual_suffix(suffix: &[u8]) -> bool {
    FORMATS.iter().any(|format| format.has_suffix(suffix))
}

/// Whether files of the format with this [name](Archive::format) usually have this suffix.
pub fn is_usual_suffix_of(format_name: &str, suffix: &[u8]) -> bool {
    FORMATS.iter().any(|format| format_name.starts_with(format.name) && format.has_suffix(suffix))
}
