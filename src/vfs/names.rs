//! The names of one directory, searchable by stem and without regard to case.

use crate::name::{self, Case};

/// The names, each with a NUL after it.
#[derive(Default)]
pub struct Names {
    text: Vec<u8>,
    /// Sorted. The top half of each is from the folded hash of a name's stem, and the bottom half is where it starts.
    entries: Vec<u64>,
    is_whole: bool,
}

fn stem_of(name: &[u8]) -> &[u8] {
    name::stem_and_suffix(name).map_or(name, |(stem, _)| stem)
}

/// Whether archives usually have the suffix that `path` has.
pub fn has_usual_suffix(path: &[u8]) -> bool {
    name::stem_and_suffix(name::split_last(path).1).is_some_and(|(_, suffix)| crate::formats::is_usual_suffix(suffix))
}

impl Names {
    pub fn push(&mut self, name: &[u8]) {
        if let Ok(start) = u32::try_from(self.text.len()) {
            self.entries.push(name::folded_hash(stem_of(name)) << 32 | u64::from(start));
            self.text.extend_from_slice(name);
            self.text.push(0);
        }
    }

    /// To be called after the last `push`.
    pub fn finish(&mut self) {
        self.entries.sort_unstable();
        self.is_whole = true;
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        256 + self.text.capacity() + self.entries.capacity() * 8
    }

    fn near(&self, stem: &[u8]) -> impl Iterator<Item = &[u8]> {
        let first = name::folded_hash(stem) << 32;
        let run = self.entries[self.entries.partition_point(|&entry| entry < first)..].iter();
        run.take_while(move |&entry| (entry ^ first) >> 32 == 0)
            .filter_map(|&entry| self.text[entry as u32 as usize..].split(|&byte| byte == 0).next())
    }

    /// Whether these are all the names. A directory may let us pass without letting us look.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn has(&self, wanted: &[u8]) -> bool {
        self.near(stem_of(wanted)).any(|name| name == wanted)
    }

    /// The names that may be the archive for the directory `stem`, in the order in which they are tried.
    pub fn with_stem(&self, stem: &[u8], case: Case) -> Vec<&[u8]> {
        let parts = self.near(stem).filter_map(|name| Some((name, name::stem_and_suffix(name)?)));
        let mut found: Vec<_> = parts.filter(|(_, (own, _))| case.same(own, stem)).collect();
        found.sort_unstable_by_key(|&(name, (own, suffix))| (own != stem, !case.same(suffix, b"tre"), name));
        found.into_iter().map(|(name, _)| name).collect()
    }

    /// The names that are `wanted` but for case: itself first, then in order.
    pub fn spellings(&self, wanted: &[u8]) -> impl Iterator<Item = &[u8]> {
        let mut alike: Vec<_> = self.near(stem_of(wanted)).filter(|name| Case::Folded.same(name, wanted)).collect();
        alike.sort_unstable_by_key(|&name| (name != wanted, name));
        alike.into_iter()
    }
}
