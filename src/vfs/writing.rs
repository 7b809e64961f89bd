//! Opening for writing. It always goes to the real file system, but must not lose what only an archive has.

use super::absolute::absolute_file;
use super::context::{Context, Step};
use super::directory::Directory;
use super::layer::Rank;
use super::lookup::{Candidate, Whence};
use super::search::{self, Want};
use super::trace::Trace;
use super::tree::Tree;
use super::walk;
use crate::error::Context as _;
use crate::name::{self, Case};
use crate::os::{self, Kind};
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What a mode of `fopen` means to do with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// `r`
    Read,
    /// `r+`: it must exist, and keeps its content.
    Update,
    /// `a`: it keeps its content.
    Append,
    /// `w`: any content is dropped.
    Replace,
    /// `wx`: it must not exist.
    Create,
}

/// What has a name that is about to be written.
enum Existing {
    /// The real file or directory at this path.
    Real(Vec<u8>),
    /// Something in an archive or a mount.
    Packed(Kind),
    Nothing,
}

/// Where a name is to be created.
struct Destination {
    /// Its real path.
    path: Vec<u8>,
    /// The real directory that must be made first, because so far it is only packed.
    missing_parent: Option<Vec<u8>>,
}

impl Tree {
    /// Opens the real file at `path` with `open`, making the parent directories that so far existed only in archives.
    pub fn create_with<R>(&self, path: &[u8], access: Access, mut open: impl FnMut(&[u8]) -> Result<R>) -> Result<R> {
        let mut trace = self.is_traced.load(Relaxed).then(Trace::default);
        let outcome = self.create(path, access, &mut |real_path: &[u8]| {
            if let Some(trace) = &mut trace {
                trace.note(&Candidate::Real(real_path));
            }
            open(real_path).inspect(|_| self.changed(real_path))
        });
        if let Some(trace) = trace {
            trace.finish("write", path, outcome.as_ref().err());
        }
        outcome
    }

    fn create<R>(&self, path: &[u8], access: Access, open: &mut dyn FnMut(&[u8]) -> Result<R>) -> Result<R> {
        let settings = self.snapshot().settings.clone();
        if settings.is_private {
            return Err(Error::new(libc::EROFS, path, "a private tree's mounts are read-only"));
        }
        let normal = search::normalise(path, &settings)?;
        let is_as_typed = settings.case == Case::Exact || cfg!(windows);
        // `w` drops any content, so where the system can do it, nothing else need be known.
        let can_try_at_once = match access {
            Access::Replace => is_as_typed,
            Access::Create => os::link_status(&normal).is_ok(),
            Access::Read | Access::Update | Access::Append => false,
        };
        if can_try_at_once {
            match open(&normal) {
                Err(error) if error.errno() == libc::ENOENT => {}
                opened => return opened,
            }
        }
        match (self.existing(path, access), access) {
            (Ok(Existing::Real(real_path)), _) => return open(&real_path),
            (Ok(Existing::Packed(Kind::Directory)), Access::Update) => return Err(Error::os(libc::EISDIR, path)),
            // A directory that exists only in an archive never blocks the creation of a real file.
            (Ok(Existing::Packed(Kind::Directory)), _) => {}
            (Ok(Existing::Packed(_)), Access::Create) => {
                return Err(Error::new(libc::EEXIST, path, "it exists, in an archive or a mount"));
            }
            (Ok(Existing::Packed(_)), Access::Update | Access::Append) => {
                return Err(Error::new(
                    libc::EROFS,
                    path,
                    "it exists only in an archive or a mount, which are read-only",
                ));
            }
            (Ok(Existing::Nothing), Access::Update) => return open(&normal),
            // An archive that cannot be read may have content to lose, except to a mode that drops it anyway.
            (Err(error), _) if access != Access::Replace => return Err(error),
            _ => {}
        }
        open(&self.make_way(path, true)?)
    }

