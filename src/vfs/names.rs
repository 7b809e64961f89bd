//! The names of one directory, searchable by stem and without regard to spelling.

use crate::Result;
use crate::formats::ReadOptions;
use crate::name::{self, Case};
use crate::source::{out_of_memory, try_push, try_reserve};
use hashbrown::HashTable;

const END: u32 = u32::MAX;

/// Maps a hash to any number of values.
#[derive(Default)]
pub struct HashIndex {
    /// Each hash, with the first link of its chain.
    chains: HashTable<(u64, u32)>,
    /// Each value, with the next link of its chain.
    links: Vec<(u32, u32)>,
}

impl HashIndex {
    pub fn insert(&mut self, hash: u64, value: u32) -> Result<()> {
        self.chains.try_reserve(1, |chain| chain.0).map_err(out_of_memory)?;
        let chain = self.chains.entry(hash, |chain| chain.0 == hash, |chain| chain.0).or_insert((hash, END)).into_mut();
        let link = self.links.len() as u32;
        try_push(&mut self.links, (value, chain.1))?;
        chain.1 = link;
        Ok(())
    }

    /// The values for `hash`, newest first.
    pub fn get(&self, hash: u64) -> impl Iterator<Item = u32> {
        let mut link = self.chains.find(hash, |chain| chain.0 == hash).map_or(END, |chain| chain.1);
        std::iter::from_fn(move || {
            let &(value, next) = self.links.get(link as usize)?;
            link = next;
            Some(value)
        })
    }
}

/// A set of names. Each can be found by its [spelling hash](name::spelling_hash), and by that of its stem.
#[derive(Default)]
pub struct Names {
    /// The names, each with a NUL after it.
    text: Vec<u8>,
    /// Where each name starts in `text`.
    index: HashIndex,
    count: usize,
}

impl Names {
    pub fn push(&mut self, name: &[u8]) -> Result<()> {
        let Ok(start) = u32::try_from(self.text.len()) else { return Ok(()) };
        try_reserve(&mut self.text, name.len() + 1)?;
        self.text.extend_from_slice(name);
        self.text.push(0);
        self.count += 1;
        self.index.insert(name::spelling_hash(name), start)?;
        if let Some((stem, _)) = name::stem_and_suffix(name) {
            self.index.insert(name::spelling_hash(stem), start)?;
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.text.split(|&byte| byte == 0).take(self.count)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.text.len() + self.count * 80
    }

    /// The names that have this spelling hash, or whose stems have it.
    pub fn near(&self, hash: u64) -> impl Iterator<Item = &[u8]> {
        self.index.get(hash).map(|start| {
            let rest = &self.text[start as usize..];
            &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]
        })
    }
}

/// Whether `file` is named as an archive that provides the directory `stem` would be.
pub fn has_stem(file: &[u8], stem: &[u8], case: Case) -> bool {
    name::stem_and_suffix(file).is_some_and(|(own, _)| case.same_spelling(own, stem))
}

/// Whether archives usually have the suffix that `path` has.
pub fn has_usual_suffix(path: &[u8], options: &ReadOptions) -> bool {
    suffix_of(path)
        .is_some_and(|suffix| crate::formats::is_usual_suffix(suffix) || options.custom_formats.has_suffix(suffix))
}

/// What follows the last dot in the last component of `path`.
pub fn suffix_of(path: &[u8]) -> Option<&[u8]> {
    name::stem_and_suffix(name::split_last(path).1).map(|(_, suffix)| suffix)
}
