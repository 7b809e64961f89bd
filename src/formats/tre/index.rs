//! The index as one array of bytes, read and checked a page at a time, as it is needed.

use super::cipher::{Part, Seal};
use super::layout::PAGE;
use super::memory;
use super::volume::Volume;
use crate::source::{try_filled, try_with_capacity};
use crate::{Error, Result};
use once_cell::race::OnceBox;
use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Pages beyond this many are read anew each time. They make 256 MiB, the index of some 2.5 million files.
const MOST_CACHED: usize = 65_536;
const PAGES_PER_TABLE: usize = 256;

type Page = [u8; PAGE];
type PageTable = [OnceBox<Page>; PAGES_PER_TABLE];

pub struct Index {
    pub volume: Volume,
    pub seal: Option<Seal>,
    /// The cache has two levels, so that opening an archive costs the same whatever the size of its index.
    tables: Box<[OnceBox<PageTable>]>,
    cached_pages: AtomicUsize,
}

impl Index {
    pub fn new(volume: Volume, seal: Option<Seal>) -> Result<Self> {
        let table_count = (volume.superblock.pages() as usize).div_ceil(PAGES_PER_TABLE);
        let tables = try_filled(table_count, OnceBox::new)?.into();
        Ok(Self { volume, seal, tables, cached_pages: AtomicUsize::new(0) })
    }

    #[cold]
    pub fn inconsistent(&self) -> Error {
        self.volume.damaged("the index is inconsistent")
    }

    /// `len` bytes from `at`. Callers keep `len` small.
    #[inline]
    pub fn bytes(&self, at: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        if at.saturating_add(len as u64) > self.volume.superblock.index_len.into() {
            return Err(self.inconsistent());
        }
        match self.cached_from(at).get(..len) {
            Some(bytes) => Ok(Cow::Borrowed(bytes)),
            None => self.copy_from_pages(at as usize, len).map(Cow::Owned),
        }
    }

    /// `N` bytes from `at`.
    #[inline]
    pub fn array<const N: usize>(&self, at: u64) -> Result<[u8; N]> {
        self.bytes(at, N)?.first_chunk().copied().ok_or_else(|| self.inconsistent())
    }

    /// The bytes from `at` to the end of their page, or none if that page is not in memory.
    #[inline]
    pub fn cached_from(&self, at: u64) -> &[u8] {
        match self.cached_page((at / PAGE as u64) as usize) {
            Some(page) => &page[(at % PAGE as u64) as usize..],
            None => &[],
        }
    }

    fn cached_page(&self, number: usize) -> Option<&Page> {
        let table = self.tables.get(number / PAGES_PER_TABLE)?.get()?;
        table[number % PAGES_PER_TABLE].get()
    }

    #[cold]
    fn copy_from_pages(&self, at: usize, len: usize) -> Result<Vec<u8>> {
        let mut bytes = try_with_capacity(len)?;
        while bytes.len() < len {
            let next = at + bytes.len();
            let number = next / PAGE;
            let start = next % PAGE;
            let end = PAGE.min(start + len - bytes.len());
            if let Some(page) = self.cached_page(number) {
                bytes.extend_from_slice(&page[start..end]);
            } else {
                let page = self.read_page(number)?;
                bytes.extend_from_slice(&page[start..end]);
                self.cache(number, page);
            }
        }
        Ok(bytes)
    }

    fn read_page(&self, number: usize) -> Result<Box<Page>> {
        let mut page = self.volume.frame_content(number as u32)?;
        if let Some(seal) = &self.seal
            && seal.decrypt(Part::Index, number as u64, &mut page).is_none()
        {
            return Err(self.volume.damaged(format!("the cipher rejected index page {number}")));
        }
        // A sealed page is longer than this, and the last page is shorter.
        page.truncate(PAGE);
        let missing = PAGE - page.len();
        memory::grow(&mut page, missing)?;
        page.try_into().map_err(|_| self.inconsistent())
    }

    fn cache(&self, number: usize, page: Box<Page>) {
        if self.cached_pages.load(Relaxed) >= MOST_CACHED {
            return;
        }
        let new_table = || Box::new([const { OnceBox::new() }; PAGES_PER_TABLE]);
        let table = self.tables[number / PAGES_PER_TABLE].get_or_init(new_table);
        if table[number % PAGES_PER_TABLE].set(page).is_ok() {
            self.cached_pages.fetch_add(1, Relaxed);
        }
    }
}
