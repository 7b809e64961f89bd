//! Symbolic links, which are followed for as long as they stay inside the archive.
//!
//! The format gives a link's target through a closure, which takes the link's item number.

use super::{Catalog, ROOT};
use crate::formats::{Entry, Visit};
use crate::name::{self, Case, Query};
use crate::os::{Kind, MOST_LINKS};
use crate::{Error, Result};

impl Catalog {
    /// Turns the file that has just been added as `item` into a link. Nothing happens if its name was refused.
    pub fn mark_link(&mut self, item: usize) {
        let Some(node) = self.nodes.get_mut(self.last_added as usize) else { return };
        if node.item as usize == item && node.kind == Kind::File {
            node.kind = Kind::Link;
            self.has_links = true;
        }
    }

    /// Like [`find`](Self::find), but it follows links, and so never gives one.
    #[inline]
    pub fn find_following(&self, query: &Query, target_of: impl Fn(usize) -> Result<Vec<u8>>) -> Result<Option<u64>> {
        let found = self.find(query);
        if self.has_links && found.is_none_or(|node| self.is_link(node)) {
            return self.follow(query, &target_of).map_err(|error| error.in_member(query.path));
        }
        Ok(found)
    }

    /// Like [`list`](Self::list), but a link to a file is shown as that file.
    ///
    /// A link to a directory stays a link, so that no walk of the tree can go round in a circle.
    pub fn list_following(
        &self,
        dir: &Entry,
        entry_of: impl Fn(u64) -> Entry,
        target_of: impl Fn(usize) -> Result<Vec<u8>>,
        visit: Visit,
    ) -> Result<()> {
        let shown = |node| {
            if self.is_link(node)
                && let Ok(Some(target)) = self.follow(&Query::new(self.path(node), Case::Exact), &target_of)
                && self.nodes[target as usize].kind == Kind::File
            {
                return entry_of(target);
            }
            entry_of(node)
        };
        self.list(dir, shown, visit)
    }

    fn is_link(&self, node: u64) -> bool {
        self.nodes[node as usize].kind == Kind::Link
    }

    /// Finds a path one component at a time.
    fn follow(&self, query: &Query, target_of: &dyn Fn(usize) -> Result<Vec<u8>>) -> Result<Option<u64>> {
        let leads_out = || Error::new(libc::EACCES, &self.archive, "a link leads out of the archive");
        let mut node = u64::from(ROOT);
        let mut rest = query.path.to_vec();
        let mut links = 0;
        while !rest.is_empty() {
            let (component, after) = name::split_first(&rest);
            let here = self.path(node);
            let next = match component {
                b"" | b"." => Some(node),
                b".." if here.is_empty() => return Err(leads_out()),
                b".." => self.find(&Query::new(name::split_last(here).0, Case::Exact)),
                _ => self.find(&Query::new(&name::join(here, component), query.case)),
            };
            let Some(next) = next else { return Ok(None) };
            if !self.is_link(next) {
                node = next;
                rest = after.to_vec();
                continue;
            }
            links += 1;
            if links > MOST_LINKS {
                return Err(Error::new(libc::ELOOP, &self.archive, "its links form a loop"));
            }
            let target = target_of(self.nodes[next as usize].item as usize)?;
            match target.first() {
                None => return Ok(None),
                Some(b'/') => return Err(leads_out()),
                Some(_) => rest = name::join(&target, after).into_owned(),
            }
        }
        Ok(Some(node))
    }
}
