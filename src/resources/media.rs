//! Media types: by suffix as HTML TADS knows them, and by the tag of a Blorb's chunk.

/// What kind of file a resource is.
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
    Aiff,
    /// Tracker music: MOD, IT, XM or S3M.
    Mod,
    /// A MOD whose samples are other resources.
    Song,
    Gif,
    /// A picture that has only a width and a height.
    Rectangle,
    Text,
    Binary,
    ZCode,
    Glulx,
}

const SUFFIXES: [(&[u8], MediaType); 12] = [
    (b"jpg", MediaType::Jpeg),
    (b"jpe", MediaType::Jpeg),
    (b"jpeg", MediaType::Jpeg),
    (b"png", MediaType::Png),
    (b"mng", MediaType::Mng),
    (b"mid", MediaType::Midi),
    (b"midi", MediaType::Midi),
    (b"wav", MediaType::Wav),
    (b"mpg", MediaType::MpegAudio),
    (b"mp2", MediaType::MpegAudio),
    (b"mp3", MediaType::MpegAudio),
    (b"ogg", MediaType::OggVorbis),
];

impl MediaType {
    /// By the text after the last dot, in any case.
    pub fn of(name: &[u8]) -> Self {
        let Some(dot) = memchr::memrchr(b'.', name) else { return Self::Unknown };
        let known = SUFFIXES.iter().find(|(suffix, _)| suffix.eq_ignore_ascii_case(&name[dot + 1..]));
        known.map_or(Self::Unknown, |&(_, media_type)| media_type)
    }

    /// By the kind of a Blorb's chunk. GIF, WAV, MIDI and MP3 are ADRIFT's additions to the format.
    pub fn of_chunk(kind: &[u8; 4]) -> Self {
        match kind {
            b"JPEG" => Self::Jpeg,
            b"PNG " => Self::Png,
            b"GIF " => Self::Gif,
            b"Rect" => Self::Rectangle,
            b"AIFF" | b"AIFC" => Self::Aiff,
            b"OGGV" => Self::OggVorbis,
            b"MOD " => Self::Mod,
            b"SONG" => Self::Song,
            b"WAV " => Self::Wav,
            b"MIDI" => Self::Midi,
            b"MP3 " => Self::MpegAudio,
            b"TEXT" => Self::Text,
            b"BINA" => Self::Binary,
            b"ZCOD" => Self::ZCode,
            b"GLUL" => Self::Glulx,
            _ => Self::Unknown,
        }
    }
}
