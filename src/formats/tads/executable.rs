//! Games that are bound into a DOS or Windows interpreter.

use crate::Result;
use crate::source::{Cursor, Source};
use std::ops::Range;

/// A chunk's head has a check value and a tag.
const HEAD_LEN: u64 = 8;
/// Its trailer has a check value, the tag and the offset of the head.
const TRAILER_LEN: u64 = 12;
const MAX_CHUNKS: usize = 64;
const DOS_PAGE: u64 = 512;

/// Where in `executable` a game would lie.
pub fn bound_game(executable: &dyn Source) -> Result<Option<Range<u64>>> {
    match in_chunks(executable)? {
        Some(place) => Ok(Some(place)),
        None => after_image(executable),
    }
}

/// Chunks are chained from the end of the file. The game's is tagged `TGAM`.
fn in_chunks(source: &dyn Source) -> Result<Option<Range<u64>>> {
    let mut end = source.size();
    for _ in 0..MAX_CHUNKS {
        let Some(trailer) = end.checked_sub(TRAILER_LEN) else { break };
        let mut cursor = Cursor::new(source, trailer);
        if !reads_check_value(&mut cursor)? {
            break;
        }
        let is_game = cursor.bytes(4)? == b"TGAM";
        let head = cursor.number(4)?;
        cursor.at = head;
        if head + HEAD_LEN > trailer || !reads_check_value(&mut cursor)? {
            break;
        }
        if is_game {
            return Ok(Some(head + HEAD_LEN..trailer));
        }
        end = head;
    }
    Ok(None)
}

/// Reads a number, and says whether it is the complement of its own offset.
fn reads_check_value(cursor: &mut Cursor) -> Result<bool> {
    let expected = cursor.at ^ 0xffff_ffff;
    Ok(cursor.number(4)? == expected)
}

/// The older form: the MZ image, the file's length, the game.
fn after_image(source: &dyn Source) -> Result<Option<Range<u64>>> {
    let mut cursor = Cursor::new(source, 0);
    if source.size() < 6 || cursor.bytes(2)? != b"MZ" {
        return Ok(None);
    }
    let in_last_page = cursor.number(2)?;
    let pages = cursor.number(2)?;
    cursor.at = match in_last_page {
        0 => pages * DOS_PAGE,
        _ => pages.saturating_sub(1) * DOS_PAGE + in_last_page,
    };
    if cursor.at + 4 > source.size() || cursor.number(4)? != source.size() {
        return Ok(None);
    }
    Ok(Some(cursor.at..source.size()))
}
