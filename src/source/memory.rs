//! Bytes in memory.

use super::Source;
use crate::Result;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// Shared, immutable bytes: owned, borrowed for good, or mapped.
#[derive(Clone)]
pub struct Bytes {
    owner: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

impl Bytes {
    /// All the bytes of `owner`.
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..owner.as_ref().len(), owner: Arc::new(owner) }
    }

    /// `len` of them from `offset`, if there are that many.
    pub fn part(&self, offset: u64, len: usize) -> Option<Self> {
        let start = self.range.start.checked_add(offset.try_into().ok()?)?;
        let end = start.checked_add(len).filter(|&end| end <= self.range.end)?;
        Some(Self { owner: self.owner.clone(), range: start..end })
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.owner).as_ref()[self.range.clone()]
    }
}

/// A block of memory as a source.
pub struct MemorySource {
    name: Vec<u8>,
    bytes: Bytes,
}

impl MemorySource {
    /// A source of `bytes`, called `name` in messages.
    pub fn new(name: &[u8], bytes: Bytes) -> Self {
        Self { name: name.to_vec(), bytes }
    }
}

impl Source for MemorySource {
    fn name(&self) -> &[u8] {
        &self.name
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        into.copy_from_slice(&self.bytes[offset as usize..][..into.len()]);
        Ok(())
    }

    fn view(&self, offset: u64, len: usize) -> Option<Bytes> {
        self.bytes.part(offset, len)
    }
}
