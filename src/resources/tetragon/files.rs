//! The files of a tree: where each is, and its document once it has been parsed.
//!
//! No lock is held while a file is read. Threads that need one at the same moment each read it, and one result is kept.

use super::xml::{Document, Fault};
use crate::formats::{self, Archive, Reader};
use crate::name::{self, Case};
use crate::os::Kind;
use crate::resources::location::confined;
use crate::resources::{Found, Layer, Location, MediaType, c_string, text};
use crate::source::{Source, out_of_memory, try_push, try_reserve};
use crate::{Error, Result, vfs};
use hashbrown::HashMap;
use once_cell::race::OnceBox;
use std::sync::Arc;

const INDEX: &[u8] = b"resources.xml";

/// A file's document, or what keeps it from being one.
pub type Parsed = std::result::Result<Box<Document>, Fault>;

/// An archive that holds files of the tree.
struct Package {
    id: String,
    /// An error if the index gives a path that leads outside the tree.
    path: Result<Vec<u8>>,
    archive: OnceBox<Arc<dyn Archive>>,
}

struct File {
    /// As the index gives it.
    path: Vec<u8>,
    /// The ID of the package that the index says it is in.
    package: Option<String>,
    /// Whether it holds strings.
    is_text: bool,
    parsed: OnceBox<Parsed>,
}

pub struct Files {
    /// The directory of the index.
    root: Vec<u8>,
    /// A directory whose files win over all others.
    overrides: Option<Vec<u8>>,
    packages: Vec<Package>,
    files: Vec<File>,
    /// The number of each file, by its path and whether it holds strings.
    numbers: HashMap<(Vec<u8>, bool), u32>,
}

impl Files {
    /// Finds and parses the index. `source` is the result of opening `path`. `None` if that is no index in any form.
    pub fn open(
        path: &[u8],
        source: Result<Arc<dyn Source>>,
        overrides: &[u8],
    ) -> Result<Option<(Self, Box<Document>)>> {
        let (path, source) = find_index(path, source)?;
        let path = vfs::absolute_file(&path);
        let mut files = Self {
            root: name::split_leaf(&path).0.to_vec(),
            overrides: (!overrides.is_empty()).then(|| vfs::absolute_file(overrides)),
            packages: Vec::new(),
            files: Vec::new(),
            numbers: HashMap::new(),
        };
        let parsed = if is_xml(&*source)? {
            check_index_size(&path, source.size())?;
            Document::parse(&path, &source.read_vec(0, source.size())?, false)?
        } else {
            let Some(archive) = formats::recognise(&source, &vfs::options())? else { return Ok(None) };
            let entry = archive.entry(INDEX)?;
            check_index_size(&path, entry.size)?;
            let bytes = Reader::new(archive.clone().open(&entry)?).into_vec()?;
            let archive = OnceBox::with_value(Box::new(archive));
            files.packages.push(Package { id: String::new(), path: Ok(path.clone()), archive });
            Document::parse(&name::join(&path, INDEX), &bytes, false)?
        };
        let document = parsed.map_err(|fault| fault.to_error())?;
        Ok(Some((files, document)))
    }

    pub fn add_package(&mut self, id: &str, path: &str) -> Result<()> {
        let relative = confined(&name::forward_slashes(path.as_bytes()));
        let path = relative.map(|relative| name::join(&self.root, &relative).into_owned());
        try_push(&mut self.packages, Package { id: id.into(), path, archive: OnceBox::new() })
    }

    /// The number of the file at `path`, which holds strings if `is_text`.
    pub fn add(&mut self, path: &str, package: Option<&str>, is_text: bool) -> Result<u32> {
        try_reserve(&mut self.files, 1)?;
        self.numbers.try_reserve(1).map_err(out_of_memory)?;
        let path = name::forward_slashes(path.as_bytes()).into_owned();
        let number = self.numbers.entry((path.clone(), is_text)).or_insert_with(|| {
            self.files.push(File { path, package: package.map(String::from), is_text, parsed: OnceBox::new() });
            self.files.len() as u32 - 1
        });
        Ok(*number)
    }

    pub fn path(&self, number: u32) -> &[u8] {
        &self.files[number as usize].path
    }

    /// A loose file wins; then the file's own package; then any other.
    pub fn locate(&self, number: u32) -> Result<Found<'_>> {
        let file = &self.files[number as usize];
        let path = confined(&file.path)?;
        let is_own = |package: &&Package| file.package.as_ref() == Some(&package.id);
        let own_packages = self.packages.iter().filter(is_own);
        let other_packages = self.packages.iter().filter(|package| !is_own(package));

        let loose = self.overrides.iter().chain([&self.root]).map(|dir| Found::loose(dir, &path, Layer::Loose));
        let packed = own_packages.chain(other_packages).map(|package| package.member(&path));
        for attempt in loose.chain(packed) {
            if !attempt.as_ref().is_err_and(Error::is_absent) {
                return attempt;
            }
        }
        Err(Error::os(libc::ENOENT, name::join(&self.root, &path)))
    }

    /// Reads and parses a file, unless that has been done. A file that could not be read is tried again next time.
    pub fn parsed(&self, number: u32) -> Result<&Parsed> {
        let file = &self.files[number as usize];
        file.parsed.get_or_try_init(|| {
            let bytes = self.locate(number)?.read(Document::LARGEST)?;
            Ok(Box::new(Document::parse(&name::join(&self.root, &file.path), &bytes, file.is_text)?))
        })
    }
}

/// The file that `path` means: itself, the index in the folder of that name, or the `.rif` beside an absent index.
fn find_index(path: &[u8], source: Result<Arc<dyn Source>>) -> Result<(Vec<u8>, Arc<dyn Source>)> {
    let error = match source {
        Ok(source) => return Ok((path.into(), source)),
        Err(error) => error,
    };
    let (dir, file_name) = name::split_leaf(path);
    if error.errno() == libc::EISDIR && file_name != INDEX {
        let inside = name::join(path, INDEX);
        return find_index(&inside, vfs::source(&inside));
    }
    if error.is_absent()
        && let Some((stem, b"xml")) = name::stem_and_suffix(file_name)
    {
        let packed = [dir, stem, b".rif"].concat();
        match find_index(&packed, vfs::source(&packed)) {
            // The message is to name the file that was asked for.
            Err(other) if other.is_absent() => {}
            outcome => return outcome,
        }
    }
    Err(error)
}

fn is_xml(source: &dyn Source) -> Result<bool> {
    let head = source.read_vec(0, source.size().min(4096))?;
    let text = text::decode(&head, false).unwrap_or_else(Into::into);
    Ok(text.trim_start().starts_with('<'))
}

fn check_index_size(path: &[u8], size: u64) -> Result<()> {
    if size > Document::LARGEST {
        return Err(Error::new(libc::EFBIG, path, "an index is limited to 1 GiB"));
    }
    Ok(())
}

impl Package {
    fn member(&self, member: &[u8]) -> Result<Found<'_>> {
        let path = self.path.as_ref().map_err(Error::clone)?;
        let archive = self.archive.get_or_try_init(|| vfs::archive(path).map(Box::new))?;
        let case = if vfs::dos_paths() { Case::Folded } else { Case::Exact };
        let Some(entry) = archive.find(member, case)?.filter(|entry| entry.kind == Kind::File) else {
            return Err(Error::os(libc::ENOENT, member));
        };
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
