//! The archive types that can be mounted, and which of them opens a file.

use crate::abi::{ArchiveInfo, ArchiverTable};
use crate::error::{Code, Result};
use crate::layer::{Directory, Packed, Registered};
use crate::mount::Content;
use crate::name::{has_extension, same_but_for_case};
use crate::stream::{Member, RealFile, Stream};
use ppfile::os::{self, Kind};
use ppfile::source::{FileSource, Source};
use std::ffi::{CStr, CString};
use std::sync::Arc;

/// A format of ppfile's.
struct BuiltIn {
    /// How `Archive::format` begins.
    format: &'static str,
    extension: &'static CStr,
    description: &'static CStr,
}

/// The types that PhysicsFS has too.
const SHARED_TYPES: &[BuiltIn] = &[
    BuiltIn { format: "zip", extension: c"ZIP", description: c"ZIP archive" },
    BuiltIn { format: "7z", extension: c"7Z", description: c"7-Zip archive" },
    BuiltIn { format: "grp", extension: c"GRP", description: c"Build engine group file" },
    BuiltIn { format: "pak", extension: c"PAK", description: c"Quake pack file" },
    BuiltIn { format: "hog", extension: c"HOG", description: c"Descent HOG file" },
    BuiltIn { format: "mvl", extension: c"MVL", description: c"Descent II movie library" },
    BuiltIn { format: "wad", extension: c"WAD", description: c"Doom WAD file" },
    BuiltIn { format: "slb", extension: c"SLB", description: c"I-War resource file" },
    BuiltIn { format: "iso", extension: c"ISO", description: c"ISO 9660 disc image" },
    BuiltIn { format: "vdf", extension: c"VDF", description: c"Gothic volume" },
];

/// A program cannot know of this one, so its own archiver for the extension takes its place.
const TRE: BuiltIn = BuiltIn { format: "tre", extension: c"TRE", description: c"ppfile archive" };

enum Reader {
    BuiltIn(&'static str),
    Program(ArchiverTable),
}

pub struct Archiver {
    info: ArchiveInfo,
    /// What `info` points to. The extension is first.
    texts: [CString; 4],
    reader: Reader,
}

// SAFETY: the pointers lead to `texts`, which never change, and `Registered` lets one thread at a time use the table.
unsafe impl Send for Archiver {}
// SAFETY: as above.
unsafe impl Sync for Archiver {}

impl Archiver {
    fn new(texts: [&CStr; 4], supports_links: bool, reader: Reader) -> Arc<Self> {
        let texts = texts.map(CString::from);
        let [extension, description, author, url] = texts.each_ref().map(|text| text.as_ptr());
        let info = ArchiveInfo { extension, description, author, url, supports_links: supports_links.into() };
        Arc::new(Self { info, texts, reader })
    }

    /// Copies a program's table, whose four descriptive strings are `texts`.
    pub fn of_program(table: ArchiverTable, texts: [&CStr; 4]) -> Arc<Self> {
        Self::new(texts, table.info.supports_links != 0, Reader::Program(table))
    }

    fn extension(&self) -> &[u8] {
        self.texts[0].to_bytes()
    }

    fn reads(&self, format: &str) -> bool {
        matches!(self.reader, Reader::BuiltIn(own) if format.starts_with(own))
    }
}

#[derive(Clone)]
pub struct Archivers {
    all: Vec<Arc<Archiver>>,
    /// The address of each one's `info`, and then 0: the array that `PHYSFS_supportedArchiveTypes` returns.
    addresses: Arc<[usize]>,
}

impl Archivers {
    fn new(all: Vec<Arc<Archiver>>) -> Self {
        let addresses = all.iter().map(|archiver| (&raw const archiver.info).expose_provenance()).chain([0]).collect();
        Self { all, addresses }
    }

    pub fn built_in() -> Self {
        let describe = |built_in: &BuiltIn| {
            let texts = [built_in.extension, built_in.description, c"ppfile", c""];
            Archiver::new(texts, built_in.format == "zip", Reader::BuiltIn(built_in.format))
        };
        Self::new(SHARED_TYPES.iter().chain([&TRE]).map(describe).collect())
    }

    pub fn infos(&self) -> *const *const ArchiveInfo {
        self.addresses.as_ptr().cast()
    }

    pub fn find(&self, extension: &[u8]) -> Result<&Arc<Archiver>> {
        self.all.iter().find(|archiver| same_but_for_case(archiver.extension(), extension)).ok_or(Code::NOT_FOUND)
    }

    pub fn without(&self, unwanted: &Arc<Archiver>) -> Self {
        Self::new(self.all.iter().filter(|archiver| !Arc::ptr_eq(archiver, unwanted)).cloned().collect())
    }

    pub fn with(&self, archiver: Arc<Archiver>) -> Result<Self> {
        let mut all = match self.find(archiver.extension()) {
            Ok(known) if known.reads(TRE.format) => self.without(known).all,
            Ok(_) => return Err(Code::DUPLICATE),
            Err(_) => self.all.clone(),
        };
        all.push(archiver);
        Ok(Self::new(all))
    }

    /// Opens the directory or the archive at a real path.
    pub fn open_path(&self, name: &CStr, writes: bool) -> Result<Content> {
        let path = name.to_bytes();
        if path.is_empty() {
            return Err(Code::NOT_FOUND);
        }
        if os::status(path)?.kind == Kind::Directory {
            return Ok(Content { layer: Box::new(Directory::new(path)), archiver: None });
        }
        if !writes {
            return self.open_source(name, Arc::new(FileSource::new(os::open_positional(path)?, path)?));
        }
        let open = || {
            let file = std::fs::File::options().read(true).write(true).open(os::path_of(path))?;
            Ok(Box::new(RealFile::new(file)) as Box<dyn Stream>)
        };
        for has_its_extension in [true, false] {
            if let Some(content) = self.offer_to_program(name, has_its_extension, true, &open)? {
                return Ok(content);
            }
        }
        Err(Code::UNSUPPORTED)
    }

    /// Opens an archive. The program's archiver for its extension is asked first, then ppfile, then the others.
    pub fn open_source(&self, name: &CStr, source: Arc<dyn Source>) -> Result<Content> {
        let open = || Ok(Box::new(Member::whole(source.clone())?) as Box<dyn Stream>);
        if let Some(content) = self.offer_to_program(name, true, false, &open)? {
            return Ok(content);
        }
        let failure = match self.open_built_in(source.clone()) {
            Ok(content) => return Ok(content),
            Err(code) => code,
        };
        self.offer_to_program(name, false, false, &open)?.ok_or(failure)
    }

    fn open_built_in(&self, source: Arc<dyn Source>) -> Result<Content> {
        let layer = Packed::new(source)?;
        let archiver = self.all.iter().find(|archiver| archiver.reads(layer.format())).ok_or(Code::UNSUPPORTED)?;
        Ok(Content { layer: Box::new(layer), archiver: Some(archiver.clone()) })
    }

    /// Tries the program's archivers: those whose extension `name` has, or else the others.
    fn offer_to_program(
        &self,
        name: &CStr,
        has_its_extension: bool,
        writes: bool,
        open: &dyn Fn() -> Result<Box<dyn Stream>>,
    ) -> Result<Option<Content>> {
        for archiver in &self.all {
            if let Reader::Program(table) = &archiver.reader
                && has_extension(name.to_bytes(), archiver.extension()) == has_its_extension
                && let Some(layer) = Registered::new(table, open()?, name, writes)?
            {
                return Ok(Some(Content { layer: Box::new(layer), archiver: Some(archiver.clone()) }));
            }
        }
        Ok(None)
    }
}
