//! The layers of a directory, and their order of precedence.

use super::mounts::Mounted;
use super::provider::Slot;
use super::real_directory::RealDirectory;
use crate::Error;
use smallvec::SmallVec;
use std::sync::Arc;

/// A path that is put together for one lookup.
pub type PathBuffer = SmallVec<[u8; 256]>;

/// Adds `part` to `path`, with a slash between them where both have something.
#[inline]
pub fn append(path: &mut PathBuffer, part: &[u8]) {
    if part.is_empty() {
        return;
    }
    if path.last().is_some_and(|&last| last != b'/') {
        path.push(b'/');
    }
    path.extend_from_slice(part);
}

/// Who a layer is for. The lower rank wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// The real file system.
    Real,
    /// The mount with this place in the tree's list.
    Mount(u32),
    /// An archive on the way.
    OnTheWay,
}

/// Where a directory lies below the start of a layer. It is a part of the directory's own path, so that a subdirectory
/// can take it over unchanged.
#[derive(Clone)]
pub struct Below {
    /// What comes before that part. Only a link makes one.
    prefix: Option<Arc<[u8]>>,
    /// Where that part starts.
    from: usize,
    /// How many components it has in all.
    pub depth: u32,
}

impl Below {
    /// For a layer that starts at the directory `path`.
    pub fn start(path: &[u8]) -> Self {
        Self { prefix: None, from: path.len(), depth: 0 }
    }

    /// Writes the path that `leaf` has in a layer that starts at its folder `root`. `path` is that of the directory.
    #[inline]
    pub fn write_path(&self, buffer: &mut PathBuffer, root: &[u8], path: &[u8], leaf: &[u8]) {
        append(buffer, root);
        if let Some(prefix) = &self.prefix {
            append(buffer, prefix);
        }
        let own = &path[self.from..];
        append(buffer, own.strip_prefix(b"/").unwrap_or(own));
        append(buffer, leaf);
    }

    /// The same place, for a directory that is now known as `new_path`.
    fn moved(&self, old_path: &[u8], new_path: &[u8]) -> Self {
        let mut whole = PathBuffer::new();
        self.write_path(&mut whole, b"", old_path, b"");
        Self { prefix: Some(whole[..].into()), from: new_path.len(), depth: self.depth }
    }
}

#[derive(Clone)]
pub enum Supply {
    /// A real directory: the one of that path, or one in a mounted directory.
    Real(Arc<RealDirectory>),
    /// A directory in a private tree's mounted directory.
    #[cfg(feature = "private")]
    Confined(Arc<cap_std::fs::Dir>, Below),
    /// A folder of the archive in a slot, if there is one.
    Packed {
        slot: Arc<Slot>,
        below: Below,
        /// Whether the folder's own listing shows all that the layer has here, with no inner archive on the way.
        is_indexable: bool,
    },
    /// A mount further down. The rest of its point starts at this offset.
    TowardsMount(Arc<Mounted>, usize),
    /// The root of a private tree, which exists even while nothing is mounted.
    Root,
    /// Something that cannot be read. Lower layers must not answer in its place.
    Broken(Error),
}

/// One of the things that together make a directory.
#[derive(Clone)]
pub struct Layer {
    pub rank: Rank,
    pub supply: Supply,
}

impl Layer {
    /// The key that puts layers in order of precedence. In each rank, real files come first, then archives by depth.
    pub fn precedence(&self) -> (Rank, Option<u32>) {
        match &self.supply {
            Supply::Packed { below, .. } => (self.rank, Some(below.depth)),
            _ => (self.rank, None),
        }
    }

    /// The same layer, for a directory that is now known as `new_path`.
    pub fn moved(&self, old_path: &[u8], new_path: &[u8]) -> Self {
        let mut layer = self.clone();
        match &mut layer.supply {
            Supply::Packed { below, .. } => *below = below.moved(old_path, new_path),
            #[cfg(feature = "private")]
            Supply::Confined(_, below) => *below = below.moved(old_path, new_path),
            _ => {}
        }
        layer
    }
}
