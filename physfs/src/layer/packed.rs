//! An archive in a format that ppfile reads.

use super::Layer;
use crate::abi::{self, Stat};
use crate::error::{Code, Result};
use crate::name;
use crate::stream::{Member, Stream};
use ppfile::formats::{self, Archive, Entry, ReadOptions};
use ppfile::name::{Case, is_clean, join};
use ppfile::os::{Kind, SECOND, Shared};
use ppfile::source::Source;
use std::ffi::CString;
use std::sync::Arc;

pub struct Packed {
    source: Arc<dyn Source>,
    archive: Arc<dyn Archive>,
    /// The archive as it was opened with the password that a name last carried.
    unlocked: Shared<Option<Unlocked>>,
}

#[derive(Clone)]
struct Unlocked {
    password: Arc<[u8]>,
    archive: Arc<dyn Archive>,
}

/// The keys, passwords and name encoding that the environment gives.
fn options() -> ReadOptions {
    ReadOptions { physfs_names: true, ..ReadOptions::clone(&ppfile::vfs::options()) }
}

fn find(archive: &dyn Archive, path: &[u8]) -> Result<Entry> {
    if !path.is_empty() && !is_clean(path) {
        return Err(Code::NOT_FOUND);
    }
    match archive.find(path, Case::Exact) {
        // A key is needed only to mount an archive or to open a file, so this is a link that leads out.
        Err(error) if error.errno() == libc::EACCES => Err(Code::LINK_FORBIDDEN),
        found => found?.ok_or(Code::NOT_FOUND),
    }
}

fn open_member(archive: &Arc<dyn Archive>, entry: Entry) -> Result<Box<dyn Stream>> {
    if entry.kind != Kind::File {
        return Err(Code::NOT_A_FILE);
    }
    Ok(Box::new(Member::open(archive.clone(), entry)?))
}

impl Packed {
    pub fn new(source: Arc<dyn Source>) -> Result<Self> {
        let archive = formats::open(&source, &options())?;
        Ok(Self { source, archive, unlocked: Shared::new(None) })
    }

    pub fn format(&self) -> &'static str {
        self.archive.format()
    }

    fn with_password(&self, password: &[u8]) -> Result<Arc<dyn Archive>> {
        if let Some(known) = self.unlocked.read(Option::clone).filter(|known| *known.password == *password) {
            return Ok(known.archive);
        }
        let mut options = options();
        options.passwords.add(password);
        let archive = formats::open(&self.source, &options)?;
        let unlocked = Unlocked { password: password.into(), archive: archive.clone() };
        drop(self.unlocked.write(|known| known.replace(unlocked)));
        Ok(archive)
    }

    /// Opens an encrypted member by a name of the form `path$password`.
    fn open_encrypted(&self, name: &[u8]) -> Result<Box<dyn Stream>> {
        let (path, password) = name::split_password(name).ok_or(Code::NOT_FOUND)?;
        if !find(&*self.archive, path)?.encrypted {
            return Err(Code::NOT_FOUND);
        }
        let archive = self.with_password(password)?;
        open_member(&archive, find(&*archive, path)?)
    }
}

/// ppfile follows a link in an archive as long as it stays inside, so `permits_links` has nothing to guard against.
impl Layer for Packed {
    fn archive(&self) -> Option<&dyn Archive> {
        Some(&*self.archive)
    }

    fn stat(&self, path: &[u8], _permits_links: bool) -> Result<Stat> {
        let entry = find(&*self.archive, path)?;
        let kind = match entry.kind {
            Kind::File => abi::FILE,
            Kind::Directory => abi::DIRECTORY,
            Kind::Link => abi::LINK,
            Kind::Special => abi::OTHER,
        };
        let records_times = matches!(self.format(), "zip" | "7z" | "iso" | "vdf" | "tre");
        let modified = if records_times { self.archive.times(&entry)?.modified.div_euclid(SECOND) } else { -1 };
        Ok(Stat { size: entry.size as i64, modified, created: modified, kind, ..Stat::UNKNOWN })
    }

    fn list(&self, dir: &[u8], _permits_links: bool) -> Result<Vec<CString>> {
        let mut names = Vec::new();
        self.archive.list(&find(&*self.archive, dir)?, &mut |name, entry| {
            if entry.kind != Kind::Link || find(&*self.archive, &join(dir, name)).is_ok() {
                names.push(name::terminated(name)?);
            }
            Ok(())
        })?;
        Ok(names)
    }

    fn open(&self, path: &[u8], _permits_links: bool) -> Result<Box<dyn Stream>> {
        match find(&*self.archive, path) {
            Err(Code::NOT_FOUND) => self.open_encrypted(path),
            entry => open_member(&self.archive, entry?),
        }
    }
}
