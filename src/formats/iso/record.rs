//! The records of an ISO 9660 directory.

use super::SECTOR;
use crate::Result;
use crate::formats::fields::Fields;
use crate::source::try_push;

/// One name in a directory, or one part of a very large file.
pub struct Record<'a> {
    /// The offset of its data in the image.
    pub start: u64,
    pub size: u64,
    /// In seconds since 1970.
    pub recorded: Option<i64>,
    pub is_interleaved: bool,
    /// Where extensions such as Rock Ridge keep their attributes.
    pub system_use: &'a [u8],
    flags: u8,
    identifier: &'a [u8],
}

/// The records of a directory, or `None` if one is damaged.
pub fn parse_directory(bytes: &[u8]) -> Result<Option<Vec<Record<'_>>>> {
    let mut records = Vec::new();
    // No record crosses the end of a sector, and zeros fill what is left of one.
    for mut sector in bytes.chunks(SECTOR as usize) {
        while let Some(&len @ 1..) = sector.first() {
            let Some(record) = Record::parse(sector) else { return Ok(None) };
            try_push(&mut records, record)?;
            sector = &sector[len.into()..];
        }
    }
    // Every directory lists itself first. Without this check, one that was wiped would pass for an empty one.
    Ok(records.first().is_some_and(Record::is_self_or_parent).then_some(records))
}

impl<'a> Record<'a> {
    /// The record at the start of `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let len = usize::from(*bytes.first()?);
        let mut fields = Fields(bytes.get(1..len)?);
        let attribute_sectors = fields.u8()?;
        let first_sector = both_endian(&mut fields)?;
        let size = both_endian(&mut fields)?;
        let recorded = seconds_of(fields.array()?);
        let flags = fields.u8()?;
        let [unit_size, gap_size] = fields.array()?;
        let _volume_number = fields.u32()?;
        let identifier_len = usize::from(fields.u8()?);
        let identifier = fields.bytes(identifier_len)?;
        let padding = 1 - identifier_len % 2;
        Some(Self {
            start: (first_sector + u64::from(attribute_sectors)) * SECTOR,
            size,
            recorded,
            is_interleaved: unit_size != 0 && gap_size != 0,
            system_use: fields.0.get(padding..).unwrap_or_default(),
            flags,
            identifier,
        })
    }

    pub fn is_directory(&self) -> bool {
        self.flags & 0x02 != 0
    }

    /// Whether it is an "associated file", which has the name of the file that it belongs to.
    pub fn is_resource_fork(&self) -> bool {
        self.flags & 0x04 != 0
    }

    pub fn has_more_parts(&self) -> bool {
        self.flags & 0x80 != 0
    }

    pub fn is_self_or_parent(&self) -> bool {
        matches!(self.identifier, [0 | 1])
    }

    /// `README.;1` gives `README`.
    pub fn plain_name(&self) -> &'a [u8] {
        let name = without_version(self.identifier);
        name.strip_suffix(b".").unwrap_or(name)
    }

    /// The name as UTF-8, in a tree whose names are big-endian UTF-16.
    pub fn joliet_name(&self) -> Vec<u8> {
        let units = self.identifier.as_chunks().0.iter().copied().map(u16::from_be_bytes);
        let name: String =
            char::decode_utf16(units).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        without_version(name.as_bytes()).to_vec()
    }
}

fn without_version(name: &[u8]) -> &[u8] {
    match memchr::memrchr(b';', name) {
        Some(at) if name[at + 1..].iter().all(u8::is_ascii_digit) => &name[..at],
        _ => name,
    }
}

/// A 32-bit number that is stored twice. Writers have got the big-endian copy wrong, so it is ignored.
pub fn both_endian(fields: &mut Fields) -> Option<u64> {
    let number = fields.u32()?;
    fields.bytes(4)?;
    Some(number.into())
}

/// A date of 7 bytes in seconds since 1970, or `None` if it is not set.
pub fn seconds_of(date: [u8; 7]) -> Option<i64> {
    const DAYS_BEFORE_MONTH: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let [years_since_1900, month, day, hour, minute, second, _] = date.map(i64::from);
    let quarter_hours_east = i64::from(date[6].cast_signed());
    let year = 1900 + years_since_1900;
    let leap_days_until = |year: i64| year / 4 - year / 100 + year / 400;
    let leap_days = leap_days_until(if month > 2 { year } else { year - 1 }) - leap_days_until(1969);
    let days_before_month = DAYS_BEFORE_MONTH.get(usize::try_from(month - 1).ok()?)?;
    let days = (year - 1970) * 365 + leap_days + days_before_month + day - 1;
    Some(((days * 24 + hour) * 60 + minute - quarter_hours_east * 15) * 60 + second)
}

#[cfg(test)]
mod tests {
    use super::seconds_of;

    #[test]
    fn dates_count_leap_days_and_zones() {
        assert_eq!(seconds_of([70, 1, 1, 0, 0, 0, 0]), Some(0));
        assert_eq!(seconds_of([100, 2, 29, 12, 0, 0, 0]), Some(951_825_600));
        assert_eq!(seconds_of([124, 3, 1, 1, 0, 0, 4]), Some(1_709_251_200));
        assert_eq!(seconds_of([0; 7]), None);
    }
}
