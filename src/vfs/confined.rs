//! Files in a private tree's mounted directory. cap-std sees to it that no path or link leads out, even in a race.

use crate::os::{self, Kind, Status};
use cap_fs_ext::{MetadataExt, OpenOptionsMaybeDirExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, FileType, OpenOptions};
use std::fs::File;
use std::io;
use std::sync::Arc;

/// Opens the real directory `path`, and then `folder` inside it.
pub fn open_root(path: &[u8], folder: &[u8]) -> io::Result<Arc<Dir>> {
    let root = Dir::open_ambient_dir(os::path_of(path), cap_std::ambient_authority())?;
    Ok(Arc::new(if folder.is_empty() { root } else { root.open_dir(os::path_of(folder))? }))
}

/// Opens a file or a directory. It does not wait if that is a FIFO.
pub fn open(root: &Dir, path: &[u8]) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).nonblock(cfg!(unix)).maybe_dir(true);
    Ok(root.open_with(os::path_of(path), &options)?.into_std())
}

/// `stat`.
pub fn status(root: &Dir, path: &[u8]) -> io::Result<Status> {
    let metadata = root.metadata(os::path_of(path))?;
    let time = |time: io::Result<cap_std::time::SystemTime>| time.map_or(0, |time| os::nanoseconds(time.into_std()));
    let modified = time(metadata.modified());
    let kind = kind_of(metadata.file_type());
    #[cfg(unix)]
    let (mode, owner) = (cap_std::fs::MetadataExt::mode(&metadata), cap_std::fs::MetadataExt::uid(&metadata));
    #[cfg(not(unix))]
    let (mode, owner) = (if kind == Kind::Directory { 0o040755 } else { 0o100644 }, 0);
    Ok(Status {
        id: (metadata.dev(), metadata.ino()),
        kind,
        size: metadata.len(),
        mode,
        owner,
        links: metadata.nlink(),
        times: os::Times { changed: modified, accessed: time(metadata.accessed()), modified },
    })
}

/// Calls `visit` with the name and kind of all in a directory but `.` and `..`.
pub fn read_dir(root: &Dir, path: &[u8], mut visit: impl FnMut(&[u8], Kind) -> crate::Result<()>) -> io::Result<()> {
    for entry in root.read_dir(os::path_of(path))? {
        let entry = entry?;
        visit(entry.file_name().as_encoded_bytes(), entry.file_type().map_or(Kind::Special, kind_of))?;
    }
    Ok(())
}

fn kind_of(file_type: FileType) -> Kind {
    if file_type.is_file() {
        Kind::File
    } else if file_type.is_dir() {
        Kind::Directory
    } else if file_type.is_symlink() {
        Kind::Link
    } else {
        Kind::Special
    }
}

/// `path` as the directory spells it, where case is ignored. An exact match wins in each component.
pub fn respell(root: &Dir, path: &[u8]) -> Vec<u8> {
    let mut spelled = Vec::new();
    for wanted in crate::name::components(path) {
        let mut best: Option<Vec<u8>> = None;
        let _unlistable = read_dir(root, if spelled.is_empty() { b"." } else { &spelled }, |name, _| {
            let is_better = |best: &Vec<u8>| (name != wanted, name) < (best != wanted, &best[..]);
            if crate::name::Case::Folded.same_spelling(name, wanted) && best.as_ref().is_none_or(is_better) {
                best = Some(name.into());
            }
            Ok(())
        });
        spelled = crate::name::join(&spelled, best.as_deref().unwrap_or(wanted)).into_owned();
    }
    spelled
}
