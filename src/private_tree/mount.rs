//! What to mount, and where.

use crate::Result;
use crate::os::bytes_of;
use crate::source::{Bytes, FileSource, MemorySource, Source};
use crate::vfs::{self, Content, Position};
use std::path::Path;
use std::sync::Arc;

/// An argument for [`Tree::mount`](super::Tree::mount). Unless told otherwise, all of it appears at the root, in front.
#[derive(Clone)]
#[must_use]
pub struct Mount(pub(super) vfs::Mount);

impl Mount {
    fn new(name: &[u8], content: Content) -> Self {
        let position = Position::Front;
        Self(vfs::Mount { name: name.into(), content, folder: Vec::new(), point: Vec::new(), position })
    }

    /// The archive or directory at a path of the process's own. That path is also the mount's name.
    pub fn path(path: impl AsRef<Path>) -> Self {
        let path = bytes_of(path.as_ref());
        Self::new(&path, Content::Path(path.to_vec()))
    }

    /// An archive in memory, which is not copied.
    pub fn memory(name: impl AsRef<Path>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::source(Arc::new(MemorySource::new(&bytes_of(name.as_ref()), Bytes::new(bytes))))
    }

    /// An archive in a real file that is open.
    pub fn file(name: impl AsRef<Path>, file: std::fs::File) -> Result<Self> {
        Ok(Self::source(Arc::new(FileSource::new(file, &bytes_of(name.as_ref()))?)))
    }

    /// An archive that is itself a file of `tree`. Its path there is the mount's name.
    pub fn inside(tree: &super::Tree, path: impl AsRef<Path>) -> Result<Self> {
        let path = bytes_of(path.as_ref());
        Ok(Self::new(&path, Content::Source(tree.resolver().source(&path)?)))
    }

    /// An archive in any bytes that can be read by offset. The source's name is the mount's.
    pub fn source(source: Arc<dyn Source>) -> Self {
        Self::new(source.name(), Content::Source(source.clone()))
    }

    /// Mounts only this folder of it.
    pub fn folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.folder = bytes_of(folder.as_ref()).into();
        self
    }

    /// Makes it appear at this directory of the tree.
    pub fn at(mut self, point: impl AsRef<Path>) -> Self {
        self.0.point = bytes_of(point.as_ref()).into();
        self
    }

    /// Lets the mounts that are there already win over it.
    pub fn behind(mut self) -> Self {
        self.0.position = Position::Back;
        self
    }
}
