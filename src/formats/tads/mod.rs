//! TADS 2 and TADS 3 games and resource files, which `docs/format-tads.md` describes.

mod edit;
mod executable;
mod tads2;
mod tads3;

pub use edit::{Edit, Piece};

use super::Recognised;
use super::catalog::Catalog;
use super::stored::{Item, Stored};
use crate::formats::ReadOptions;
use crate::source::{Slice, Source, try_push, try_with_capacity};
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// The two families of TADS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// `.gam` and `.rs0` to `.rs9`.
    Tads2,
    /// `.t3` and `.3r0` to `.3r9`.
    Tads3,
}

/// Where a resource's bytes are.
#[derive(Clone, Debug)]
pub enum Payload {
    /// In the bundle.
    Stored(Range<u64>),
    /// In a local file, whose path a debug build recorded. The path is not to be trusted.
    Link(Vec<u8>),
}

/// One entry of a resource table.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its name, byte for byte.
    pub name: Vec<u8>,
    /// Its bytes.
    pub payload: Payload,
}

/// A TADS 2 section or TADS 3 block.
#[derive(Clone, Debug)]
struct Section {
    tag: Vec<u8>,
    whole: Range<u64>,
    /// Where its content starts, after its tag and size.
    body: u64,
}

/// A game or resource file, with its tables read.
pub struct Bundle {
    /// The game's bytes; a slice of the executable, for a game that is bound into one.
    pub source: Arc<dyn Source>,
    /// Its family.
    pub generation: Generation,
    /// Whether it holds a program as well as resources.
    pub is_game: bool,
    /// Where it starts in the file: not 0 if it is bound into an executable.
    pub base: u64,
    /// When it was made, as its header puts it.
    pub timestamp: String,
    /// In the order in which an interpreter loads them, so the last of a name wins.
    pub resources: Vec<Resource>,
    /// TADS 2's native functions, which are no resources, with the places of their code.
    pub functions: Vec<(Vec<u8>, Range<u64>)>,
    /// Every section but the last, which only marks the end.
    sections: Vec<Section>,
    /// Where that last section starts.
    end: u64,
}

impl Bundle {
    /// Reads the tables of a bundle, or of a game bound into an executable. `None` if `source` is neither.
    pub fn open(source: &Arc<dyn Source>) -> Result<Option<Self>> {
        if let Some(bundle) = Self::open_bare(source)? {
            return Ok(Some(bundle));
        }
        let Some(place) = executable::bound_game(&**source)? else { return Ok(None) };
        let game: Arc<dyn Source> = Arc::new(Slice::new(source.clone(), place.start, place.end - place.start)?);
        Ok(Self::open_bare(&game)?.map(|bundle| Self { base: place.start, ..bundle }))
    }

    fn open_bare(source: &Arc<dyn Source>) -> Result<Option<Self>> {
        let head = source.read_vec(0, source.size().min(16))?;
        let generation = if tads2::has_signature(&head) {
            Generation::Tads2
        } else if tads3::has_signature(&head) {
            Generation::Tads3
        } else {
            return Ok(None);
        };
        let mut bundle = Self {
            source: source.clone(),
            generation,
            is_game: false,
            base: 0,
            timestamp: String::new(),
            resources: Vec::new(),
            functions: Vec::new(),
            sections: Vec::new(),
            end: 0,
        };
        match generation {
            Generation::Tads2 => tads2::read(&mut bundle)?,
            Generation::Tads3 => tads3::read(&mut bundle)?,
        }
        source.confirm_unchanged()?;
        Ok(Some(bundle))
    }

    /// Notes a section, unless there are more than any real file has.
    fn add_section(&mut self, section: Section) -> Result<()> {
        try_push(&mut self.sections, section)?;
        self.check(self.sections.len() <= 1 << 20, "it has more than 1,048,576 sections")
    }

    /// Fails with `cause` unless a rule of the format `holds`.
    fn check(&self, holds: bool, cause: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::damaged(self.source.name(), cause)) }
    }
}

pub(super) fn recognise(source: &Arc<dyn Source>, _options: &ReadOptions) -> Recognised {
    let Some(bundle) = Bundle::open(source)? else { return Ok(None) };
    let ignores_case = true;
    let mut catalog = Catalog::new(source.name(), bundle.resources.len(), ignores_case).reporting_duplicates();
    let mut items = try_with_capacity(bundle.resources.len())?;
    for resource in &bundle.resources {
        match &resource.payload {
            Payload::Stored(place) => {
                catalog.add(&resource.name, false, items.len());
                items.push(Item::file(place.start, place.end - place.start));
            }
            Payload::Link(_) => catalog.skip(&resource.name, "a debug build's link to a local file"),
        }
    }
    catalog.check_complete()?;
    let kind = if bundle.is_game { "game" } else { "resource file" };
    Ok(Some(Arc::new(Stored {
        format: if bundle.generation == Generation::Tads2 { "tads2" } else { "tads3" },
        source: source.clone(),
        content: bundle.source,
        catalog,
        items,
        properties: vec![("kind".into(), kind.into()), ("compiled".into(), bundle.timestamp)],
    })))
}
