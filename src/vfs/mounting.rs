//! Adding mounts to a tree, and taking them away.

use super::absolute::absolute_file;
use super::archive_cache::Request;
use super::context::{Context, Settings};
use super::directory::Directory;
use super::freshness::Check;
use super::layer::Supply;
use super::lookup::Candidate;
use super::mounts::{Content, Mount, Mounted, Position, Target};
use super::open_archive::{OpenArchive, Origin};
use super::search::{self, Want};
use super::snapshot::Snapshot;
use super::tree::Tree;
use crate::error::Context as _;
use crate::os::{self, Kind};
use crate::source::{FileSource, Source};
use crate::{Error, Result, formats, name};
use std::sync::Arc;

/// What a new mount counts for among the checks that a tree has made.
const CHECKS_PER_MOUNT: usize = 8;

/// What a request to mount has led to.
struct Resolved {
    target: Target,
    folder: Vec<u8>,
    absolute_name: Option<Vec<u8>>,
    /// The archive, as it is now.
    archive: Option<Arc<OpenArchive>>,
}

impl Tree {
    /// Makes an archive or a directory, real or packed, appear at `dir`. Later mounts win.
    pub fn mount(&self, path: &[u8], dir: &[u8]) -> Result<()> {
        self.add_mount(in_front(path, Content::Path(path.into()), dir))
    }

    /// Makes the archive in `source` appear at `dir`. It is unmounted by the source's name.
    pub fn mount_source(&self, source: Arc<dyn Source>, dir: &[u8]) -> Result<()> {
        let name = source.name().to_vec();
        self.add_mount(in_front(&name, Content::Source(source), dir))
    }

    /// Makes the archive that is appended to the running program appear at `dir`. It is unmounted as `self`.
    pub fn mount_self(&self, dir: &[u8]) -> Result<()> {
        self.mount_source(own_program()?, dir)
    }

    /// Mounts something, in front of the other mounts or behind them. The same name at the same point is replaced.
    pub fn add_mount(&self, request: Mount) -> Result<()> {
        let settings = self.snapshot().settings.clone();
        let folder = name::without_dots(&request.folder);
        if !folder.is_empty() && !name::is_clean(&folder) {
            return Err(Error::new(libc::EACCES, &request.folder, "the folder leads out of what is mounted"));
        }
        let resolved = match &request.content {
            Content::Path(path) if settings.is_private => resolve_real(path, &folder, &settings)?,
            Content::Path(path) => self.resolve_path(path, &folder, &settings)?,
            Content::Source(source) => resolve_source(source, &folder, &settings)?,
        };
        if let Some(archive) = resolved.archive.as_ref().filter(|_| !folder.is_empty()) {
            let entry = archive.archive.find(&resolved.folder, settings.case)?;
            let errno = if entry.is_some() { libc::ENOTDIR } else { libc::ENOENT };
            if entry.is_none_or(|entry| entry.kind != Kind::Directory) {
                return Err(Error::os(errno, archive.name()).in_member(&folder));
            }
        }
        self.insert(request, resolved, &settings)
    }

    /// Mounts the real file `path` without opening it. What is wrong with it shows when it is first looked into.
    pub(super) fn mount_unopened(&self, path: &[u8], dir: &[u8]) -> Result<()> {
        let absolute = absolute_file(path);
        let target = Target::archive(Origin::File(absolute.clone()), Vec::new());
        let resolved = Resolved { target, folder: Vec::new(), absolute_name: Some(absolute), archive: None };
        self.insert(in_front(path, Content::Path(path.into()), dir), resolved, &self.snapshot().settings)
    }

    /// Mounts the archive in `source` without opening it, since its key may be yet to come.
    pub(super) fn mount_source_unopened(&self, source: Arc<dyn Source>, dir: &[u8]) -> Result<()> {
        let target = Target::archive(Origin::Source(source.clone()), Vec::new());
        let resolved = Resolved { target, folder: Vec::new(), absolute_name: None, archive: None };
        let name = source.name().to_vec();
        self.insert(in_front(&name, Content::Source(source), dir), resolved, &self.snapshot().settings)
    }

