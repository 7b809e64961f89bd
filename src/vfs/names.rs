//! The names of one directory, searchable by stem and without regard to case.

use crate::name::{self, Case};

/// Sorted by the folded hash of each name's stem.
#[derive(Default)]
pub struct Names {
    text: Vec<u8>,
    /// Hash, start and end.
    entries: Vec<(u32, u32, u32)>,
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
        if let Ok(end) = u32::try_from(self.text.len() + name.len()) {
            self.entries.push((name::folded_hash(stem_of(name)) as u32, self.text.len() as u32, end));
            self.text.extend_from_slice(name);
        }
    }

    /// To be called after the last `push`.
    pub fn finish(&mut self) {
        self.entries.sort_unstable_by_key(|entry| entry.0);
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        256 + self.text.capacity() + self.entries.capacity() * 12
    }

    fn near(&self, stem: &[u8]) -> impl Iterator<Item = &[u8]> {
        let hash = name::folded_hash(stem) as u32;
        let run = self.entries[self.entries.partition_point(|entry| entry.0 < hash)..].iter();
        run.take_while(move |entry| entry.0 == hash).map(|&(_, start, end)| &self.text[start as usize..end as usize])
    }

    /// The names that may be the archive for the directory `stem`, in the order in which they are tried.
    pub fn with_stem(&self, stem: &[u8], case: Case) -> Vec<&[u8]> {
        let parts = self.near(stem).filter_map(|name| Some((name, name::stem_and_suffix(name)?)));
        let mut found: Vec<_> = parts.filter(|(_, parts)| case.same(parts.0, stem)).collect();
        found.sort_unstable_by_key(|&(name, (own, suffix))| (own != stem, !case.same(suffix, b"tre"), name));
        found.into_iter().map(|(name, _)| name).collect()
    }

    /// The names that are `wanted` but for case, in order, without `wanted` itself.
    pub fn respellings(&self, wanted: &[u8]) -> Vec<&[u8]> {
        let mut found: Vec<_> =
            self.near(stem_of(wanted)).filter(|&name| name != wanted && Case::Folded.same(name, wanted)).collect();
        found.sort_unstable();
        found
    }
}
