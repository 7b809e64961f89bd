//! The index as one array of bytes, read and checked a page at a time, as it is needed.

use super::cipher::{Part, Seal};
use super::layout::PAGE;
use super::volume::Volume;
use crate::{Error, Result};
use once_cell::race::OnceBox;
use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Pages beyond this many (32 MiB) are read anew each time.
const MOST_CACHED: usize = 8192;
const SHELF: usize = 256;

/// Two levels, so that opening an archive costs the same whatever the size of its index.
type Shelf = [OnceBox<[u8; PAGE]>; SHELF];

pub struct Index {
    pub volume: Volume,
    pub seal: Option<Seal>,
    shelves: Box<[OnceBox<Shelf>]>,
    cached: AtomicUsize,
}

impl Index {
    pub fn new(volume: Volume, seal: Option<Seal>) -> Self {
        let shelves = (0..(volume.superblock.pages() as usize).div_ceil(SHELF)).map(|_| OnceBox::new()).collect();
        Self { volume, seal, shelves, cached: AtomicUsize::new(0) }
    }

    #[cold]
    pub fn inconsistent(&self) -> Error {
        self.volume.damaged("the index is inconsistent")
    }

    /// `len` bytes from `at`. Callers keep `len` small.
    #[inline(always)]
    pub fn bytes(&self, at: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        if at.saturating_add(len as u64) > self.volume.superblock.index_len.into() {
            return Err(self.inconsistent());
        }
        match self.at_hand(at).get(..len) {
            Some(bytes) => Ok(bytes.into()),
            None => self.gather((at / PAGE as u64) as usize, (at % PAGE as u64) as usize, len).map(Cow::Owned),
        }
    }

    /// The bytes from `at` to the end of their page, if that is in memory.
    #[inline]
    pub fn at_hand(&self, at: u64) -> &[u8] {
        self.cached_page((at / PAGE as u64) as usize).map_or(&[], |page| &page[(at % PAGE as u64) as usize..])
    }

    #[inline]
    fn cached_page(&self, number: usize) -> Option<&[u8; PAGE]> {
        self.shelves.get(number / SHELF)?.get()?[number % SHELF].get()
    }

    #[cold]
    fn gather(&self, mut number: usize, mut within: usize, len: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len);
        while bytes.len() < len {
            let part = within..PAGE.min(within + len - bytes.len());
            match self.cached_page(number) {
                Some(page) => bytes.extend_from_slice(&page[part]),
                None => {
                    let page = self.load(number)?;
                    bytes.extend_from_slice(&page[part]);
                    self.keep(number, page);
                }
            }
            (number, within) = (number + 1, 0);
        }
        Ok(bytes)
    }

    fn load(&self, number: usize) -> Result<Box<[u8; PAGE]>> {
        let mut page = self.volume.frame(number as u32)?;
        page.truncate(page.len() - 4);
        if self.seal.as_ref().is_some_and(|seal| seal.open(Part::Index, number as u64, &mut page).is_none()) {
            return Err(self.volume.damaged(format!("the cipher rejected index page {number}")));
        }
        page.resize(PAGE, 0);
        page.try_into().map_err(|_| self.inconsistent())
    }

    fn keep(&self, number: usize, page: Box<[u8; PAGE]>) {
        if self.cached.load(Relaxed) < MOST_CACHED {
            let shelf = self.shelves[number / SHELF].get_or_init(|| Box::new([const { OnceBox::new() }; SHELF]));
            self.cached.fetch_add(shelf[number % SHELF].set(page).is_ok().into(), Relaxed);
        }
    }
}
