//! Part of another source.

use super::{Bytes, Source};
use crate::Result;
use crate::os::Output;
use std::sync::Arc;

/// A run of another source's bytes.
pub struct Slice {
    whole: Arc<dyn Source>,
    start: u64,
    size: u64,
    secret: bool,
}

impl Slice {
    /// `size` bytes of `whole` from `start`, which must lie inside it.
    pub fn new(whole: Arc<dyn Source>, start: u64, size: u64) -> Result<Self> {
        whole.check_range(start, size)?;
        Ok(Self { secret: whole.is_secret(), whole, start, size })
    }

    /// Marks it as made from decrypted bytes.
    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }
}

impl Source for Slice {
    fn name(&self) -> &[u8] {
        self.whole.name()
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        self.whole.read_into(self.start + offset, into)
    }

    fn read_confirmed<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        self.whole.read_confirmed(self.start + offset, into)
    }

    fn confirm_unchanged(&self) -> Result<()> {
        self.whole.confirm_unchanged()
    }

    fn view(&self, offset: u64, len: usize) -> Option<Bytes> {
        (self as &dyn Source).check_range(offset, len as u64).ok()?;
        self.whole.view(self.start + offset, len)
    }

    fn file_id(&self) -> Option<(u64, u64)> {
        self.whole.file_id()
    }

    fn is_secret(&self) -> bool {
        self.secret
    }

    fn modified(&self) -> i64 {
        self.whole.modified()
    }
}
