//! TADS 3: a header, then blocks that each give their size.

use super::edit::{Edit, Piece};
use super::{Bundle, Payload, Resource, Section};
use crate::source::{Cursor, try_push};
use crate::{Error, Result};

const SIGNATURE: &[u8] = b"T3-image\r\n\x1a";
const VERSION: u16 = 1;
const RESERVED_LEN: usize = 32;
const HEADER_LEN: u64 = 69;
const END_BLOCK: &[u8] = b"EOF \0\0\0\0\x01\0";
/// The flag of a block that an interpreter must understand. Only a game has such blocks.
const MANDATORY: u64 = 1;
const MAX_ENTRIES_IN_BLOCK: usize = 65_535;

pub fn has_signature(head: &[u8]) -> bool {
    head.starts_with(SIGNATURE)
}

/// The names of stored resources have each byte inverted.
fn inverted(name: &[u8]) -> Vec<u8> {
    name.iter().map(|byte| !byte).collect()
}

pub fn read(bundle: &mut Bundle) -> Result<()> {
    let source = bundle.source.clone();
    let mut cursor = Cursor::new(&*source, SIGNATURE.len() as u64);
    let version = cursor.number(2)?;
    if version > VERSION.into() {
        let cause = format!("TADS 3 image version {version} is not supported");
        return Err(Error::new(libc::ENOTSUP, source.name(), cause));
    }
    cursor.at += RESERVED_LEN as u64;
    bundle.timestamp = String::from_utf8_lossy(cursor.bytes(24)?).into();
    loop {
        let start = cursor.at;
        let tag = cursor.bytes(4)?.to_vec();
        let size = cursor.number(4)?;
        let flags = cursor.number(2)?;
        let body = cursor.at;
        source.check_range(body, size)?;
        let end = body + size;
        match &tag[..] {
            b"EOF " => {
                bundle.end = start;
                return Ok(());
            }
            b"MRES" | b"MREL" => read_table(bundle, &mut cursor, tag == b"MREL", end)?,
            _ => bundle.is_game |= flags & MANDATORY != 0,
        }
        bundle.add_section(Section { tag, whole: start..end, body })?;
        cursor.at = end;
    }
}

fn read_table(bundle: &mut Bundle, cursor: &mut Cursor, holds_links: bool, end: u64) -> Result<()> {
    let body = cursor.at;
    for _ in 0..cursor.number(2)? {
        let resource = if holds_links {
            let name = cursor.counted(1)?.to_vec();
            let target = cursor.counted(1)?.to_vec();
            Resource { name, payload: Payload::Link(target) }
        } else {
            let start = body + cursor.number(4)?;
            let size = cursor.number(4)?;
            bundle.check(start + size <= end, "a resource runs past its block")?;
            Resource { name: inverted(cursor.counted(1)?), payload: Payload::Stored(start..start + size) }
        };
        bundle.check(cursor.at <= end, "a resource table runs past its block")?;
        try_push(&mut bundle.resources, resource)?;
    }
    Ok(())
}

/// The pieces of the new file. The game's own blocks keep their order; links and resources follow them.
pub fn lay_out(edit: &Edit) -> Vec<Piece> {
    let mut pieces = Vec::new();
    match &edit.old {
        Some(old) => {
            pieces.push(Piece::Old(0..HEADER_LEN));
            let kept = old.sections.iter().filter(|block| !matches!(&block.tag[..], b"MRES" | b"MREL"));
            pieces.extend(kept.map(|block| Piece::Old(block.whole.clone())));
        }
        None => {
            let header = [SIGNATURE, &VERSION.to_le_bytes(), &[0; RESERVED_LEN], &edit.timestamp].concat();
            pieces.push(Piece::Bytes(header));
        }
    }

    let links: Vec<_> = edit.links().collect();
    pieces.extend(links.chunks(MAX_ENTRIES_IN_BLOCK).map(link_block));

    let resources: Vec<_> = edit.stored().collect();
    let is_game = edit.old.as_ref().is_some_and(|old| old.is_game);
    // As with t3res, a resource file has a table even when it is empty.
    if resources.is_empty() && !is_game {
        pieces.push(resource_table(&[]));
    }
    for resources in resources.chunks(MAX_ENTRIES_IN_BLOCK) {
        pieces.push(resource_table(resources));
        pieces.extend(resources.iter().map(|&(_, content)| content.clone()));
    }
    pieces.push(edit.ending(END_BLOCK));
    pieces
}

/// An `MREL` block.
fn link_block(links: &[(&[u8], &[u8])]) -> Piece {
    let mut table = (links.len() as u16).to_le_bytes().to_vec();
    for &(name, target) in links {
        for text in [name, target] {
            table.push(text.len() as u8);
            table.extend(text);
        }
    }
    block_start(b"MREL", table.len() as u64, &table)
}

/// An `MRES` block, up to the first resource's bytes.
fn resource_table(resources: &[(&[u8], &Piece)]) -> Piece {
    let mut table = (resources.len() as u16).to_le_bytes().to_vec();
    // Offsets count from the start of the table, where an entry has 9 bytes besides its name.
    let entries_len: usize = resources.iter().map(|(name, _)| 9 + name.len()).sum();
    let mut offset = (table.len() + entries_len) as u64;
    for &(name, content) in resources {
        table.extend((offset as u32).to_le_bytes());
        table.extend((content.size() as u32).to_le_bytes());
        table.push(name.len() as u8);
        table.extend(inverted(name));
        offset += content.size();
    }
    block_start(b"MRES", offset, &table)
}

/// The head of a block whose body has `size` bytes, and the `table` that the body starts with.
fn block_start(tag: &[u8], size: u64, table: &[u8]) -> Piece {
    let no_flags = [0, 0];
    Piece::Bytes([tag, &(size as u32).to_le_bytes(), &no_flags, table].concat())
}
