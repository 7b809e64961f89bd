//! TADS 2: a header, then sections that each point to the next.

use super::edit::{Edit, Piece};
use super::{Bundle, Payload, Resource, Section};
use crate::source::{Cursor, try_push};
use crate::{Error, Result};
use std::ops::Range;

const GAME_SIGNATURE: &[u8] = b"TADS2 bin\n\r\x1a\0";
const RESOURCE_SIGNATURE: &[u8] = b"TADS2 rsc\n\r\x1a\0";
const HEADER_LEN: u64 = 48;
const TIMESTAMP: Range<usize> = 22..46;
const END_SECTION: &[u8] = b"\x04$EOF\0\0\0\0";

pub fn has_signature(head: &[u8]) -> bool {
    head.starts_with(GAME_SIGNATURE) || head.starts_with(RESOURCE_SIGNATURE)
}

pub fn read(bundle: &mut Bundle) -> Result<()> {
    let source = bundle.source.clone();
    let mut cursor = Cursor::new(&*source, 0);
    let header = cursor.bytes(HEADER_LEN as usize)?;
    bundle.is_game = header.starts_with(GAME_SIGNATURE);
    bundle.timestamp = String::from_utf8_lossy(&header[TIMESTAMP]).into();
    loop {
        let start = cursor.at;
        let tag = cursor.counted(1)?.to_vec();
        let end = cursor.number(4)?;
        if tag == b"$EOF" {
            bundle.end = start;
            return Ok(());
        }
        let body = cursor.at;
        bundle.check(end >= body, "a section ends before it starts")?;
        source.check_range(0, end)?;
        match &tag[..] {
            b"HTMLRES" => read_table(bundle, &mut cursor, end)?,
            b"XFCN" => read_function(bundle, &mut cursor, end)?,
            _ => {}
        }
        bundle.add_section(Section { tag, whole: start..end, body })?;
        cursor.at = end;
    }
}

fn read_function(bundle: &mut Bundle, cursor: &mut Cursor, end: u64) -> Result<()> {
    let size = cursor.number(2)?;
    let name = cursor.counted(1)?.to_vec();
    bundle.check(cursor.at + size <= end, "a function runs past its section")?;
    try_push(&mut bundle.functions, (name, cursor.at..cursor.at + size))?;
    Ok(())
}

fn read_table(bundle: &mut Bundle, cursor: &mut Cursor, end: u64) -> Result<()> {
    let count = cursor.number(4)?;
    let _table_len = cursor.number(4)?;
    let mut entries = Vec::new();
    for _ in 0..count {
        let offset = cursor.number(4)?;
        let size = cursor.number(4)?;
        let name = cursor.counted(2)?.to_vec();
        bundle.check(cursor.at <= end, "the resource table runs past its section")?;
        try_push(&mut entries, (offset, size, name))?;
    }
    // Offsets count from the end of the table.
    for (offset, size, name) in entries {
        let start = cursor.at + offset;
        bundle.check(start + size <= end, "a resource runs past its section")?;
        try_push(&mut bundle.resources, Resource { name, payload: Payload::Stored(start..start + size) })?;
    }
    Ok(())
}

/// The pieces of the new file. The game's own sections hold absolute offsets, so they stay where they are.
pub fn lay_out(edit: &Edit) -> Result<Vec<Piece>> {
    let mut layout = Layout::default();
    let mut had_table = false;
    match &edit.old {
        Some(old) => {
            keep_game(old, edit.functions().next().is_some(), &mut layout)?;
            had_table = old.sections.iter().any(|section| section.tag == b"HTMLRES");
        }
        None => layout.push(Piece::Bytes([RESOURCE_SIGNATURE, b"v2.2.0\0\0\0", &edit.timestamp, b"\n\0"].concat())),
    }
    for (name, code) in edit.functions() {
        let mut head = (code.size() as u16).to_le_bytes().to_vec();
        head.push(name.len() as u8);
        head.extend(name);
        layout.push_section(b"XFCN", &head, &[code]);
    }
    let resources: Vec<_> = edit.stored().collect();
    if had_table || !resources.is_empty() {
        let contents: Vec<_> = resources.iter().map(|&(_, content)| content).collect();
        layout.push_section(b"HTMLRES", &table_of(&resources), &contents);
    }
    layout.push(edit.ending(END_SECTION));
    Ok(layout.pieces)
}

/// Copies the header and the sections that come before any resource or function.
fn keep_game(old: &Bundle, has_functions: bool, layout: &mut Layout) -> Result<()> {
    let is_rewritten = |section: &Section| matches!(&section.tag[..], b"HTMLRES" | b"XFCN");
    let kept_count = old.sections.iter().position(is_rewritten).unwrap_or(old.sections.len());
    let (kept, rewritten) = old.sections.split_at(kept_count);
    if let Some(stuck) = rewritten.iter().find(|section| !is_rewritten(section)) {
        let cause =
            format!("its section {} follows the resources and cannot be moved", String::from_utf8_lossy(&stuck.tag));
        return Err(Error::invalid(old.source.name(), cause));
    }

    let game_end = kept.last().map_or(HEADER_LEN, |section| section.whole.end);
    match function_pointer(old, kept)? {
        Some(pointer) => {
            // Functions are written first, so they start where the game ends.
            let first_function = if has_functions { game_end as u32 } else { 0 };
            layout.push(Piece::Old(0..pointer));
            layout.push(Piece::Bytes(first_function.to_le_bytes().into()));
            layout.push(Piece::Old(pointer + 4..game_end));
        }
        None => layout.push(Piece::Old(0..game_end)),
    }
    Ok(())
}

/// Where the game records the offset of its first function, if it does. That follows the count in `EXTCNT`.
fn function_pointer(old: &Bundle, sections: &[Section]) -> Result<Option<u64>> {
    let has_pointer = |section: &&Section| section.tag == b"EXTCNT" && section.whole.end - section.body >= 6;
    let Some(section) = sections.iter().find(has_pointer) else { return Ok(None) };
    let pointer = section.body + 2;
    let is_in_use = old.source.read_array(pointer)? != [0; 4];
    Ok(is_in_use.then_some(pointer))
}

/// The body of an `HTMLRES` section, up to the first resource's bytes.
fn table_of(resources: &[(&[u8], &Piece)]) -> Vec<u8> {
    let mut entries = Vec::new();
    let mut offset = 0;
    for &(name, content) in resources {
        entries.extend((offset as u32).to_le_bytes());
        entries.extend((content.size() as u32).to_le_bytes());
        entries.extend((name.len() as u16).to_le_bytes());
        entries.extend(name);
        offset += content.size();
    }
    let count = resources.len() as u32;
    let table_len = 8 + entries.len() as u32;
    [&count.to_le_bytes()[..], &table_len.to_le_bytes(), &entries].concat()
}

/// The new file so far.
#[derive(Default)]
struct Layout {
    pieces: Vec<Piece>,
    len: u64,
}

impl Layout {
    fn push(&mut self, piece: Piece) {
        self.len += piece.size();
        self.pieces.push(piece);
    }

    /// Adds a section whose body is `head` and then `contents`.
    fn push_section(&mut self, tag: &[u8], head: &[u8], contents: &[&Piece]) {
        let contents_len: u64 = contents.iter().map(|content| content.size()).sum();
        let next_section = self.len + (1 + tag.len() + 4 + head.len()) as u64 + contents_len;
        self.push(Piece::Bytes([&[tag.len() as u8], tag, &(next_section as u32).to_le_bytes(), head].concat()));
        for &content in contents {
            self.push(content.clone());
        }
    }
}
