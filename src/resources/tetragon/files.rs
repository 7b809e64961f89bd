//! The files of a tree: where each is, and its document once it has been parsed.

use super::xml::{Document, Fault};
use crate::formats::{self, Archive};
use crate::name::{self, Case};
use crate::os::Kind;
use crate::resources::location::confined;
use crate::resources::{Found, Layer, Location, MediaType, c_string, text};
use crate::source::Source;
use crate::stream::Reader;
use crate::{Error, Result, vfs};
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

const INDEX: &[u8] = b"resources.xml";

/// A value that is made once, by one thread, and tried again after a failure.
struct Lazy<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Lazy<T> {
    fn new(value: Option<T>) -> Self {
        Self { value: value.map_or_else(OnceLock::new, OnceLock::from), making: Mutex::new(()) }
    }

    #[inline]
    fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let _turn = self.making.lock();
        self.value.get().map_or_else(|| make().map(|value| self.value.get_or_init(|| value)), Ok)
    }
}

struct Package {
    id: String,
    path: Result<Vec<u8>>,
    archive: Lazy<Arc<dyn Archive>>,
}

struct File {
    path: Vec<u8>,
    package: Option<String>,
    is_text: bool,
    document: Lazy<std::result::Result<Box<Document>, Fault>>,
}

pub struct Files {
    /// The directories for loose files, in the order in which they are tried.
    roots: Vec<Vec<u8>>,
    packages: Vec<Package>,
    files: Vec<File>,
    numbers: HashMap<(Vec<u8>, bool), u32>,
}

/// The error for a file that is not well-formed.
pub fn malformed(path: &[u8], (line, cause): &Fault) -> Error {
    Error::invalid(path, format!("line {line}: not well-formed XML: {cause}"))
}

fn is_xml(source: &dyn Source) -> Result<bool> {
    let head = source.read_vec(0, source.size().min(4096))?;
    Ok(text::decode(&head, false).unwrap_or_else(Into::into).trim_start().starts_with('<'))
}

impl Files {
    /// Finds and parses the index: the file itself, or one in the folder or archive at `path`, or in the `.rif` beside it.
    pub fn open(
        path: &[u8],
        source: Result<Arc<dyn Source>>,
        overrides: &[u8],
    ) -> Result<Option<(Self, Box<Document>)>> {
        let (dir, leaf) = name::split_leaf(path);
        let retry = |path: &[u8]| Self::open(path, vfs::source(path), overrides);
        let source = match (source, name::stem_and_suffix(leaf)) {
            (Ok(source), _) => source,
            (Err(error), _) if error.errno() == libc::EISDIR && leaf != INDEX => {
                return retry(&name::join(path, INDEX));
            }
            (Err(error), Some((stem, b"xml"))) if error.is_absent() => {
                return retry(&[dir, stem, b".rif"].concat())
                    .map_err(|other| if other.is_absent() { error } else { other });
            }
            (Err(error), _) => return Err(error),
        };
        let path = vfs::absolute_file(path);
        let mut roots = vec![name::split_leaf(&path).0.to_vec()];
        if !overrides.is_empty() {
            roots.insert(0, vfs::absolute_file(overrides));
        }
        let mut files = Self { roots, packages: Vec::new(), files: Vec::new(), numbers: HashMap::new() };
        let too_large = || Error::new(libc::EFBIG, &path, "an index is limited to 1 GiB");
        let (name, bytes) = if is_xml(&*source)? {
            (
                path.clone(),
                source.read_vec(
                    0,
                    Some(source.size()).filter(|&size| size <= Document::LARGEST).ok_or_else(too_large)?,
                )?,
            )
        } else {
            let Some(archive) = formats::recognise(&source, &vfs::options())? else { return Ok(None) };
            let entry =
                Some(archive.entry(INDEX)?).filter(|entry| entry.size <= Document::LARGEST).ok_or_else(too_large)?;
            let bytes = Reader::new(archive.clone().open(&entry)?).into_vec()?;
            files.packages.push(Package {
                id: String::new(),
                path: Ok(path.clone()),
                archive: Lazy::new(Some(archive)),
            });
            (name::join(&path, INDEX).into(), bytes)
        };
        let document = Document::parse(&name, &bytes, false).map_err(|fault| malformed(&name, &fault))?;
        Ok(Some((files, document)))
    }

    pub fn add_package(&mut self, id: &str, path: &str) {
        let root = &self.roots[self.roots.len() - 1];
        let path = confined(&name::forward_slashes(path.as_bytes())).map(|path| name::join(root, &path).into());
        self.packages.push(Package { id: id.into(), path, archive: Lazy::new(None) });
    }

    /// The number of the file at `path`, which holds strings if `is_text`.
    pub fn add(&mut self, path: &str, package: Option<&str>, is_text: bool) -> u32 {
        let path = name::forward_slashes(path.as_bytes()).into_owned();
        *self.numbers.entry((path.clone(), is_text)).or_insert_with(|| {
            self.files.push(File { path, package: package.map(String::from), is_text, document: Lazy::new(None) });
            self.files.len() as u32 - 1
        })
    }

    pub fn path(&self, file: u32) -> &[u8] {
        &self.files[file as usize].path
    }

    /// A loose file wins; then the file's own package; then any other.
    pub fn locate(&self, file: u32) -> Result<Found<'_>> {
        let file = &self.files[file as usize];
        let path = confined(&file.path)?;
        let is_own = |package: &&Package| Some(&package.id) == file.package.as_ref();
        let packages =
            self.packages.iter().filter(is_own).chain(self.packages.iter().filter(|package| !is_own(package)));
        let loose = self.roots.iter().map(|root| Found::loose(root, &path, Layer::Loose));
        let mut attempts = loose.chain(packages.map(|package| package.member(&path)));
        let absent = || Err(Error::os(libc::ENOENT, name::join(&self.roots[self.roots.len() - 1], &path)));
        attempts.find(|found| !found.as_ref().is_err_and(Error::is_absent)).unwrap_or_else(absent)
    }

    /// A file's document, or what is wrong with it. Only a file that could not be read is tried again.
    #[inline]
    pub fn document(&self, number: u32) -> Result<std::result::Result<&Document, (Vec<u8>, &Fault)>> {
        let file = &self.files[number as usize];
        let parsed = file.document.get(|| {
            let bytes = self.locate(number)?.read(Document::LARGEST)?;
            Ok(Document::parse(&self.shown_path(file), &bytes, file.is_text))
        })?;
        Ok(parsed.as_deref().map_err(|fault| (self.shown_path(file), fault)))
    }

    fn shown_path(&self, file: &File) -> Vec<u8> {
        name::join(&self.roots[self.roots.len() - 1], &file.path).into()
    }
}

impl Package {
    fn member(&self, member: &[u8]) -> Result<Found<'_>> {
        let path = self.path.as_ref().map_err(Error::clone)?;
        let archive = self.archive.get(|| vfs::archive(path))?;
        let entry = archive.find(member, if vfs::dos_paths() { Case::Folded } else { Case::Exact })?;
        let entry = entry.filter(|entry| entry.kind == Kind::File).ok_or_else(|| Error::os(libc::ENOENT, member))?;
        Ok(Found {
            container: c_string(path).into(),
            offset: 0,
            size: entry.size,
            is_direct: false,
            layer: Layer::Package,
            media_type: MediaType::of(member),
            location: Location::Member(archive, entry),
        })
    }
}
