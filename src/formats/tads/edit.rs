//! Adding, replacing and deleting resources. The file is written anew, so nothing dead stays in it.

use super::{Bundle, Generation, Payload, tads2, tads3};
use crate::source::{FileSource, Replacement, Source};
use crate::{Error, Result};
use hashbrown::HashMap;
use std::ops::Range;

/// A run of the new file's bytes.
#[derive(Clone, Debug)]
pub enum Piece {
    /// These bytes.
    Bytes(Vec<u8>),
    /// Part of the old file.
    Old(Range<u64>),
    /// The real file at this path, which has this length.
    File(Vec<u8>, u64),
}

impl Piece {
    /// Its length.
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Old(range) => range.end - range.start,
            Self::File(_, size) => *size,
        }
    }
}

enum Content {
    Resource(Piece),
    Link(Vec<u8>),
    Function(Piece),
}

/// A bundle as it will be.
pub struct Edit {
    pub(super) file: Vec<u8>,
    pub(super) old: Option<Bundle>,
    generation: Generation,
    header: Vec<u8>,
    /// Names and contents in table order, with gaps where something was deleted.
    items: Vec<Option<(Vec<u8>, Content)>>,
    /// Each item's place, by whether it is a function and by its name in lower case.
    places: HashMap<(bool, Vec<u8>), usize>,
}

impl Edit {
    /// An empty resource file. `timestamp` reads like `Sat Jan  2 14:51:06 2027`.
    pub fn create(file: &[u8], generation: Generation, timestamp: &[u8; 24]) -> Self {
        let header =
            if generation == Generation::Tads2 { tads2::new_header(timestamp) } else { tads3::new_header(timestamp) };
        Self { file: file.into(), old: None, generation, header, items: Vec::new(), places: HashMap::new() }
    }

    /// What an interpreter can reach in `bundle`.
    pub fn of(bundle: Bundle) -> Result<Self> {
        let file = bundle.source.name().to_vec();
        if bundle.base != 0 {
            return Err(Error::invalid(
                file,
                "the game is bound into an executable: change the game file and bind it again",
            ));
        }
        let mut edit = Self { header: Vec::new(), ..Self::create(&file, bundle.generation, &[0; 24]) };
        for (name, code) in &bundle.functions {
            edit.put(name, Content::Function(Piece::Old(code.clone())));
        }
        for resource in &bundle.resources {
            edit.put(
                &resource.name,
                match &resource.payload {
                    Payload::Stored(place) => Content::Resource(Piece::Old(place.clone())),
                    Payload::Link(target) => Content::Link(target.clone()),
                },
            );
        }
        Ok(Self { old: Some(bundle), ..edit })
    }

    /// Its family.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    fn put(&mut self, name: &[u8], content: Content) {
        let key = (matches!(content, Content::Function(_)), name.to_ascii_lowercase());
        let place = *self.places.entry(key).or_insert(self.items.len());
        self.items.resize_with(self.items.len().max(place + 1), || None);
        self.items[place] = Some((name.into(), content));
    }

    /// Whether it has a resource, or a TADS 2 native function, of that name in any case.
    pub fn contains(&self, name: &[u8], is_function: bool) -> bool {
        self.places.contains_key(&(is_function, name.to_ascii_lowercase()))
    }

    /// Adds or replaces.
    pub fn insert(&mut self, name: &[u8], is_function: bool, content: Piece) -> Result<()> {
        let refuse = |errno, cause| Err(Error::new(errno, &self.file, cause).in_member(name));
        if name.is_empty() || name.len() > 255 {
            return refuse(libc::ENAMETOOLONG, "a resource's name has 1 to 255 bytes");
        }
        if is_function && (self.generation == Generation::Tads3 || content.size() > u16::MAX.into()) {
            return refuse(libc::EINVAL, "only TADS 2 has native functions, and each has less than 64 KiB");
        }
        self.put(name, if is_function { Content::Function(content) } else { Content::Resource(content) });
        Ok(())
    }

    /// Deletes, and says whether there was something to delete.
    pub fn remove(&mut self, name: &[u8], is_function: bool) -> bool {
        self.places
            .remove(&(is_function, name.to_ascii_lowercase()))
            .and_then(|place| self.items[place].take())
            .is_some()
    }

    fn pick<'a, T>(&'a self, choose: fn(&'a Content) -> Option<T>) -> impl Iterator<Item = (&'a [u8], T)> {
        self.items.iter().flatten().filter_map(move |(name, content)| Some((&name[..], choose(content)?)))
    }

    pub(super) fn stored(&self) -> impl Iterator<Item = (&[u8], &Piece)> {
        self.pick(|content| if let Content::Resource(piece) = content { Some(piece) } else { None })
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = (&[u8], &Piece)> {
        self.pick(|content| if let Content::Function(piece) = content { Some(piece) } else { None })
    }

    pub(super) fn links(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.pick(|content| if let Content::Link(target) = content { Some(&target[..]) } else { None })
    }

    /// Writes the new file and puts it in the old one's place.
    pub fn write(&self) -> Result<()> {
        let mut pieces = vec![Piece::Bytes(self.header.clone())];
        match self.generation {
            Generation::Tads2 => tads2::lay_out(self, &mut pieces)?,
            Generation::Tads3 => tads3::lay_out(self, &mut pieces),
        }
        if pieces.iter().map(Piece::size).fold(0, u64::saturating_add) > u32::MAX.into() {
            return Err(Error::new(libc::EFBIG, &self.file, "it would pass the format's limit of 4 GiB"));
        }
        let out = Replacement::new(&self.file)?;
        out.append(|out| pieces.iter().try_for_each(|piece| self.write_piece(piece, out)))?;
        self.old.iter().try_for_each(|old| old.source.confirm_unchanged())?;
        out.commit()
    }

    fn write_piece(&self, piece: &Piece, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        match piece {
            Piece::Bytes(bytes) => out.write_all(bytes),
            Piece::Old(range) => self.old.iter().try_for_each(|old| old.source.copy_to(range.clone(), out)),
            Piece::File(path, size) => {
                let file: &dyn Source = &FileSource::open(path)?;
                if file.size() != *size {
                    return Err(Error::damaged(path, "its size changed while it was being added").into());
                }
                file.copy_to(0..*size, out)
            }
        }
    }
}
