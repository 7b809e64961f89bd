//! Adding, replacing and deleting resources. The file is written anew, so nothing dead stays in it.

use super::{Bundle, Generation, Payload, tads2, tads3};
use crate::error::Context;
use crate::source::{FileSource, Replacement, Source};
use crate::{Error, Result, os};
use hashbrown::HashMap;
use std::io::{self, Write};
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
    /// The real file at `path`, as long as it is now.
    pub fn file(path: &[u8]) -> Result<Self> {
        Ok(Self::File(path.to_vec(), os::status(path).about(path)?.size))
    }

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

/// What tells items apart: whether one is a function, and its name in lower case.
type Key = (bool, Vec<u8>);

fn key_of(name: &[u8], is_function: bool) -> Key {
    (is_function, name.to_ascii_lowercase())
}

/// A bundle as it will be.
pub struct Edit {
    file: Vec<u8>,
    generation: Generation,
    /// The bundle as it is, or `None` for a new resource file.
    pub(super) old: Option<Bundle>,
    /// The date in the header of a new resource file.
    pub(super) timestamp: [u8; 24],
    /// Names and contents in table order, with gaps where something was deleted.
    items: Vec<Option<(Vec<u8>, Content)>>,
    /// Each item's index in `items`.
    indices: HashMap<Key, usize>,
}

impl Edit {
    /// An empty resource file. `timestamp` reads like `Sat Jan  2 14:51:06 2027`.
    pub fn create(file: &[u8], generation: Generation, timestamp: &[u8; 24]) -> Self {
        Self {
            file: file.into(),
            generation,
            old: None,
            timestamp: *timestamp,
            items: Vec::new(),
            indices: HashMap::new(),
        }
    }

    /// What an interpreter can reach in `bundle`.
    pub fn of(bundle: Bundle) -> Result<Self> {
        let file = bundle.source.name();
        if bundle.base != 0 {
            let cause = "the game is bound into an executable: change the game file and bind it again";
            return Err(Error::invalid(file, cause));
        }
        let mut edit = Self::create(file, bundle.generation, &[0; 24]);
        for (name, code) in &bundle.functions {
            edit.put(name, Content::Function(Piece::Old(code.clone())));
        }
        for resource in &bundle.resources {
            let content = match &resource.payload {
                Payload::Stored(place) => Content::Resource(Piece::Old(place.clone())),
                Payload::Link(target) => Content::Link(target.clone()),
            };
            edit.put(&resource.name, content);
        }
        edit.old = Some(bundle);
        Ok(edit)
    }

    /// An item that replaces another takes its place in the table.
    fn put(&mut self, name: &[u8], content: Content) {
        let key = key_of(name, matches!(content, Content::Function(_)));
        let item = Some((name.to_vec(), content));
        if let Some(&index) = self.indices.get(&key) {
            self.items[index] = item;
        } else {
            self.indices.insert(key, self.items.len());
            self.items.push(item);
        }
    }

    /// Whether it has a resource, or a TADS 2 native function, of that name in any case.
    pub fn contains(&self, name: &[u8], is_function: bool) -> bool {
        self.indices.contains_key(&key_of(name, is_function))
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
        let Some(index) = self.indices.remove(&key_of(name, is_function)) else { return false };
        self.items[index] = None;
        true
    }

    pub(super) fn stored(&self) -> impl Iterator<Item = (&[u8], &Piece)> {
        self.items.iter().filter_map(|item| match item {
            Some((name, Content::Resource(piece))) => Some((name.as_slice(), piece)),
            _ => None,
        })
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = (&[u8], &Piece)> {
        self.items.iter().filter_map(|item| match item {
            Some((name, Content::Function(piece))) => Some((name.as_slice(), piece)),
            _ => None,
        })
    }

    pub(super) fn links(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.items.iter().filter_map(|item| match item {
            Some((name, Content::Link(target))) => Some((name.as_slice(), target.as_slice())),
            _ => None,
        })
    }

    /// The old file's end mark with whatever follows it, or else `new_end`.
    pub(super) fn ending(&self, new_end: &[u8]) -> Piece {
        match &self.old {
            Some(old) => Piece::Old(old.end..old.source.size()),
            None => Piece::Bytes(new_end.into()),
        }
    }

    /// Writes the new file and commits `out`. Start `out` before opening the bundle, so that edits take turns.
    pub fn write(&self, out: Replacement) -> Result<()> {
        let pieces = match self.generation {
            Generation::Tads2 => tads2::lay_out(self)?,
            Generation::Tads3 => tads3::lay_out(self),
        };
        let size = pieces.iter().map(Piece::size).fold(0, u64::saturating_add);
        if size > u32::MAX.into() {
            return Err(Error::new(libc::EFBIG, &self.file, "it would pass the format's limit of 4 GiB"));
        }
        out.append(|file| pieces.iter().try_for_each(|piece| self.write_piece(piece, file)))?;
        if let Some(old) = &self.old {
            old.source.confirm_unchanged()?;
        }
        out.commit()
    }

    fn write_piece(&self, piece: &Piece, out: &mut dyn Write) -> io::Result<()> {
        match piece {
            Piece::Bytes(bytes) => out.write_all(bytes),
            Piece::Old(range) => match &self.old {
                Some(old) => old.source.copy_to(range.clone(), out),
                None => Err(Error::invalid(&self.file, "a new file has no old bytes to copy").into()),
            },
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
