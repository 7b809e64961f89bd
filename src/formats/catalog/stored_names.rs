//! Names that are listed in another spelling than they are stored in, and are found by both.
//!
//! An old program asks with the bytes that are in its source, which are the bytes that are in its archives.

use super::building::{MOST_TWINS, Refusal};
use super::{Catalog, Span};
use crate::name::{self, Case, Query};
use std::borrow::Cow;

/// Another spelling of a node's path.
pub(super) struct Alias {
    path: Span,
    node: u32,
}

impl Catalog {
    /// Adds a name that may be from before UTF-8. It is listed as UTF-8, and is also found by its stored bytes.
    #[inline]
    pub fn add_stored(&mut self, stored: &[u8], is_dir: bool, item: usize) {
        // A test that does not stop early is done many bytes at a time.
        let is_plain = stored.iter().fold(true, |is_plain, &byte| is_plain & byte.is_ascii() & (byte != b'\\'));
        if is_plain {
            self.add(stored, is_dir, item);
        } else {
            self.add_decoded(stored, is_dir, item);
        }
    }

    fn add_decoded(&mut self, stored: &[u8], is_dir: bool, item: usize) {
        let encoding = self.encoding;
        let separated = self.separated(stored);
        if str::from_utf8(stored).is_err() {
            self.has_legacy_names = true;
            return self.add_translated(stored, &encoding.decode_path(&separated), is_dir, item);
        }
        let Some(node) = self.add_node(&separated, is_dir, item) else { return };
        self.add_alias(stored, node);
        // A short name in the encoding that the user has named can be valid UTF-8 by chance.
        if encoding != Default::default() {
            self.add_aliases_with_parents(&encoding.decode_path(&separated), node);
        }
    }

    /// Adds a name for which the archive also gives the spelling in UTF-8. It is found by both.
    pub fn add_translated(&mut self, stored: &[u8], utf8: &[u8], is_dir: bool, item: usize) {
        let Some(node) = self.add_node(&self.separated(utf8), is_dir, item) else { return };
        self.add_aliases_with_parents(&self.separated(stored), node);
        self.add_alias(stored, node);
    }

    fn separated<'a>(&self, path: &'a [u8]) -> Cow<'a, [u8]> {
        if self.backslash_separates { self.encoding.forward_slashes(path) } else { path.into() }
    }

    /// Makes `path` find `node`, and its directories find those of the node if they are as many.
    fn add_aliases_with_parents(&mut self, path: &[u8], node: u32) {
        let path = name::without_dots(path);
        let own = self.path(node.into()).to_vec();
        self.add_alias(&path, node);
        if name::components(&path).count() != name::components(&own).count() {
            return;
        }
        let mut dir = name::split_last(&path).0;
        let mut own_dir = name::split_last(&own).0;
        while dir != own_dir && self.find_alias(&Query::new(dir, Case::Exact)).is_none() {
            if let Some(parent) = self.find_exact(own_dir, name::folded_hash(own_dir)) {
                self.add_alias(dir, parent);
            }
            dir = name::split_last(dir).0;
            own_dir = name::split_last(own_dir).0;
        }
    }

    fn add_alias(&mut self, path: &[u8], node: u32) {
        let path = name::without_dots(path);
        if path == self.path(node.into()) || !name::is_clean(&path) {
            return;
        }
        // An alias that is refused loses nothing, since the node has its own path.
        if let Err(Refusal::OutOfMemory) = self.try_add_alias(&path, node) {
            self.ran_out_of_memory = true;
        }
    }

    fn try_add_alias(&mut self, path: &[u8], node: u32) -> Result<(), Refusal> {
        let hash = name::folded_hash(path);
        let mut twins = 0;
        let known = self.aliases.find_mut(hash, |alias| {
            twins += 1;
            alias.path.of(&self.names) == path
        });
        if let Some(alias) = known {
            alias.node = node;
        } else if twins <= MOST_TWINS {
            let alias = Alias { path: self.store(path)?, node };
            let hash_of = |alias: &Alias| name::folded_hash(alias.path.of(&self.names));
            self.aliases.try_reserve(1, hash_of).map_err(|_| Refusal::OutOfMemory)?;
            self.aliases.insert_unique(hash, alias, hash_of);
        }
        Ok(())
    }

    fn find_alias(&self, query: &Query) -> Option<u32> {
        let alias = self.aliases.find(query.hash, |alias| query.case.same(alias.path.of(&self.names), query.path))?;
        Some(alias.node)
    }

    /// The node for a path that no node has exactly. The stored bytes win over a match in another case.
    pub(super) fn find_other_spelling(&self, query: &Query) -> Option<u32> {
        let case = if self.ignores_ascii_case { Case::Folded } else { query.case };
        self.find_alias(&Query { case: Case::Exact, ..*query })
            .or_else(|| self.find_folded(query))
            .or_else(|| self.find_decoded(query))
            .or_else(|| self.find_alias(&Query { case, ..*query }))
    }

    /// Decodes the query as the names were decoded. That finds it with either separator, and folds all its letters.
    fn find_decoded(&self, query: &Query) -> Option<u32> {
        if !self.has_legacy_names || str::from_utf8(query.path).is_ok() {
            return None;
        }
        let path = name::without_dots(&self.encoding.decode_path(&self.separated(query.path)));
        let decoded = Query::new(&path, query.case);
        self.find_exact(&path, decoded.hash).or_else(|| self.find_folded(&decoded))
    }
}