    fn existing(&self, path: &[u8], access: Access) -> Result<Existing> {
        let mut existing = Existing::Nothing;
        let want = if access == Access::Update { Want::Anything } else { Want::File };
        let outcome = self.search(path, want, &mut |candidate: Candidate, whence: Whence| {
            existing = match candidate {
                Candidate::Real(real_path) => {
                    let kind = os::status(real_path).about(real_path)?.kind;
                    if whence.rank == Rank::Real { Existing::Real(real_path.into()) } else { Existing::Packed(kind) }
                }
                Candidate::Member(_, entry) => Existing::Packed(entry.kind),
                Candidate::Passed(..) => return Ok(false),
                _ => Existing::Packed(Kind::Directory),
            };
            Ok(true)
        });
        match outcome {
            Err(error) if !error.is_absent() => Err(error),
            _ => Ok(existing),
        }
    }

    /// The real path at which `path` is to be created. Its parents are made if so far they are only packed.
    ///
    /// A link in the last component is not followed, as it is not by `mkdir` and `rename`.
    pub fn real_for_writing(&self, path: &[u8]) -> Result<Vec<u8>> {
        self.make_way(path, false)
    }

    fn make_way(&self, path: &[u8], follows_link: bool) -> Result<Vec<u8>> {
        let snapshot = self.snapshot();
        let normal = search::normalise(path, &snapshot.settings)?;
        let name_len = normal.iter().rposition(|&byte| byte != b'/').map_or(normal.len(), |last| last + 1);
        let (without_slashes, slashes) = normal.split_at(name_len);
        let (typed, leaf) = search::split(without_slashes, Want::File);
        let locate =
            |context: &Context, directory: &Arc<Directory>, _: &_| destination(context, directory, leaf, follows_link);
        let Some(destination) = self.in_directory(snapshot, None, None, (&typed, path), locate)? else {
            return Ok(normal.into_owned());
        };
        if let Some(parent) = &destination.missing_parent {
            self.make_directories(parent).about(path)?;
        }
        Ok([&destination.path, slashes].concat())
    }

    fn make_directories(&self, path: &[u8]) -> std::io::Result<()> {
        std::fs::create_dir_all(os::path_of(path))?;
        let ends = memchr::memchr_iter(b'/', path).chain([path.len()]).filter(|&end| end > os::root_len(path));
        ends.for_each(|end| self.changed(&path[..end]));
        Ok(())
    }

    /// Tells a sealed tree that the program has made, removed or renamed the real `path`. After `chdir`, that is `.`.
    pub fn changed(&self, path: &[u8]) {
        if !self.is_sealed() {
            return;
        }
        let disk = self.snapshot().disk.clone();
        if path == b"." {
            return disk.next_epoch();
        }
        let path = path.strip_suffix(b"/").unwrap_or(path);
        disk.note_own_write(&absolute_file(path));
        // Writing through a link changes the file that it leads to.
        if let Some(target) = os::read_link(path).and_then(|_| os::real_path(path).ok()) {
            disk.note_own_write(&target);
        }
    }
}

/// Where `leaf` in `start` is to be created. Its directory must exist in some layer.
fn destination(context: &Context, start: &Arc<Directory>, leaf: &[u8], follows_link: bool) -> Step<Destination> {
    let mut directory = start.clone();
    let mut leaf = leaf.to_vec();
    loop {
        let (is_there, is_blocked) = walk::exists(&directory, context)?;
        if !is_there {
            return Err(
                Error::os(if is_blocked && cfg!(unix) { libc::ENOTDIR } else { libc::ENOENT }, context.path).into()
            );
        }
        let parent = directory.real_path();
        let Some(real) = directory.real().cloned() else {
            let path = context.reach.spell(&name::join(&parent, &leaf)).to_vec();
            return Ok(Destination { path, missing_parent: Some(context.reach.spell(&parent).to_vec()) });
        };
        if context.case() == Case::Folded && real.list(context.reach)? {
            let exists = |name: &[u8]| os::link_status(context.reach.spell(&name::join(&parent, name))).is_ok();
            let spellings = real.spellings(&leaf, name::spelling_hash(&leaf));
            leaf = spellings.into_iter().find(|name| exists(name)).unwrap_or(leaf);
        }
        let path = context.reach.spell(&name::join(&parent, &leaf)).to_vec();
        let Some(target) = follows_link.then(|| os::read_link(&path)).flatten() else {
            return Ok(Destination { path, missing_parent: None });
        };
        context.spend_links(1)?;
        let (way, name) = search::split(&target, Want::File);
        directory = walk::from_real(&real, &directory, &way, context)?;
        leaf = name.to_vec();
    }
}
