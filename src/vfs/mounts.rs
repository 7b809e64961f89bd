//! What a mount is.

use super::open_archive::{OpenArchive, Origin};
use crate::source::Source;
use once_cell::race::OnceBox;
use std::sync::Arc;

/// A request to make something appear in a tree.
#[derive(Clone)]
pub struct Mount {
    /// What it is unmounted by, and what [`Found::mount`](super::Found::mount) calls it.
    pub name: Vec<u8>,
    /// What is mounted.
    pub content: Content,
    /// The folder inside it that is mounted. It is empty for all of it.
    pub folder: Vec<u8>,
    /// The directory at which it appears.
    pub point: Vec<u8>,
    /// Whether it wins over the mounts that are there already.
    pub position: Position,
}

/// What is mounted.
#[derive(Clone)]
pub enum Content {
    /// An archive or a directory. An archive that is replaced counts from the next open.
    Path(Vec<u8>),
    /// An archive in memory, in a stream or the like.
    Source(Arc<dyn Source>),
}

/// Where a mount stands among the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// It wins over them.
    Front,
    /// They win over it.
    Back,
}

/// What a mount shows. A file is named rather than held, so that its replacement counts from the next open.
#[derive(Clone)]
pub enum Target {
    /// A real directory, by its absolute path.
    Directory(Vec<u8>),
    /// A real directory that no name may leave.
    #[cfg(feature = "private")]
    Confined(Arc<cap_std::fs::Dir>),
    /// An archive, which lies in the one from `origin` by way of the members in `nest`.
    Archive {
        origin: Origin,
        nest: Vec<Vec<u8>>,
        /// The outermost archive once it has been opened, if its origin is a source.
        opened: Arc<OnceBox<Arc<OpenArchive>>>,
    },
}

impl Target {
    pub fn archive(origin: Origin, nest: Vec<Vec<u8>>) -> Self {
        Self::Archive { origin, nest, opened: Arc::default() }
    }
}

/// A mount that is part of a tree.
#[derive(Clone)]
pub struct Mounted {
    pub request: Mount,
    pub name: Arc<[u8]>,
    /// The absolute form of its name, if that is a path.
    pub absolute_name: Option<Vec<u8>>,
    /// The absolute path at which it appears.
    pub point: Vec<u8>,
    pub target: Target,
    /// The folder in the target that is shown.
    pub folder: Vec<u8>,
}

impl Mounted {
    /// The same mount, without the archive that it has opened with the old keys.
    pub fn reopened(&self) -> Self {
        let mut mounted = self.clone();
        if let Target::Archive { opened, .. } = &mut mounted.target {
            *opened = Arc::default();
        }
        mounted
    }

    /// The real file that it reads, if it is an archive in one.
    pub fn file(&self) -> Option<&[u8]> {
        match &self.target {
            Target::Archive { origin: Origin::File(path), .. } => Some(path),
            _ => None,
        }
    }
}
