//! The real files that a tree has examined, so that each is parsed once for as long as it does not change.

use super::freshness::Moment;
use super::names;
use super::open_archive::{OpenArchive, Origin};
use crate::Result;
use crate::formats::{self, ReadOptions};
use crate::os::{Shared, Status};
use crate::source::{FileSource, Source};
use hashbrown::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most archives that stay open without being mounted. Each holds a descriptor.
const MOST_ARCHIVES: usize = 128;
/// The most files that are remembered besides, as being no archives.
const MOST_OTHER_FILES: usize = 4096;

/// An archive that is a real file.
#[derive(Clone)]
pub struct ArchiveFile {
    pub archive: Arc<OpenArchive>,
    pub file: Arc<FileSource>,
}

/// What a file was found to be.
#[derive(Clone)]
struct Examined {
    status: Status,
    /// Whether a later change must show in the status.
    is_settled: bool,
    archive: Option<ArchiveFile>,
}

impl Examined {
    fn is_current(&self, status: &Status) -> bool {
        let proves_itself = || self.archive.as_ref().is_some_and(|known| known.archive.archive.is_current());
        self.status.same_state(status) && (self.is_settled || proves_itself())
    }
}

/// A file that may be an archive.
pub struct Request<'a> {
    /// Its absolute path. The last component may be a link.
    pub path: &'a [u8],
    /// The same path as it is given to the system, and shown in messages.
    pub spelled: &'a [u8],
    /// Its status, taken after `moment`.
    pub status: Status,
    pub moment: Moment,
    /// An explicit mount also tries formats without a header, and fails if the file is no archive.
    pub is_mounted: bool,
}

#[derive(Default)]
struct Files {
    /// By absolute path, those that were found on the way.
    found: HashMap<Vec<u8>, Examined>,
    /// How many of `found` are archives.
    archive_count: usize,
    mounted: HashMap<Vec<u8>, Examined>,
}

/// The archives that were opened with one set of keys.
pub struct ArchiveCache {
    pub options: Arc<ReadOptions>,
    files: Shared<Files>,
    /// Whether archives have been dropped that cached directories may still hold open.
    has_overflowed: AtomicBool,
}

impl ArchiveCache {
    pub fn new(options: Arc<ReadOptions>) -> Arc<Self> {
        Arc::new(Self { options, files: Shared::default(), has_overflowed: AtomicBool::new(false) })
    }

    /// The archive in a real file, or `None` if the file is no archive.
    pub fn open(&self, request: &Request) -> Result<Option<ArchiveFile>> {
        if let Some(known) = self.known(request).filter(|known| known.is_current(&request.status)) {
            return Ok(known.archive);
        }
        let file = match FileSource::open(request.spelled) {
            Ok(file) => Arc::new(file),
            Err(error) if error.is_absent() => return Ok(None),
            // A private `data.txt` is no reason to refuse `data/x`, though a private `data.tre` is.
            Err(error) if error.errno() == libc::EACCES && !self.must_be_archive(request) => return Ok(None),
            Err(error) => return Err(error),
        };
        let source: Arc<dyn Source> = file.clone();
        let archive = if request.is_mounted {
            Some(formats::open(&source, &self.options)?)
        } else {
            formats::recognise(&source, &self.options)?
        };
        let status = *file.opened();
        let origin = Origin::File(request.path.into());
        let archive = archive
            .map(|archive| ArchiveFile { archive: OpenArchive::new(archive, origin, Vec::new(), &self.options), file });
        let is_settled = status.settled_at(request.moment.time);
        self.keep(request, Examined { status, is_settled, archive: archive.clone() });
        Ok(archive)
    }

    fn must_be_archive(&self, request: &Request) -> bool {
        request.is_mounted || names::has_usual_suffix(request.path, &self.options)
    }

    fn known(&self, request: &Request) -> Option<Examined> {
        let (found, mounted) =
            self.files.read(|files| (files.found.get(request.path).cloned(), files.mounted.get(request.path).cloned()));
        if request.is_mounted {
            return mounted.or(found.filter(|found| found.archive.is_some()));
        }
        // A mounted archive with its format's own suffix would have been recognised on the way too.
        let suffix = names::suffix_of(request.path).unwrap_or_default();
        let is_recognisable = |known: &ArchiveFile| known.archive.has_usual_suffix(suffix);
        found.or(mounted.filter(|mounted| mounted.archive.as_ref().is_some_and(is_recognisable)))
    }

    fn keep(&self, request: &Request, examined: Examined) {
        let _displaced = self.files.write(|files| {
            if request.is_mounted {
                return (HashMap::new(), files.mounted.insert(request.path.into(), examined));
            }
            let mut emptied = HashMap::new();
            if files.archive_count >= MOST_ARCHIVES || files.found.len() >= MOST_ARCHIVES + MOST_OTHER_FILES {
                emptied = std::mem::take(&mut files.found);
                files.archive_count = 0;
                self.has_overflowed.store(true, Relaxed);
            }
            files.archive_count += usize::from(examined.archive.is_some());
            let replaced = files.found.insert(request.path.into(), examined);
            files.archive_count -= usize::from(replaced.as_ref().is_some_and(|old| old.archive.is_some()));
            (emptied, replaced)
        });
    }

    /// Whether an archive has been found on the way.
    pub fn has_any(&self) -> bool {
        self.files.read(|files| files.archive_count > 0)
    }

    /// Says, once, that the cache has been emptied to make room.
    pub fn take_overflow(&self) -> bool {
        self.has_overflowed.load(Relaxed) && self.has_overflowed.swap(false, Relaxed)
    }

    /// Lets go of the archives that were found on the way. Says whether there were any.
    pub fn close_unmounted(&self) -> bool {
        let (_dropped, count) =
            self.files.write(|files| (std::mem::take(&mut files.found), std::mem::take(&mut files.archive_count)));
        count > 0
    }

    /// Lets go of the archive at `path`, which is no longer mounted.
    pub fn forget_mounted(&self, path: &[u8]) {
        let _dropped = self.files.write(|files| files.mounted.remove(path));
    }

    /// Lets go of those of the archives in use that have been deleted, so that their space on the disk is freed.
    pub fn close_deleted(&self) {
        let in_use: Vec<(Vec<u8>, Arc<FileSource>)> = self.files.read(|files| {
            let all = files.found.iter().chain(&files.mounted);
            let archives = all.filter_map(|(path, known)| Some((path, known.archive.as_ref()?)));
            let in_use = archives.filter(|(_, known)| Arc::strong_count(&known.archive) > 1);
            in_use.map(|(path, known)| (path.clone(), known.file.clone())).collect()
        });
        for (path, file) in in_use {
            if !file.status().is_ok_and(|status| status.links > 0) {
                let _dropped = self.files.write(|files| {
                    let found = files.found.remove(&path);
                    files.archive_count -= usize::from(found.as_ref().is_some_and(|old| old.archive.is_some()));
                    (found, files.mounted.remove(&path))
                });
            }
        }
    }
}
