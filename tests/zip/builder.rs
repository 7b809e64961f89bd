//! Writes a ZIP from fields that a test can set as it likes.

pub const STORED: u16 = 0;
pub const DEFLATE: u16 = 8;
pub const ZSTD: u16 = 93;
pub const UTF8_FLAG: u16 = 1 << 11;

/// 04:05:06 on 3 February 2001.
const DOS_TIME: u16 = 4 << 11 | 5 << 5 | 3;
const DOS_DATE: u16 = 21 << 9 | 2 << 5 | 3;

#[derive(Clone, Default)]
pub struct Item {
    pub name: Vec<u8>,
    pub stored: Vec<u8>,
    pub size: u32,
    pub checksum: u32,
    pub method: u16,
    pub flags: u16,
    /// The Unix mode in the upper half, and the DOS attributes in the lower.
    pub attributes: u32,
    pub extra: Vec<u8>,
}

pub fn stored(name: impl AsRef<[u8]>, content: &[u8]) -> Item {
    Item {
        name: name.as_ref().into(),
        stored: content.into(),
        size: content.len() as u32,
        checksum: crc32fast::hash(content),
        ..Item::default()
    }
}

pub fn compressed(name: &str, content: &[u8], method: u16) -> Item {
    let mut packed = vec![0; content.len() + content.len() / 8 + 1000];
    let len = match method {
        STORED => return stored(name, content),
        DEFLATE => {
            let mut compressor = libdeflater::Compressor::new(libdeflater::CompressionLvl::fastest());
            compressor.deflate_compress(content, &mut packed).unwrap()
        }
        _ => zstd_safe::compress(&mut packed[..], content, 1).unwrap(),
    };
    packed.truncate(len);
    Item { stored: packed, method, ..stored(name, content) }
}

pub fn link(name: &str, target: &str) -> Item {
    Item { attributes: 0o120777 << 16, ..stored(name, target.as_bytes()) }
}

fn u16s(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn u32s(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Info-ZIP's extra field, which says that the entry stored as `stand_in` is called `real`.
pub fn unicode_path(stand_in: &[u8], real: &str) -> Vec<u8> {
    [u16s(&[0x7075, 5 + real.len() as u16]), vec![1], u32s(&[crc32fast::hash(stand_in)]), real.into()].concat()
}

pub fn zip(items: &[Item]) -> Vec<u8> {
    zip_with_comment(items, b"")
}

pub fn zip_with_comment(items: &[Item], comment: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut directory = Vec::new();
    for item in items {
        let mut in_both_headers = u16s(&[20, item.flags, item.method, DOS_TIME, DOS_DATE]);
        in_both_headers.extend(u32s(&[item.checksum, item.stored.len() as u32, item.size]));
        in_both_headers.extend(u16s(&[item.name.len() as u16, item.extra.len() as u16]));

        // It is made by version 2.0, on Unix.
        directory.extend(b"PK\x01\x02\x14\x03");
        directory.extend(&in_both_headers);
        directory.extend([0; 6]);
        directory.extend(u32s(&[item.attributes, file.len() as u32]));
        directory.extend(&item.name);
        directory.extend(&item.extra);

        file.extend(b"PK\x03\x04");
        file.extend(&in_both_headers);
        file.extend(&item.name);
        file.extend(&item.extra);
        file.extend(&item.stored);
    }
    let directory_offset = file.len() as u32;
    file.extend(&directory);
    file.extend(b"PK\x05\x06");
    file.extend(u16s(&[0, 0, items.len() as u16, items.len() as u16]));
    file.extend(u32s(&[directory.len() as u32, directory_offset]));
    file.extend(u16s(&[comment.len() as u16]));
    file.extend(comment);
    file
}
