//! Packing a directory, or another archive, into a `.tre`.

mod patterns;
mod walk;

pub use patterns::Patterns;
pub use walk::walk;

use crate::error::Context;
use crate::formats::tre::{self, Content, Plan, Settings};
use crate::formats::{Archive, Entry};
use crate::name::{self, Shown};
use crate::os::{self, Kind, SECOND, Times};
use crate::source::Replacement;
use crate::stream::Reader;
use crate::{Error, Result};
use std::io::Read;
use std::sync::Arc;

/// How to pack.
#[derive(Clone, Default)]
pub struct Options {
    /// The header, the codec, parity and the cipher. A creation date of 0 means now.
    pub settings: Settings,
    /// Whether the root lacks the "compressed" attribute. Each entry inherits its directory's.
    pub store: bool,
    /// What gets the attribute.
    pub compress: Patterns,
    /// What loses it.
    pub no_compress: Patterns,
    /// What the cipher covers besides header and index. With no pattern, that is everything.
    pub encrypt: Patterns,
    /// What is left out.
    pub exclude: Patterns,
    /// Real files that are left out under any name, such as the key.
    pub never: Vec<Vec<u8>>,
}

/// What is packed.
pub enum Input<'a> {
    /// A real directory.
    Directory(&'a [u8]),
    /// An archive.
    Archive(Arc<dyn Archive>),
    /// The members of a damaged archive that can still be read.
    Salvage(Arc<dyn Archive>),
}

impl<'a> Input<'a> {
    /// The directory or archive at `path`.
    pub fn at(path: &'a [u8]) -> Result<Self> {
        match os::status(path) {
            Ok(status) if status.kind == Kind::Directory => Ok(Self::Directory(path)),
            _ => crate::vfs::archive(path).map(Self::Archive),
        }
    }
}

/// Is told how packing goes. Any of the packer's threads may call.
pub trait Observer: Sync {
    /// Something was left out, or will surprise a user.
    fn warn(&self, warning: &Error);

    /// So many bytes are about to be packed.
    fn start(&self, _bytes: u64) {}

    /// So many more are done.
    fn advance(&self, _bytes: u64) {}
}

/// `SOURCE_DATE_EPOCH`, in seconds, if it is set.
pub fn source_date_epoch() -> Result<Option<i64>> {
    let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else { return Ok(None) };
    let seconds = text.to_str().and_then(|text| text.trim().parse().ok());
    seconds.map(Some).ok_or_else(|| Error::invalid("SOURCE_DATE_EPOCH", "not a whole number of seconds"))
}

/// Writes the archive at `path`, and gives the number of its files and of their bytes.
pub fn pack(path: &[u8], input: &Input, options: &Options, observer: &dyn Observer) -> Result<(u64, u64)> {
    let (epoch, mut settings) = (source_date_epoch()?, options.settings.clone());
    if settings.metadata.created == 0 {
        settings.metadata.created = epoch.unwrap_or(os::now() / SECOND);
    }
    if settings.cipher.is_none() && !options.encrypt.is_empty() {
        return Err(Error::invalid(path, "files are chosen for encryption, but there is no key or cipher"));
    }
    if let Some(feature) =
        settings.compression.codec().missing_feature().filter(|_| !options.store || !options.compress.is_empty())
    {
        return Err(Error::not_built(path, feature));
    }
    let mut planner = Planner { options, epoch, plan: None, attributes: Vec::new() };
    match input {
        Input::Directory(dir) => {
            let never: Vec<_> = options.never.iter().map(|path| &path[..]).chain([path]).collect();
            walk(dir, &options.exclude, &never, observer, |path, status| {
                planner.add(path, status.kind, status.size, status.times)
            })?;
        }
        Input::Archive(archive) => planner.add_archive(archive, false, observer)?,
        Input::Salvage(archive) => planner.add_archive(archive, true, observer)?,
    }
    let plan = planner.plan.ok_or_else(|| Error::invalid(path, "there is nothing to pack"))?;
    for [first, second] in plan.case_twins() {
        let cause =
            format!("differs from {} only in case; on Windows and with DOS paths, one hides the other", Shown(&first));
        observer.warn(&Error::invalid(second, cause));
    }
    let (totals, out) = (plan.totals(), Replacement::new(path)?);
    observer.start(totals.1);
    tre::write(plan, &settings, &Files { input, observer }, &out)?;
    out.commit().map(|()| totals)
}

/// Gives each entry its attributes and times.
struct Planner<'a> {
    options: &'a Options,
    epoch: Option<i64>,
    plan: Option<Plan>,
    /// "Compressed" and "encrypted", for each directory above the entry at hand.
    attributes: Vec<(bool, bool)>,
}

impl Planner<'_> {
    /// The root, whose path is empty, comes first.
    fn add(&mut self, path: &[u8], kind: Kind, size: u64, times: Times) -> Result<()> {
        let (options, is_dir) = (self.options, kind == Kind::Directory);
        self.attributes.truncate(name::components(path).count());
        let of_root = (!options.store, options.settings.cipher.is_some() && options.encrypt.is_empty());
        let (compressed, encrypted) = self.attributes.last().copied().unwrap_or(of_root);
        let compressed =
            options.compress.matches(path, is_dir) || (compressed && !options.no_compress.matches(path, is_dir));
        let encrypted = encrypted || options.encrypt.matches(path, is_dir);
        self.attributes.push((compressed, encrypted));
        let entry = Entry { kind, size, compressed, encrypted, id: 0 };
        // A copy changes the other two times, so a reproducible archive cannot keep them.
        let times = self.epoch.map_or(times, |epoch| Times::all(times.modified.min(epoch.saturating_mul(SECOND))));
        match &mut self.plan {
            Some(plan) => return plan.add(path, &entry, times),
            none => *none = Some(Plan::new(options.settings.compression, &entry, times)),
        }
        Ok(())
    }

    fn add_archive(&mut self, archive: &Arc<dyn Archive>, salvaging: bool, observer: &dyn Observer) -> Result<()> {
        archive.skipped().iter().for_each(|skipped| observer.warn(skipped));
        self.add(b"", Kind::Directory, 0, archive.times(&archive.entry(b"")?)?)?;
        archive.walk(|path, entry| {
            let entry = entry.and_then(|entry| {
                if salvaging && entry.kind == Kind::File {
                    Reader::new(archive.clone().open(entry)?).copy_to(&mut std::io::sink()).about(path)?;
                }
                Ok(entry)
            });
            match entry {
                Ok(entry) if self.options.exclude.matches(path, entry.kind == Kind::Directory) => {}
                Ok(entry) if entry.kind == Kind::Link => {
                    observer.warn(&Error::invalid(path, "left out: a link to no file of the archive"))
                }
                Ok(entry) => return self.add(path, entry.kind, entry.size, archive.times(entry)?).map(|()| true),
                Err(error) if salvaging => observer.warn(&error),
                Err(error) => return Err(error),
            }
            Ok(false)
        })
    }
}

struct Files<'a> {
    input: &'a Input<'a>,
    observer: &'a dyn Observer,
}

impl Content for Files<'_> {
    fn open(&self, path: &[u8]) -> Result<Box<dyn Read + Send>> {
        Ok(match self.input {
            Input::Directory(dir) => {
                let real = name::join(dir, path);
                Box::new(os::open_positional(&real).about(&real)?)
            }
            Input::Archive(archive) | Input::Salvage(archive) => {
                Box::new(Reader::new(archive.clone().open(&archive.entry(path)?)?))
            }
        })
    }

    fn advance(&self, bytes: u64) {
        self.observer.advance(bytes);
    }
}
