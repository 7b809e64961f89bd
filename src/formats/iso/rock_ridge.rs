//! Rock Ridge: POSIX names, modes, times and links, kept as tagged entries at the end of a directory record.

use super::record::{Record, both_endian, seconds_of};
use super::{Image, SECTOR};
use crate::formats::fields::Fields;
use crate::{Error, Result};

/// How many further areas one record's entries may continue into.
const MOST_CONTINUATIONS: usize = 64;

/// What Rock Ridge says of one record.
#[derive(Default)]
pub struct Attributes {
    /// Empty if there is none.
    pub name: Vec<u8>,
    pub mode: Option<u32>,
    /// In seconds since 1970.
    pub modified: Option<i64>,
    pub link_target: Option<Vec<u8>>,
    /// Where the directory is that this record stands in for.
    pub relocated_to: Option<u64>,
    /// Whether it is a directory that another record stands in for.
    pub is_relocated: bool,
    /// Whether the stored bytes are compressed or sparse.
    pub is_encoded: bool,
    /// Whether the link's next component needs a slash before it.
    link_needs_slash: bool,
    /// The start and the length of the area in which the entries go on.
    continuation: Option<(u64, u64)>,
}

/// If the tree whose root directory is at `root` has Rock Ridge, how many bytes of each system use area to skip.
pub fn detect(image: &mut Image, root: u64) -> Result<Option<usize>> {
    /// On a CD-ROM XA, other attributes come first.
    const XA_ATTRIBUTES: usize = 14;
    let bytes = image.read_own_record(root)?;
    let Some(record) = Record::parse(&bytes) else { return Ok(None) };
    for start in [0, XA_ATTRIBUTES] {
        if let Some(area @ [b'S', b'P', 7, 1, 0xbe, 0xef, skip, ..]) = record.system_use.get(start..) {
            // Other extensions have the same marker, but only Rock Ridge gives a mode.
            let has_mode = Attributes::read(image, area)?.mode.is_some();
            return Ok(has_mode.then_some(start.max(usize::from(*skip))));
        }
    }
    Ok(None)
}

/// Whether a mode is that of a pipe, a device or a socket.
pub fn is_special_file(mode: u32) -> bool {
    matches!(mode & 0o170_000, 0o010_000 | 0o020_000 | 0o060_000 | 0o140_000)
}

impl Attributes {
    pub fn read(image: &mut Image, system_use: &[u8]) -> Result<Self> {
        let name = image.source.name();
        let damaged = || Error::damaged(name, "a Rock Ridge entry is damaged");
        let mut attributes = Self::default();
        attributes.read_area(system_use).ok_or_else(damaged)?;
        for _ in 0..MOST_CONTINUATIONS {
            match attributes.continuation.take() {
                None => return Ok(attributes),
                Some((start, len @ ..=SECTOR)) => attributes.read_area(&image.read(start, len)?).ok_or_else(damaged)?,
                Some(_) => break,
            }
        }
        Err(damaged())
    }

    /// An entry is a tag of two letters, its whole length, a version, and its body.
    fn read_area(&mut self, mut area: &[u8]) -> Option<()> {
        while let [first, second, len @ 4..=255, _version, ..] = *area {
            if [first, second] == *b"ST" {
                break;
            }
            let entry = area.split_off(..len.into())?;
            self.read_entry([first, second], Fields(&entry[4..]))?;
        }
        Some(())
    }

    fn read_entry(&mut self, tag: [u8; 2], mut body: Fields) -> Option<()> {
        match &tag {
            b"CE" => {
                let sector = both_endian(&mut body)?;
                let offset = both_endian(&mut body)?;
                self.continuation = Some((sector * SECTOR + offset, both_endian(&mut body)?));
            }
            b"NM" => {
                let _flags = body.u8()?;
                self.name.extend_from_slice(body.0);
            }
            b"PX" => self.mode = Some(body.u32()?),
            b"TF" => self.modified = modification_time(body),
            b"SL" => self.read_link_components(body)?,
            b"CL" => self.relocated_to = Some(both_endian(&mut body)? * SECTOR),
            b"RE" => self.is_relocated = true,
            b"ZF" | b"Z2" | b"SF" => self.is_encoded = true,
            _ => {}
        }
        Some(())
    }

    fn read_link_components(&mut self, mut body: Fields) -> Option<()> {
        const CONTINUES: u8 = 1;
        const CURRENT: u8 = 2;
        const PARENT: u8 = 4;
        const ROOT: u8 = 8;
        let target = self.link_target.get_or_insert_default();
        let _entry_flags = body.u8()?;
        while !body.0.is_empty() {
            let [flags, len] = body.array()?;
            let text = body.bytes(len.into())?;
            if self.link_needs_slash {
                target.push(b'/');
            }
            target.extend_from_slice(match flags & !CONTINUES {
                CURRENT => b".",
                PARENT => b"..",
                ROOT => b"/",
                _ => text,
            });
            self.link_needs_slash = flags & (CONTINUES | ROOT) == 0;
        }
        Some(())
    }
}

/// The entry holds the times that its flags name. The long form is left to the record's own time.
fn modification_time(mut body: Fields) -> Option<i64> {
    const HAS_CREATION: u8 = 0x01;
    const HAS_MODIFICATION: u8 = 0x02;
    const LONG_FORM: u8 = 0x80;
    let flags = body.u8()?;
    if flags & HAS_MODIFICATION == 0 || flags & LONG_FORM != 0 {
        return None;
    }
    if flags & HAS_CREATION != 0 {
        body.bytes(7)?;
    }
    seconds_of(body.array()?)
}
