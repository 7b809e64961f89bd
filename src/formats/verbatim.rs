//! A member whose bytes lie in the source as they are, with no checksum.

use super::{Member, even_block};
use crate::Result;
use crate::os::Output;
use crate::source::{Bytes, Source};
use std::ops::Range;

const BLOCK: u64 = 32 << 10;

/// All of a source as one member. Lacking a checksum, it asks after each read whether the source has changed.
pub struct Verbatim<S>(pub S);

impl<S: Source> Member for Verbatim<S> {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn block_at(&self, offset: u64) -> Range<u64> {
        even_block(offset, BLOCK, self.size())
    }

    fn read_blocks(&mut self, start: u64, into: &mut Output) -> Result<usize> {
        let left = self.size() - start;
        let room = into.len() as u64;
        let len = if left <= room { left } else { room - room % BLOCK } as usize;
        self.0.read_confirmed(start, &mut into[..len])?;
        Ok(len)
    }

    fn view(&mut self) -> Option<Bytes> {
        self.0.confirm_unchanged().ok()?;
        self.0.view(0, self.size().try_into().ok()?)
    }

    fn is_secret(&self) -> bool {
        self.0.is_secret()
    }
}
