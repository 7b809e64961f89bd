//! Games that are bound into a DOS or Windows interpreter.

use crate::Result;
use crate::source::{Cursor, Source};

const LEAD: u64 = 8;
const TRAILER: u64 = 12;
const MOST_CHUNKS: usize = 64;

/// Where in `executable` a game would start and end.
pub fn bound_game(executable: &dyn Source) -> Result<Option<(u64, u64)>> {
    in_chunks(executable)?.map_or_else(|| after_image(executable), |place| Ok(Some(place)))
}

/// Chunks are chained from the end of the file. Each lead and trailer starts with the complement of its own offset.
fn in_chunks(source: &dyn Source) -> Result<Option<(u64, u64)>> {
    let mut end = source.size();
    for _ in 0..MOST_CHUNKS {
        let Some(trailer) = end.checked_sub(TRAILER) else { break };
        let mut cursor = Cursor::new(source, trailer);
        let (check, is_game, lead) = (cursor.number(4)?, cursor.bytes(4)? == b"TGAM", cursor.number(4)?);
        cursor.at = lead;
        if check != trailer ^ 0xffff_ffff || lead + LEAD > trailer || cursor.number(4)? != lead ^ 0xffff_ffff {
            break;
        }
        if is_game {
            return Ok(Some((lead + LEAD, trailer)));
        }
        end = lead;
    }
    Ok(None)
}

/// The older form: the MZ image, the file's length, the game.
fn after_image(source: &dyn Source) -> Result<Option<(u64, u64)>> {
    if source.size() < 6 {
        return Ok(None);
    }
    let [b'M', b'Z', a, b, c, d] = source.read_array(0)? else { return Ok(None) };
    let (in_last_page, pages) = (u64::from(u16::from_le_bytes([a, b])), u64::from(u16::from_le_bytes([c, d])));
    let image = if in_last_page == 0 { pages * 512 } else { pages.saturating_sub(1) * 512 + in_last_page };
    let marked = image + 4 <= source.size() && Cursor::new(source, image).number(4)? == source.size();
    Ok(marked.then(|| (image + 4, source.size())))
}
