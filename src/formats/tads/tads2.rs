//! TADS 2: a header, then sections that each point to the next.

use super::edit::{Edit, Piece};
use super::{Bundle, Payload, Resource, Section};
use crate::source::Cursor;
use crate::{Error, Result};

pub const SIGNATURES: [&[u8; 13]; 2] = [b"TADS2 bin\n\r\x1a\0", b"TADS2 rsc\n\r\x1a\0"];
const HEADER: u64 = 48;
const END: &[u8] = b"\x04$EOF\0\0\0\0";

pub fn read(bundle: &mut Bundle) -> Result<()> {
    let source = bundle.source.clone();
    let mut cursor = Cursor::new(&*source, 0);
    let header = cursor.bytes(HEADER as usize)?;
    bundle.is_game = header.starts_with(SIGNATURES[0]);
    bundle.timestamp = String::from_utf8_lossy(&header[22..46]).into();
    loop {
        let (start, tag, next) = (cursor.at, cursor.counted(1)?.to_vec(), cursor.number(4)?);
        if tag == b"$EOF" {
            bundle.end = start;
            return Ok(());
        }
        let body = cursor.at;
        bundle.check(next >= body, "a section ends before it starts")?;
        source.check_range(0, next)?;
        match &tag[..] {
            b"HTMLRES" => read_table(bundle, &mut cursor, next)?,
            b"XFCN" => {
                let (size, name) = (cursor.number(2)?, cursor.counted(1)?.to_vec());
                bundle.check(cursor.at + size <= next, "a function runs past its section")?;
                bundle.functions.push((name, cursor.at..cursor.at + size));
            }
            _ => {}
        }
        bundle.add_section(Section { tag, whole: start..next, body })?;
        cursor.at = next;
    }
}

fn read_table(bundle: &mut Bundle, cursor: &mut Cursor, end: u64) -> Result<()> {
    let (count, _table_size, mut entries) = (cursor.number(4)?, cursor.number(4)?, Vec::new());
    for _ in 0..count {
        entries.push((cursor.number(4)?, cursor.number(4)?, cursor.counted(2)?.to_vec()));
        bundle.check(cursor.at <= end, "the resource table runs past its section")?;
    }
    for (offset, size, name) in entries {
        let start = cursor.at + offset;
        bundle.check(start + size <= end, "a resource runs past its section")?;
        bundle.resources.push(Resource { name, payload: Payload::Stored(start..start + size) });
    }
    Ok(())
}

pub fn new_header(timestamp: &[u8; 24]) -> Vec<u8> {
    [SIGNATURES[1].as_slice(), b"v2.2.0\0\0\0", timestamp, b"\n\0"].concat()
}

/// The game's own sections hold absolute offsets, so they stay where they are; ours follow them.
pub fn lay_out(edit: &Edit, pieces: &mut Vec<Piece>) -> Result<()> {
    let sections = edit.old.as_ref().map_or(&[][..], |old| &old.sections);
    let is_ours = |section: &Section| matches!(&section.tag[..], b"HTMLRES" | b"XFCN");
    let (kept, ours) = sections.split_at(sections.iter().position(is_ours).unwrap_or(sections.len()));
    if let Some(stuck) = ours.iter().find(|section| !is_ours(section)) {
        let tag = String::from_utf8_lossy(&stuck.tag);
        return Err(Error::invalid(&edit.file, format!("its section {tag} follows the resources and cannot be moved")));
    }
    let mut at = kept.last().map_or(HEADER, |section| section.whole.end);
    if let Some(old) = &edit.old {
        // EXTCNT may point to the first function. Functions come first among ours, so it is known where that will be.
        let counter = kept.iter().find(|section| section.tag == b"EXTCNT" && section.whole.end - section.body >= 6);
        let pointer = counter
            .map(|section| section.body + 2)
            .filter(|&at| old.source.read_array(at).is_ok_and(|old| old != [0; 4]));
        let first_function = if edit.functions().next().is_some() { at as u32 } else { 0 };
        pieces.extend(match pointer {
            Some(pointer) => vec![
                Piece::Old(0..pointer),
                Piece::Bytes(first_function.to_le_bytes().into()),
                Piece::Old(pointer + 4..at),
            ],
            None => vec![Piece::Old(0..at)],
        });
    }
    let mut section = |tag: &[u8], head: Vec<u8>, payloads: Vec<Piece>| {
        at += (5 + tag.len() + head.len()) as u64 + payloads.iter().map(Piece::size).sum::<u64>();
        pieces.push(Piece::Bytes([&[tag.len() as u8], tag, &(at as u32).to_le_bytes(), &head].concat()));
        pieces.extend(payloads);
    };
    for (name, code) in edit.functions() {
        section(
            b"XFCN",
            [&(code.size() as u16).to_le_bytes()[..], &[name.len() as u8], name].concat(),
            vec![code.clone()],
        );
    }
    let (mut table, mut payloads, mut offset) = (Vec::new(), Vec::new(), 0u64);
    for (name, content) in edit.stored() {
        table.extend([offset as u32, content.size() as u32].map(u32::to_le_bytes).as_flattened());
        table.extend([&(name.len() as u16).to_le_bytes(), name].concat());
        offset += content.size();
        payloads.push(content.clone());
    }
    if !payloads.is_empty() || ours.iter().any(|section| section.tag == b"HTMLRES") {
        let counts = [payloads.len() as u32, 8 + table.len() as u32].map(u32::to_le_bytes);
        section(b"HTMLRES", [counts.as_flattened(), &table].concat(), payloads);
    }
    pieces.push(edit.old.as_ref().map_or(Piece::Bytes(END.into()), |old| Piece::Old(old.end..old.source.size())));
    Ok(())
}