    fn insert(&self, request: Mount, resolved: Resolved, resolved_with: &Settings) -> Result<()> {
        let Resolved { target, folder, absolute_name, archive } = resolved;
        let point = self.mount_point(&request.point)?;
        if let Some(path) = &absolute_name {
            self.snapshot().disk.note_existing(path);
        }
        let position = request.position;
        let mounted =
            Arc::new(Mounted { name: request.name[..].into(), request, absolute_name, point, target, folder });
        let add_to = |settings: &mut Settings| {
            let is_replaced = |old: &Mounted| {
                let is_same = if old.absolute_name.is_some() {
                    old.absolute_name == mounted.absolute_name
                } else {
                    old.name == mounted.name
                };
                is_same && old.point == mounted.point && old.folder == mounted.folder
            };
            settings.mounts.retain(|old| !is_replaced(old));
            // An archive that was opened with other keys than the tree has by now must be opened anew.
            let has_same_keys = Arc::ptr_eq(&settings.archives, &resolved_with.archives);
            let mounted = if has_same_keys { mounted.clone() } else { Arc::new(mounted.reopened()) };
            settings.mounts.insert(if position == Position::Front { 0 } else { settings.mounts.len() }, mounted);
        };
        if archive.is_some_and(|archive| archive.is_patch) {
            self.try_out(add_to, &mounted.point, |directory| {
                let refusal = directory.layers.iter().find_map(|layer| match &layer.supply {
                    Supply::Broken(error) if matches!(error.errno(), libc::EINVAL | libc::ENOMEM) => {
                        Some(error.clone())
                    }
                    _ => None,
                });
                refusal.map_or(Ok(()), Err)
            })??;
        }
        self.change_settings(|settings| {
            add_to(settings);
            Ok(())
        })?;
        // Each mount will cost every open a check, so a tree with many turns to change reports before it learns them.
        self.count_checks(&self.snapshot(), CHECKS_PER_MOUNT);
        Ok(())
    }

    /// Gives `look` the directory `dir` as it would be after `change`. The tree itself stays as it is.
    fn try_out<R>(&self, change: impl Fn(&mut Settings), dir: &[u8], look: impl Fn(&Directory) -> R) -> Result<R> {
        let current = self.snapshot();
        let mut settings = Settings::clone(&current.settings);
        change(&mut settings);
        let normal = search::normalise(if dir.is_empty() { b"." } else { dir }, &settings)?;
        let (typed, _) = search::split(&normal, Want::Directory);
        let trial = Snapshot::new(Arc::new(settings), current.disk.clone(), None);
        let confirm_and_look = |context: &Context, directory: &Arc<Directory>, _: &Snapshot| {
            directory.confirm(context)?;
            Ok(look(directory))
        };
        let result = self.in_directory(trial, None, None, (&typed, dir), confirm_and_look)?;
        result.ok_or_else(|| Error::new(libc::ENOENT, dir, "the working directory has been deleted"))
    }

    /// The absolute path of `dir`, which need not exist.
    fn mount_point(&self, dir: &[u8]) -> Result<Vec<u8>> {
        self.try_out(|settings| settings.mounts.clear(), dir, |directory| directory.path.clone())
    }

    /// Finds what `path` means in this tree, where it may itself be packed.
    fn resolve_path(&self, path: &[u8], folder: &[u8], settings: &Settings) -> Result<Resolved> {
        // The real file is asked for directly, since a sealed tree may not have seen it yet.
        let normal = search::normalise(path, settings)?;
        if !normal.is_empty() && os::status(&normal).is_ok() {
            return resolve_real(&normal, folder, settings);
        }
        self.first("mount", path, Want::Anything, |candidate, whence| match candidate {
            Candidate::Real(real_path) => resolve_real(real_path, folder, settings),
            Candidate::Member(outer, entry) => {
                let nested = if entry.kind == Kind::File { outer.nested(entry, true)? } else { None };
                let inner = if nested.is_some() { Vec::new() } else { outer.archive.path(&entry) };
                let archive = nested.unwrap_or_else(|| outer.clone());
                Ok(Resolved {
                    target: Target::archive(archive.origin.clone(), archive.nest.clone()),
                    folder: name::join(&inner, folder).into_owned(),
                    absolute_name: whence.canonical_path(),
                    archive: Some(archive),
                })
            }
            _ => Err(Error::invalid(path, "it is only a mount point")),
        })
    }

