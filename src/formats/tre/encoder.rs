//! Compressing one block at a time.

use super::memory;
use crate::Result;
use crate::formats::codec::Codec;
use crate::source::try_zeroed;

/// Compresses blocks for one thread.
pub struct Encoder {
    /// Whether size is all that counts.
    best: bool,
    #[cfg(feature = "zstd")]
    zstd: zstd_safe::CCtx<'static>,
    packed: Vec<u8>,
}

impl Encoder {
    pub fn new(best: bool) -> Result<Self> {
        Ok(Self {
            best,
            #[cfg(feature = "zstd")]
            zstd: zstd_encoder(best)?,
            packed: Vec::new(),
        })
    }

    /// The compressed block, or `plain` itself if it shrinks too little to be worth decoding.
    pub fn encode<'a>(&'a mut self, codec: Codec, plain: &'a [u8]) -> Result<&'a [u8]> {
        if codec == Codec::Stored {
            return Ok(plain);
        }
        // Neither codec grows a block by more than this, so they can fail only for lack of memory.
        let room = plain.len() + plain.len() / 128 + 128;
        if self.packed.len() < room {
            self.packed = try_zeroed(room)?;
        }
        let packed_len = self.compress(codec, plain).ok_or_else(memory::exhausted)?;
        let least_gain = match codec {
            _ if self.best => 0,
            Codec::Lz4 => plain.len() / 8,
            _ => (plain.len() / 32).max(16),
        };
        let is_worthwhile = packed_len + least_gain < plain.len();
        Ok(if is_worthwhile { &self.packed[..packed_len] } else { plain })
    }

    fn compress(&mut self, codec: Codec, plain: &[u8]) -> Option<usize> {
        match codec {
            #[cfg(feature = "zstd")]
            Codec::Zstd => self.zstd.compress2(&mut self.packed[..], plain).ok(),
            #[cfg(feature = "lz4")]
            Codec::Lz4 => lz4_encoder()?.next(plain, &mut self.packed).ok(),
            _ => Some(plain.len()),
        }
    }
}

/// An encoder for one block. Level 10 is the first that can avoid the matches which are slow to decode.
#[cfg(feature = "lz4")]
fn lz4_encoder() -> Option<lzzzz::lz4_hc::Compressor<'static>> {
    let mut encoder = lzzzz::lz4_hc::Compressor::new().ok()?;
    encoder.set_compression_level(10);
    encoder.set_favor_dec_speed(lzzzz::lz4_hc::FavorDecSpeed::Enabled);
    // The library aborts if it cannot allocate its copy of the last 64 KiB.
    crate::source::check_memory(64 << 10).ok()?;
    Some(encoder)
}

/// The default settings favour long matches, because decoding time goes by the number of matches.
///
/// The release build leaves every strategy but these two out of the library.
#[cfg(feature = "zstd")]
fn zstd_encoder(best: bool) -> Result<zstd_safe::CCtx<'static>> {
    use zstd_safe::CParameter::{CompressionLevel, MinMatch, SearchLog, Strategy};
    use zstd_safe::Strategy::{ZSTD_btultra2, ZSTD_lazy2};

    let mut encoder = zstd_safe::CCtx::try_create().ok_or_else(memory::exhausted)?;
    let parameters: &[_] = if best {
        &[CompressionLevel(19), Strategy(ZSTD_btultra2)]
    } else {
        &[CompressionLevel(6), Strategy(ZSTD_lazy2), SearchLog(4), MinMatch(5)]
    };
    for &parameter in parameters {
        encoder.set_parameter(parameter).expect("zstd takes these values");
    }
    Ok(encoder)
}
