//! Compressing and decompressing one block at a time.

/// A way to compress blocks. The numbers are those in a `.tre` index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// None.
    Stored = 0,
    /// One Zstandard frame.
    Zstd = 1,
    /// One LZ4 block.
    Lz4 = 2,
}

impl Codec {
    /// The Cargo feature that it needs and this build lacks, if any.
    pub fn missing_feature(self) -> Option<&'static str> {
        match self {
            Self::Zstd if !cfg!(feature = "zstd") => Some("zstd"),
            Self::Lz4 if !cfg!(feature = "lz4") => Some("lz4"),
            _ => None,
        }
    }

    /// Decodes `packed`, and says whether that filled `into` exactly. Stored blocks need no decoding.
    #[cfg_attr(not(any(feature = "zstd", feature = "lz4")), allow(unused_variables))]
    pub(super) fn decode(self, packed: &[u8], into: &mut [u8]) -> bool {
        match self {
            #[cfg(feature = "zstd")]
            Self::Zstd => {
                use std::cell::Cell;
                use zstd_safe::DCtx;
                thread_local!(static DECODER: Cell<Option<DCtx<'static>>> = const { Cell::new(None) });
                let kept = DECODER.try_with(Cell::take).ok().flatten();
                let Some(mut decoder) = kept.or_else(DCtx::try_create) else { return false };
                let decoded = decoder.decompress(into, packed);
                let _ = DECODER.try_with(|kept| kept.set(Some(decoder)));
                decoded == Ok(into.len())
            }
            #[cfg(feature = "lz4")]
            Self::Lz4 => lzzzz::lz4::decompress(packed, into) == Ok(into.len()),
            _ => false,
        }
    }
}

/// Compresses blocks for one thread.
#[cfg(feature = "pack")]
pub(super) struct Encoder {
    best: bool,
    #[cfg(feature = "zstd")]
    zstd: zstd_safe::CCtx<'static>,
    packed: Vec<u8>,
}

#[cfg(feature = "pack")]
impl Encoder {
    /// With `best`, size is all that counts.
    pub fn new(best: bool) -> Self {
        Self {
            best,
            #[cfg(feature = "zstd")]
            zstd: zstd_encoder(best),
            packed: Vec::new(),
        }
    }

    /// The compressed block, or `plain` itself if it shrinks too little to be worth decoding.
    pub fn encode<'a>(&'a mut self, codec: Codec, plain: &'a [u8]) -> &'a [u8] {
        if codec == Codec::Stored {
            return plain;
        }
        self.packed.resize(self.packed.len().max(plain.len() + plain.len() / 128 + 128), 0);
        let len: Option<usize> = match codec {
            #[cfg(feature = "zstd")]
            Codec::Zstd => self.zstd.compress2(&mut self.packed[..], plain).ok(),
            #[cfg(feature = "lz4")]
            Codec::Lz4 => lz4_encoder().and_then(|mut encoder| encoder.next(plain, &mut self.packed)).ok(),
            _ => None,
        };
        let least_gain = match codec {
            _ if self.best => 0,
            Codec::Lz4 => plain.len() / 8,
            _ => (plain.len() / 32).max(16),
        };
        let worthwhile = plain.len().saturating_sub(least_gain);
        len.filter(|&len| len < worthwhile).map_or(plain, |len| &self.packed[..len])
    }
}

/// For one block. Level 10 is the first that can avoid the matches which are slow to decode.
#[cfg(all(feature = "pack", feature = "lz4"))]
fn lz4_encoder() -> lzzzz::Result<lzzzz::lz4_hc::Compressor<'static>> {
    let mut encoder = lzzzz::lz4_hc::Compressor::new()?;
    encoder.set_compression_level(10);
    encoder.set_favor_dec_speed(lzzzz::lz4_hc::FavorDecSpeed::Enabled);
    Ok(encoder)
}

/// Longer matches mean fewer of them, and decoding time goes by their number.
///
/// `scripts/build` leaves every other strategy out of the library.
#[cfg(all(feature = "pack", feature = "zstd"))]
fn zstd_encoder(best: bool) -> zstd_safe::CCtx<'static> {
    use zstd_safe::CParameter::{CompressionLevel, MinMatch, SearchLog, Strategy};
    use zstd_safe::Strategy::{ZSTD_btultra2, ZSTD_lazy2};
    let mut encoder = zstd_safe::CCtx::create();
    let parameters: &[_] = match best {
        true => &[CompressionLevel(19), Strategy(ZSTD_btultra2)],
        false => &[CompressionLevel(6), Strategy(ZSTD_lazy2), SearchLog(4), MinMatch(5)],
    };
    for &parameter in parameters {
        encoder.set_parameter(parameter).expect("zstd takes these values");
    }
    encoder
}
