//! Blorb, the container of Z-code and Glulx games.
//!
//! It is an IFF `FORM` of the type `IFRS`. A chunk is a tag, a big-endian length and a body, padded to an even length.
//! The first chunk is an index, which gives each resource's usage, its number and the offset of its chunk.

use super::stored::{Builder, Item, Naming, check_entry_count, has_signature};
use super::{ReadOptions, Recognised};
use crate::source::{Source, try_push, try_with_capacity};
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

const FIRST_CHUNK: u64 = 12;
const CHUNK_HEADER: u64 = 8;

/// A chunk of the file.
pub struct Chunk {
    /// Its tag, such as `PNG `. For a nested `FORM` it is the form's type, such as `AIFF`.
    pub kind: [u8; 4],
    /// Where its content is. A nested `FORM` keeps its header, which makes it a file of its own.
    pub content: Range<u64>,
}

/// A picture, a sound, a data file or the game itself.
pub struct Resource {
    /// Its usage and its number, such as `Pict/1`.
    pub name: Vec<u8>,
    /// Its bytes.
    pub chunk: Chunk,
}

/// A Blorb file, with its index read.
pub struct Blorb {
    /// The file.
    pub source: Arc<dyn Source>,
    /// In the order of the index.
    pub resources: Vec<Resource>,
    /// Where the chunks end.
    end: u64,
}

impl Blorb {
    /// Reads the index. `None` if `source` is no Blorb.
    pub fn open(source: &Arc<dyn Source>) -> Result<Option<Self>> {
        if !has_signature(&**source, 0, b"FORM")? || !has_signature(&**source, 8, b"IFRS")? {
            return Ok(None);
        }
        let end = CHUNK_HEADER + u64::from(u32::from_be_bytes(source.read_array(4)?));
        // Some writers count the last chunk's padding and do not write it.
        source.check_range(0, end - 1)?;

        let index = read_chunk(&**source, FIRST_CHUNK)?;
        let index_len = index.content.end - index.content.start;
        if index.kind != *b"RIdx" || index_len < 4 {
            return Err(Error::damaged(source.name(), "its first chunk is not a resource index"));
        }
        let count = u64::from(u32::from_be_bytes(source.read_array(index.content.start)?));
        if 4 + 12 * count > index_len {
            return Err(Error::damaged(source.name(), format!("its resource index is too short for {count} entries")));
        }
        check_entry_count(&**source, count)?;

        let table = source.read_vec(index.content.start + 4, 12 * count)?;
        let (words, _) = table.as_chunks::<4>();
        let mut resources = try_with_capacity(count as usize)?;
        for &[usage, number, offset] in words.as_chunks::<3>().0 {
            let name = [usage.trim_ascii_end(), b"/", u32::from_be_bytes(number).to_string().as_bytes()].concat();
            let chunk = read_chunk(&**source, u32::from_be_bytes(offset).into());
            resources.push(Resource { chunk: chunk.map_err(|error| error.in_member(&name))?, name });
        }
        source.confirm_unchanged()?;
        Ok(Some(Self { source: source.clone(), resources, end: end.min(source.size()) }))
    }

    /// The chunks that have one of these tags, in the file's order.
    pub fn chunks(&self, tags: &[&[u8; 4]]) -> Result<Vec<Chunk>> {
        let mut found = Vec::new();
        let mut offset = FIRST_CHUNK;
        let mut count = 0;
        while offset + CHUNK_HEADER <= self.end {
            count += 1;
            check_entry_count(&*self.source, count)?;
            let chunk = read_chunk(&*self.source, offset)?;
            offset = chunk.content.end + (chunk.content.end - chunk.content.start) % 2;
            if tags.contains(&&chunk.kind) {
                try_push(&mut found, chunk)?;
            }
        }
        Ok(found)
    }
}

fn read_chunk(source: &dyn Source, offset: u64) -> Result<Chunk> {
    let header: [u8; 8] = source.read_array(offset)?;
    let (words, _) = header.as_chunks::<4>();
    let tag = words[0];
    let len = u64::from(u32::from_be_bytes(words[1]));
    if !tag.iter().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(Error::damaged(source.name(), format!("there is no chunk at offset {offset}")));
    }
    let body = offset + CHUNK_HEADER;
    source.check_range(body, len)?;
    if tag == *b"FORM" && len >= 4 {
        return Ok(Chunk { kind: source.read_array(body)?, content: offset..body + len });
    }
    Ok(Chunk { kind: tag, content: body..body + len })
}

pub(super) fn recognise(source: &Arc<dyn Source>, options: &ReadOptions) -> Recognised {
    let Some(blorb) = Blorb::open(source)? else { return Ok(None) };
    let mut builder = Builder::new("blorb", source, options, Naming::ANY_CASE, blorb.resources.len());
    for Resource { name, chunk } in &blorb.resources {
        builder.add(name, Item::file(chunk.content.start, chunk.content.end - chunk.content.start))?;
    }
    builder.finish()
}
