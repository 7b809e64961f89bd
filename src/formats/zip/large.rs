//! Members too large to decode whole. Their one checksum covers everything, so the last block waits for it.

use super::directory::Item;
use super::member::{DEFLATE, STORED, damaged};
use crate::formats::checksum_holds;
use crate::formats::scratch::Scratch;
use crate::os::inflate::Inflater;
use crate::source::Source;
use crate::{Error, Result};
use std::ops::Range;

/// When a handle has this many checkpoints (under 6 MiB), it drops every other one and doubles their spacing.
const MOST_CHECKPOINTS: usize = 128;
const FIRST_SPACING: u64 = 256 << 10;
const RUN: u64 = 256 << 10;

enum Decoder {
    Deflate(Inflater),
    #[cfg(feature = "zstd")]
    Zstd(zstd_safe::DCtx<'static>),
}

impl Decoder {
    fn new(method: u16) -> Option<Self> {
        match method {
            DEFLATE => Inflater::new().map(Self::Deflate),
            #[cfg(feature = "zstd")]
            _ => zstd_safe::DCtx::try_create().map(Self::Zstd),
            #[cfg(not(feature = "zstd"))]
            _ => None,
        }
    }

    /// Gives the bytes taken and the bytes made; `None` for bad data.
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Option<(usize, usize)> {
        match self {
            Self::Deflate(inflater) => inflater.run(input, output),
            #[cfg(feature = "zstd")]
            Self::Zstd(context) => {
                let (mut input, mut output) =
                    (zstd_safe::InBuffer::around(input), zstd_safe::OutBuffer::around(output));
                context.decompress_stream(&mut output, &mut input).ok()?;
                Some((input.pos(), output.pos()))
            }
        }
    }
}

/// A decoder and how far it has come.
struct Position {
    decoder: Decoder,
    taken: u64,
    made: u64,
}

impl Position {
    fn try_clone(&self) -> Option<Self> {
        match &self.decoder {
            Decoder::Deflate(inflater) => Some(Self { decoder: Decoder::Deflate(inflater.try_clone()?), ..*self }),
            #[cfg(feature = "zstd")]
            Decoder::Zstd(_) => None,
        }
    }

    /// Fills `into` as far as the stream goes, and says how far that is.
    fn decode(&mut self, source: &dyn Source, place: &Range<u64>, into: &mut [u8]) -> Result<usize> {
        let mut done = 0;
        while done < into.len() {
            let at = place.start + self.taken;
            let mut input = Scratch::new((place.end - at).min((into.len() as u64 / 2).max(4096)) as usize);
            source.read_at(at, &mut input)?;
            let (taken, made) =
                self.decoder.run(&input, &mut into[done..]).ok_or_else(|| damaged(source, "it does not decode"))?;
            if (taken, made) == (0, 0) {
                break;
            }
            (self.taken, self.made, done) = (self.taken + taken as u64, self.made + made as u64, done + made);
        }
        Ok(done)
    }
}

pub struct Large {
    item: Item,
    place: Range<u64>,
    position: Option<Position>,
    /// At each multiple of `spacing` that has been passed.
    checkpoints: Vec<Position>,
    spacing: u64,
    /// The checksum of the first `summed` bytes.
    sum: crc32fast::Hasher,
    summed: u64,
}

impl Large {
    pub const BLOCK: u64 = 32 << 10;

    pub fn new(item: Item, place: Range<u64>) -> Self {
        Self {
            item,
            place,
            position: None,
            checkpoints: Vec::new(),
            spacing: FIRST_SPACING,
            sum: Default::default(),
            summed: 0,
        }
    }

    fn size(&self) -> u64 {
        self.item.size
    }

    /// The length of a read from `start`: whole blocks, which pass no multiple of `RUN`.
    fn run_len(&self, start: u64, room: u64) -> usize {
        let (left, room) = (self.size() - start, room.min(RUN - start % RUN));
        (if left <= room { left } else { room - room % Self::BLOCK }) as usize
    }

    pub fn read(&mut self, source: &dyn Source, start: u64, into: &mut [u8]) -> Result<usize> {
        let len = self.run_len(start, into.len() as u64);
        let is_last = start + len as u64 == self.size();
        let mut at = match self.item.method {
            STORED if is_last => self.summed.min(start),
            STORED => start,
            _ => self.rewind_to(source, start)?,
        };
        while at < start {
            let mut passed = Scratch::new(self.run_len(at, start - at));
            self.advance(source, at, &mut passed)?;
            at += passed.len() as u64;
        }
        self.advance(source, start, &mut into[..len])?;
        if is_last && !checksum_holds(self.sum.clone().finalize(), self.item.checksum) {
            return Err(damaged(source, "it is damaged (wrong checksum)"));
        }
        source.confirm_unchanged().map(|()| len)
    }

    /// Puts the decoder at the last known place that is not past `start`, and says where that is.
    fn rewind_to(&mut self, source: &dyn Source, start: u64) -> Result<u64> {
        let checkpoint = self.checkpoints[..self.checkpoints.len().min((start / self.spacing) as usize)].last();
        let nearest = checkpoint.map_or(0, |checkpoint| checkpoint.made);
        if let Some(position) = self.position.as_ref().filter(|position| (nearest..=start).contains(&position.made)) {
            return Ok(position.made);
        }
        let fresh = || Some(Position { decoder: Decoder::new(self.item.method)?, taken: 0, made: 0 });
        self.position = Some(
            checkpoint.map_or_else(fresh, Position::try_clone).ok_or_else(|| Error::os(libc::ENOMEM, source.name()))?,
        );
        Ok(nearest)
    }

    /// Fills `into` with the bytes at `at`, which is where the decoder stands if there is one.
    fn advance(&mut self, source: &dyn Source, at: u64, into: &mut [u8]) -> Result<()> {
        let end = at + into.len() as u64;
        // It is put back only on success: after a failure it stands nowhere in particular.
        if let Some(mut position) = self.position.take() {
            if position.decode(source, &self.place, into)? < into.len()
                || (end == self.size() && position.decode(source, &self.place, &mut [0])? > 0)
            {
                return Err(damaged(source, "it does not decode to its declared size"));
            }
            self.remember(&position);
            self.position = Some(position);
        } else {
            source.read_at(self.place.start + at, into)?;
        }
        if (at..end).contains(&self.summed) {
            self.sum.update(&into[(self.summed - at) as usize..]);
            self.summed = end;
        }
        Ok(())
    }

    fn remember(&mut self, position: &Position) {
        if position.made == (self.checkpoints.len() as u64 + 1) * self.spacing {
            self.checkpoints.extend(position.try_clone());
        }
        if self.checkpoints.len() == MOST_CHECKPOINTS {
            self.spacing *= 2;
            self.checkpoints.retain(|checkpoint| checkpoint.made % self.spacing == 0);
        }
    }
}
