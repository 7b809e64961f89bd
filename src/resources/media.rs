//! Media types by suffix, as HTML TADS knows them.

/// What a resource's name says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum MediaType {
    Unknown,
    Jpeg,
    Png,
    Mng,
    Midi,
    Wav,
    MpegAudio,
    OggVorbis,
}

impl MediaType {
    /// By the text after the last dot, in any case.
    pub fn of(name: &[u8]) -> Self {
        let suffix = memchr::memrchr(b'.', name).map_or(&[][..], |dot| &name[dot + 1..]);
        let mut buffer = [0; 4];
        let Some(lower) = buffer.get_mut(..suffix.len()) else { return Self::Unknown };
        lower.iter_mut().zip(suffix).for_each(|(to, from)| *to = from.to_ascii_lowercase());
        match &*lower {
            b"jpg" | b"jpe" | b"jpeg" => Self::Jpeg,
            b"png" => Self::Png,
            b"mng" => Self::Mng,
            b"mid" | b"midi" => Self::Midi,
            b"wav" => Self::Wav,
            b"mpg" | b"mp2" | b"mp3" => Self::MpegAudio,
            b"ogg" => Self::OggVorbis,
            _ => Self::Unknown,
        }
    }
}
