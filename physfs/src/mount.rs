//! A directory or an archive on the search path.

use crate::archivers::Archiver;
use crate::error::{Code, Result};
use crate::layer::Layer;
use crate::patches::{self, Role};
use crate::{name, state};
use once_cell::race::OnceBox;
use ppfile::name::{join, split_first};
use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A layer, with the archiver that opened it if it is an archive.
pub struct Content {
    pub layer: Box<dyn Layer>,
    pub archiver: Option<Arc<Archiver>>,
}

pub struct Mount {
    pub name: CString,
    pub content: Content,
    /// What the program handed over: memory, a file or a `PHYSFS_Io`. It is last, so that it outlives the content.
    owned: OnceBox<Box<dyn Send + Sync>>,
    open_files: AtomicUsize,
}

impl Mount {
    pub fn new(name: &CStr, content: Content) -> Arc<Self> {
        Arc::new(Self { name: name.into(), content, owned: OnceBox::new(), open_files: AtomicUsize::new(0) })
    }

    pub fn layer(&self) -> &dyn Layer {
        &*self.content.layer
    }

    /// Drops `owned` when the mount goes.
    pub fn keep(&self, owned: impl Send + Sync + 'static) {
        self.owned.get_or_init(|| Box::new(Box::new(owned)));
    }

    pub fn check_unused(&self) -> Result<()> {
        if self.open_files.load(Relaxed) == 0 { Ok(()) } else { Err(Code::FILES_STILL_OPEN) }
    }
}

/// Counts as one open file of a mount.
pub struct InUse(Arc<Mount>);

impl InUse {
    pub fn new(mount: &Arc<Mount>) -> Self {
        mount.open_files.fetch_add(1, Relaxed);
        Self(mount.clone())
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        self.0.open_files.fetch_sub(1, Relaxed);
    }
}

/// A mount and its place in the tree.
#[derive(Clone)]
pub struct Placed {
    pub mount: Arc<Mount>,
    /// The mount point and a slash, as `PHYSFS_getMountPoint` gives it.
    pub point: Arc<CStr>,
    /// The folder of the mount that appears there.
    pub folder: Vec<u8>,
    pub role: Role,
}

impl Placed {
    pub fn point(&self) -> &[u8] {
        let with_slash = self.point.to_bytes();
        &with_slash[..with_slash.len() - 1]
    }

    /// The next directory on the way from `path` to the mount point, if `path` lies above that.
    pub fn next_towards_point(&self, path: &[u8]) -> Option<&[u8]> {
        let rest = name::below(path, self.point()).filter(|rest| !rest.is_empty())?;
        Some(split_first(rest).0)
    }

    /// What the layer calls `path`. The root of the tree is the root of every layer, wherever that is mounted.
    pub fn inner_path<'a>(&'a self, path: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let inner = if path.is_empty() { path } else { name::below(self.point(), path).ok_or(Code::NOT_FOUND)? };
        if self.role == Role::PatchOverWrongBase {
            return Err(Code::CORRUPT);
        }
        Ok(join(&self.folder, inner))
    }
}

/// Puts what `open` gives on the search path. A name that is there already is left as it is, and gives `None`.
pub fn add(
    name: &CStr,
    point: &[u8],
    is_last: bool,
    open: impl FnOnce(&state::State) -> Result<Content>,
) -> Result<Option<Arc<Mount>>> {
    let state = state::current()?;
    if state.position(name).is_ok() {
        return Ok(None);
    }
    let point = name::terminated([&name::checked(point)?, b"/".as_slice()].concat())?;
    let placed =
        Placed { mount: Mount::new(name, open(&state)?), point: point.into(), folder: Vec::new(), role: Role::Plain };
    state::change(|state| {
        if state.position(name).is_ok() {
            return Ok(None);
        }
        let position = if is_last { state.search_path.len() } else { 0 };
        state.search_path.insert(position, placed.clone());
        patches::assign_roles(&mut state.search_path);
        if state.search_path[position].role == Role::PatchOverWrongBase {
            return Err(Code::CORRUPT);
        }
        Ok(Some(placed.mount.clone()))
    })
}