    /// Undoes every mount of `name`. Files that are open stay readable.
    pub fn unmount(&self, name: &[u8]) -> Result<()> {
        let absolute = absolute_file(&self.snapshot().settings.archives.options.name_encoding.forward_slashes(name));
        let removed = self.change_settings(|settings| {
            let has_path = |mount: &Arc<Mounted>| {
                mount.absolute_name.as_ref().is_some_and(|own| settings.case.same_spelling(own, &absolute))
            };
            // After a chdir, the name that was mounted no longer spells the file.
            let is_by_path = !settings.is_private && settings.mounts.iter().any(has_path);
            let is_meant = |mount: &Arc<Mounted>| if is_by_path { has_path(mount) } else { *mount.name == *name };
            let (removed, kept): (Vec<_>, Vec<_>) = settings.mounts.iter().cloned().partition(is_meant);
            if removed.is_empty() {
                return Err(Error::new(libc::ENOENT, name, "it is not mounted"));
            }
            settings.mounts = kept;
            Ok(removed)
        })?;
        let settings = self.snapshot().settings.clone();
        for file in removed.iter().filter_map(|mount| mount.file()) {
            if !settings.mounts.iter().any(|mount| mount.file() == Some(file)) {
                settings.archives.forget_mounted(file);
            }
        }
        Ok(())
    }

    /// What is mounted, starting with the mount that wins.
    pub fn mounts(&self) -> Vec<Mount> {
        self.snapshot().settings.mounts.iter().map(|mount| mount.request.clone()).collect()
    }
}

fn in_front(name: &[u8], content: Content, dir: &[u8]) -> Mount {
    Mount { name: name.into(), content, folder: Vec::new(), point: dir.into(), position: Position::Front }
}

/// The file of the running program.
pub(super) fn own_program() -> Result<Arc<dyn Source>> {
    Ok(Arc::new(FileSource::open_as(&os::executable().about("self")?, b"self")?))
}

fn resolve_real(path: &[u8], folder: &[u8], settings: &Settings) -> Result<Resolved> {
    let moment = Check::default().now();
    let status = os::status(path).about(path)?;
    let absolute = absolute_file(path);
    let (target, archive) = match status.kind {
        #[cfg(feature = "private")]
        Kind::Directory if settings.is_private => {
            (Target::Confined(super::confined::open_root(path, folder).about(path)?), None)
        }
        Kind::Directory => {
            let whole = name::join(&absolute, folder).into_owned();
            os::status(&name::join(&whole, b".")).about(&whole)?;
            (Target::Directory(whole), None)
        }
        Kind::File => {
            let request = Request { path: &absolute, spelled: path, status, moment, is_mounted: true };
            let file = settings.archives.open(&request)?.ok_or_else(|| Error::os(libc::ENOENT, path))?;
            (Target::archive(Origin::File(absolute.clone()), Vec::new()), Some(file.archive))
        }
        Kind::Link | Kind::Special => return Err(Error::invalid(path, "not a regular file or a directory")),
    };
    Ok(Resolved { target, folder: folder.into(), absolute_name: Some(absolute), archive })
}

fn resolve_source(source: &Arc<dyn Source>, folder: &[u8], settings: &Settings) -> Result<Resolved> {
    let options = &settings.archives.options;
    let origin = Origin::Source(source.clone());
    let archive = OpenArchive::new(formats::open(source, options)?, origin.clone(), Vec::new(), options);
    let opened = Arc::new(once_cell::race::OnceBox::with_value(Box::new(archive.clone())));
    let target = Target::Archive { origin, nest: Vec::new(), opened };
    Ok(Resolved { target, folder: folder.into(), absolute_name: None, archive: Some(archive) })
}
