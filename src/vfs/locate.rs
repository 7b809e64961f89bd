//! Finding a real file through the disk's cache, so that the directories and links on the way to it are watched too.

use super::disk::Disk;
use super::freshness::{Reach, Watches};
use super::real_directory::{Location, RealDirectory, RealEntry};
use crate::os::MOST_LINKS;
use crate::{Error, Result, name, os};
use std::sync::Arc;

impl Disk {
    /// Follows `path` from `start` through real directories and links, adding to `watches` what the answer rests on.
    pub fn locate(
        &self,
        start: &Arc<RealDirectory>,
        path: &[u8],
        watches: &mut Watches,
        reach: Reach,
    ) -> Result<Location> {
        let mut directory = start.clone();
        let mut rest = path.to_vec();
        let mut links = 0;
        loop {
            let root_len = os::root_len(&rest);
            if root_len > 0 {
                directory = self.directory(&rest[..root_len], reach);
                rest.drain(..root_len);
            }
            let (name, after) = name::split_first(&rest);
            let (entry, path) = match name {
                b"" | b"." => (RealEntry::Directory, directory.path.clone()),
                b".." => (RealEntry::Directory, os::split_parent(&directory.path).0.to_vec()),
                _ => {
                    directory.rely_on(name::spelling_hash(name));
                    (directory.entry(name, reach)?, name::join(&directory.path, name).into_owned())
                }
            };
            match entry {
                RealEntry::Directory if !after.is_empty() => {
                    directory = self.directory(&path, reach);
                    rest = after.to_vec();
                }
                RealEntry::Link(_) if links == MOST_LINKS => return Err(Error::os(libc::ELOOP, path)),
                RealEntry::Link(target) => {
                    watches.add(&directory.watch);
                    links += 1;
                    rest = name::join(&target, after).into_owned();
                }
                entry => {
                    watches.add(&directory.watch);
                    let entry = if after.is_empty() { entry } else { RealEntry::Nothing };
                    return Ok(Location { directory, path, entry });
                }
            }
        }
    }

    /// As [`locate`](Self::locate), for an absolute path. Its directories are passed over while they are still known.
    pub fn locate_absolute(&self, path: &[u8], watches: &mut Watches, reach: Reach) -> Result<Location> {
        let (parent, name) = os::split_parent(path);
        // The working directory can be reached even where those above it cannot be searched.
        let working = reach.working_directory.filter(|_| !os::is_absolute(reach.spell(path)));
        match (self.known(parent).filter(|known| known.status.is_some() && known.watch.holds(reach)), working) {
            (Some(directory), _) => self.locate(&directory, name, watches, reach),
            (None, Some(working)) => self.locate(&self.directory(working, reach), reach.spell(path), watches, reach),
            (None, None) => self.locate(&self.directory(&path[..os::root_len(path)], reach), path, watches, reach),
        }
    }
}
