//! Bytes in memory.

use super::Source;
use crate::Result;
use crate::os::Output;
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

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        let len = into.len();
        Ok(into.copy_from(&self.bytes[offset as usize..][..len]))
    }

    fn view(&self, offset: u64, len: usize) -> Option<Bytes> {
        self.bytes.part(offset, len)
    }
}
