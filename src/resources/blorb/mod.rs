//! A Blorb's resources, its metadata and its frontispiece.

mod ifiction;

use super::{Found, Layer, Location, MediaType, c_string};
use crate::formats::blorb::{Blorb, Chunk};
use crate::source::{out_of_memory, try_with_capacity};
use crate::{Error, Result, vfs};
use hashbrown::HashMap;
use once_cell::race::OnceBox;
use std::ffi::{CStr, CString};

const MOST_METADATA_BYTES: u64 = 1 << 20;

/// The keys of a TADS `GameInfo.txt` that iFiction spells otherwise, so that one program can ask either kind of game.
const SYNONYMS: [(&str, &str); 3] = [("name", "title"), ("byline", "author"), ("desc", "description")];

/// The index of a Blorb as it was when it was opened.
pub struct BlorbSet {
    path: CString,
    blorb: Blorb,
    /// The distinct names, in the order of the index.
    names: Vec<CString>,
    /// The place of each resource in the index, by its name in lower case.
    places: HashMap<Vec<u8>, usize>,
    /// The metadata, by keys in lower case.
    fields: OnceBox<HashMap<String, CString>>,
}

impl BlorbSet {
    pub(super) fn new(path: &[u8], blorb: Blorb) -> Result<Self> {
        let mut names = try_with_capacity(blorb.resources.len())?;
        let mut places = HashMap::new();
        places.try_reserve(blorb.resources.len()).map_err(out_of_memory)?;
        for (place, resource) in blorb.resources.iter().enumerate() {
            // Of two with one name the later wins, as it does when the Blorb is read as an archive.
            let is_new = places.insert(resource.name.to_ascii_lowercase(), place).is_none();
            if is_new {
                names.push(c_string(&resource.name));
            }
        }
        Ok(Self { path: c_string(&vfs::absolute_file(path)), blorb, names, places, fields: OnceBox::new() })
    }

    /// Finds a resource by a name such as `Pict/1`, in any case. It costs no system call.
    pub fn lookup(&self, name: &[u8]) -> Result<Found<'_>> {
        let Some(&place) = self.places.get(&name.to_ascii_lowercase()) else {
            return Err(Error::os(libc::ENOENT, self.path.to_bytes()).in_member(name));
        };
        Ok(self.locate(&self.blorb.resources[place].chunk))
    }

    fn locate(&self, chunk: &Chunk) -> Found<'_> {
        Found {
            container: self.path.as_c_str().into(),
            offset: chunk.content.start,
            size: chunk.content.end - chunk.content.start,
            is_direct: self.blorb.source.is_real_file(),
            layer: Layer::Game,
            media_type: MediaType::of_chunk(&chunk.kind),
            location: Location::Run(&self.blorb.source, chunk.content.start),
        }
    }

    /// How many resources can be reached.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// One of their names.
    pub fn name_at(&self, index: usize) -> Option<&CStr> {
        self.names.get(index).map(CString::as_c_str)
    }

    /// A field of the metadata, by its iFiction or its TADS key in any case.
    pub fn game_info(&self, key: &[u8]) -> Result<&CStr> {
        let fields = self.fields.get_or_try_init(|| self.read_fields().map(Box::new))?;
        let lower = String::from_utf8_lossy(key).to_ascii_lowercase();
        let synonym = SYNONYMS.iter().find(|(tads_key, _)| *tads_key == lower);
        match fields.get(synonym.map_or(lower.as_str(), |(_, ifiction_key)| ifiction_key)) {
            Some(value) => Ok(value),
            None => Err(Error::new(libc::ENOENT, self.path.to_bytes(), "no such field").in_member(key)),
        }
    }

    /// The iFiction record, and what the older single chunks add to it.
    fn read_fields(&self) -> Result<HashMap<String, CString>> {
        let mut fields = HashMap::new();
        for chunk in self.blorb.chunks(&[b"IFmd", b"AUTH", b"(c) ", b"ANNO", b"RelN"])? {
            let bytes = self.locate(&chunk).read(MOST_METADATA_BYTES)?;
            let text = || yore::code_pages::CP1252.decode(&bytes).trim().to_owned();
            let (key, value) = match (&chunk.kind, bytes.as_slice()) {
                (b"IFmd", _) => {
                    fields.extend(ifiction::parse(&bytes).map_err(|cause| self.malformed(&cause))?);
                    continue;
                }
                (b"AUTH", _) => ("author", text()),
                (b"(c) ", _) => ("copyright", text()),
                (b"ANNO", _) => ("annotation", text()),
                (b"RelN", &[high, low]) => ("release", u16::from_be_bytes([high, low]).to_string()),
                _ => continue,
            };
            fields.entry(key.to_owned()).or_insert(value);
        }
        Ok(fields.into_iter().map(|(key, value)| (key, c_string(value.as_bytes()))).collect())
    }

    fn malformed(&self, cause: &str) -> Error {
        Error::invalid(self.path.to_bytes(), format!("its metadata is not well-formed XML: {cause}"))
    }

    /// The name of the picture that the frontispiece chunk gives the number of.
    pub fn cover_art(&self) -> Result<&CStr> {
        let no_cover = || Error::new(libc::ENOENT, self.path.to_bytes(), "it has no cover art");
        let chunks = self.blorb.chunks(&[b"Fspc"])?;
        let bytes = self.locate(chunks.first().ok_or_else(no_cover)?).read(MOST_METADATA_BYTES)?;
        let number = u32::from_be_bytes(*bytes.first_chunk().ok_or_else(no_cover)?);
        let wanted = format!("Pict/{number}");
        let name = self.names.iter().find(|name| name.to_bytes() == wanted.as_bytes());
        name.map(CString::as_c_str).ok_or_else(no_cover)
    }
}
