//! A real directory.
//!
//! It is known by its path, as in PhysicsFS, so it may be removed and made again while it is mounted. Where links are
//! forbidden, the system itself refuses each one, and so a link that is swapped in during a call leads nowhere.

use super::Layer;
use crate::abi::{self, Stat};
use crate::error::{Code, Result};
use crate::stream::{RealFile, Stream};
use ppfile::name::{components, split_last};
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, Access, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use std::ffi::CString;

pub struct Directory {
    /// Its path and a slash.
    prefix: Vec<u8>,
}

/// A name and the directory that it is taken from, as the `*at` system calls want them.
struct Place {
    parent: Option<OwnedFd>,
    name: Vec<u8>,
    permits_links: bool,
}

impl Place {
    fn parent(&self) -> BorrowedFd<'_> {
        self.parent.as_ref().map_or(fs::CWD, AsFd::as_fd)
    }

    fn stat(&self) -> Result<fs::Stat> {
        let stat = fs::statat(self.parent(), &self.name, AtFlags::SYMLINK_NOFOLLOW)?;
        if !self.permits_links && FileType::from_raw_mode(stat.st_mode) == FileType::Symlink {
            return Err(Code::LINK_FORBIDDEN);
        }
        Ok(stat)
    }

    fn open(&self, mut flags: OFlags) -> Result<OwnedFd> {
        flags |= OFlags::CLOEXEC | OFlags::NOCTTY;
        flags.set(OFlags::NOFOLLOW, !self.permits_links);
        match fs::openat(self.parent(), &self.name, flags, Mode::RUSR | Mode::WUSR) {
            // These are how the system refuses a link, and `stat` tells whether it was one.
            Err(errno @ (Errno::LOOP | Errno::NOTDIR)) if !self.permits_links => self.stat().and(Err(errno.into())),
            opened => Ok(opened?),
        }
    }
}

impl Directory {
    pub fn new(path: &[u8]) -> Self {
        Self { prefix: [path, b"/"].concat() }
    }

    fn place(&self, path: &[u8], permits_links: bool) -> Result<Place> {
        if permits_links {
            return Ok(Place { parent: None, name: [&self.prefix, path].concat(), permits_links });
        }
        let (parents, leaf) = split_last(path);
        let mut place = Place { parent: None, name: self.prefix.clone(), permits_links };
        for part in components(parents) {
            place.name.extend_from_slice(part);
            place.parent = Some(place.open(OFlags::PATH | OFlags::DIRECTORY)?);
            place.name.clear();
        }
        place.name.extend_from_slice(leaf);
        Ok(place)
    }
}

impl Layer for Directory {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ by platform")]
    fn stat(&self, path: &[u8], permits_links: bool) -> Result<Stat> {
        let place = self.place(path, permits_links)?;
        let stat = place.stat()?;
        let (kind, size) = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => (abi::FILE, stat.st_size as i64),
            FileType::Directory => (abi::DIRECTORY, 0),
            FileType::Symlink => (abi::LINK, 0),
            _ => (abi::OTHER, stat.st_size as i64),
        };
        let is_read_only = fs::accessat(place.parent(), &place.name, Access::WRITE_OK, AtFlags::empty()).is_err();
        Ok(Stat {
            size,
            modified: stat.st_mtime as i64,
            created: stat.st_ctime as i64,
            accessed: stat.st_atime as i64,
            kind,
            read_only: is_read_only.into(),
        })
    }

    fn list(&self, dir: &[u8], permits_links: bool) -> Result<Vec<CString>> {
        let mut entries = fs::Dir::new(self.place(dir, permits_links)?.open(OFlags::RDONLY | OFlags::DIRECTORY)?)?;
        let mut names = Vec::new();
        while let Some(entry) = entries.read() {
            let entry = entry?;
            let name = entry.file_name();
            let kind = match entry.file_type() {
                // Some file systems do not say in a listing what a name is.
                FileType::Unknown => fs::statat(entries.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)
                    .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
                kind => kind,
            };
            if name != c"." && name != c".." && (permits_links || kind != FileType::Symlink) {
                names.push(name.into());
            }
        }
        Ok(names)
    }

    fn open(&self, path: &[u8], permits_links: bool) -> Result<Box<dyn Stream>> {
        let file = self.place(path, permits_links)?.open(OFlags::RDONLY)?;
        Ok(Box::new(RealFile::new(file.into())))
    }

    fn create(&self, path: &[u8], appends: bool, permits_links: bool) -> Result<Box<dyn Stream>> {
        let mut flags = OFlags::WRONLY | OFlags::CREATE;
        flags.set(OFlags::TRUNC, !appends);
        let mut file = RealFile::new(self.place(path, permits_links)?.open(flags)?.into());
        if appends {
            let end = file.length()?;
            file.seek(end)?;
        }
        Ok(Box::new(file))
    }

    fn make_dir(&self, path: &[u8], permits_links: bool) -> Result<()> {
        let place = self.place(path, permits_links)?;
        Ok(fs::mkdirat(place.parent(), &place.name, Mode::RWXU)?)
    }

    fn remove(&self, path: &[u8], permits_links: bool) -> Result<()> {
        let place = self.place(path, permits_links)?;
        let is_directory = FileType::from_raw_mode(place.stat()?.st_mode) == FileType::Directory;
        let flags = if is_directory { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        Ok(fs::unlinkat(place.parent(), &place.name, flags)?)
    }
}
