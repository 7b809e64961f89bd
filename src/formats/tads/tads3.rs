//! TADS 3: a header, then blocks that each give their size.

use super::edit::{Edit, Piece};
use super::{Bundle, Payload, Resource, Section};
use crate::source::Cursor;
use crate::{Error, Result};

pub const SIGNATURE: &[u8] = b"T3-image\r\n\x1a";
const HEADER: u64 = 69;
const END: &[u8] = b"EOF \0\0\0\0\x01\0";
const MOST_IN_BLOCK: usize = 65_535;

fn masked(name: &[u8]) -> Vec<u8> {
    name.iter().map(|byte| !byte).collect()
}

pub fn read(bundle: &mut Bundle) -> Result<()> {
    let source = bundle.source.clone();
    let mut cursor = Cursor::new(&*source, SIGNATURE.len() as u64);
    if let version @ 2.. = cursor.number(2)? {
        return Err(Error::new(
            libc::ENOTSUP,
            source.name(),
            format!("TADS 3 image version {version} is not supported"),
        ));
    }
    bundle.timestamp = String::from_utf8_lossy(&cursor.bytes(32 + 24)?[32..]).into();
    loop {
        let (start, tag, size, flags) = (cursor.at, cursor.bytes(4)?.to_vec(), cursor.number(4)?, cursor.number(2)?);
        let (body, end) = (cursor.at, cursor.at + size);
        source.check_range(body, size)?;
        match &tag[..] {
            b"EOF " => {
                bundle.end = start;
                return Ok(());
            }
            b"MRES" | b"MREL" => read_table(bundle, &mut cursor, tag == b"MREL", end)?,
            _ => bundle.is_game |= flags & 1 != 0,
        }
        bundle.add_section(Section { tag, whole: start..end, body })?;
        cursor.at = end;
    }
}

fn read_table(bundle: &mut Bundle, cursor: &mut Cursor, of_links: bool, end: u64) -> Result<()> {
    let body = cursor.at;
    for _ in 0..cursor.number(2)? {
        let resource = if of_links {
            Resource { name: cursor.counted(1)?.to_vec(), payload: Payload::Link(cursor.counted(1)?.to_vec()) }
        } else {
            let (start, size) = (body + cursor.number(4)?, cursor.number(4)?);
            bundle.check(start + size <= end, "a resource runs past its block")?;
            Resource { name: masked(cursor.counted(1)?), payload: Payload::Stored(start..start + size) }
        };
        bundle.check(cursor.at <= end, "a resource table runs past its block")?;
        bundle.resources.push(resource);
    }
    Ok(())
}

pub fn new_header(timestamp: &[u8; 24]) -> Vec<u8> {
    [SIGNATURE, &[1, 0], &[0; 32], timestamp].concat()
}

fn block_head(tag: &[u8], count: usize, table: &[u8], payloads_len: u64) -> Piece {
    let size = (2 + table.len() as u64 + payloads_len) as u32;
    Piece::Bytes([tag, &size.to_le_bytes(), &[0, 0], &(count as u16).to_le_bytes(), table].concat())
}

/// The game's own blocks keep their order; links and resources follow them.
pub fn lay_out(edit: &Edit, pieces: &mut Vec<Piece>) {
    if let Some(old) = &edit.old {
        let kept = old.sections.iter().filter(|block| !matches!(&block.tag[..], b"MRES" | b"MREL"));
        pieces.push(Piece::Old(0..HEADER));
        pieces.extend(kept.map(|block| Piece::Old(block.whole.clone())));
    }
    for links in edit.links().collect::<Vec<_>>().chunks(MOST_IN_BLOCK) {
        let counted = |text: &[u8]| [&[text.len() as u8], text].concat();
        let table: Vec<u8> = links.iter().flat_map(|&(name, target)| [name, target]).flat_map(counted).collect();
        pieces.push(block_head(b"MREL", links.len(), &table, 0));
    }
    let stored: Vec<_> = edit.stored().collect();
    if stored.is_empty() && !edit.old.as_ref().is_some_and(|old| old.is_game) {
        pieces.push(block_head(b"MRES", 0, &[], 0));
    }
    for resources in stored.chunks(MOST_IN_BLOCK) {
        let first = 2 + resources.iter().map(|(name, _)| 9 + name.len() as u64).sum::<u64>();
        let (mut table, mut offset) = (Vec::new(), first);
        for (name, content) in resources {
            table.extend([offset as u32, content.size() as u32].map(u32::to_le_bytes).as_flattened());
            table.push(name.len() as u8);
            table.extend(masked(name));
            offset += content.size();
        }
        pieces.push(block_head(b"MRES", resources.len(), &table, offset - first));
        pieces.extend(resources.iter().map(|(_, content)| (*content).clone()));
    }
    pieces.push(edit.old.as_ref().map_or(Piece::Bytes(END.into()), |old| Piece::Old(old.end..old.source.size())));
}
