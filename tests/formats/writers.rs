//! Writers for the formats that have no common tool.

/// Names with their contents, in stored order.
pub type Lumps<'a> = &'a [(&'a str, &'a [u8])];

pub type Writer = fn(Lumps) -> Vec<u8>;

/// Each game format's name, usual suffix and writer.
pub const GAME_FORMATS: [(&str, &str, Writer); 8] = [
    ("wad", "wad", wad),
    ("grp", "grp", grp),
    ("pak", "pak", pak),
    ("hog", "hog", hog),
    ("hog2", "hog", hog2),
    ("mvl", "mvl", mvl),
    ("slb", "slb", slb),
    ("vdf", "vdf", flat_vdf),
];

fn numbers(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

fn padded(text: &str, len: usize, padding: u8) -> Vec<u8> {
    let mut field = text.as_bytes().to_vec();
    field.resize(len, padding);
    field
}

/// The records that `record` makes from each name, offset and size, and the files' bytes, which start at `start`.
fn table_and_data(
    lumps: Lumps,
    start: usize,
    record: impl Fn(&str, usize, usize) -> Vec<Vec<u8>>,
) -> (Vec<u8>, Vec<u8>) {
    let mut table = Vec::new();
    let mut data = Vec::new();
    for (name, content) in lumps {
        table.extend(record(name, start + data.len(), content.len()).concat());
        data.extend_from_slice(content);
    }
    (table, data)
}

pub fn wad(lumps: Lumps) -> Vec<u8> {
    let (table, data) = table_and_data(lumps, 12, |name, at, size| vec![numbers(&[at, size]), padded(name, 8, 0)]);
    [b"PWAD".to_vec(), numbers(&[lumps.len(), 12 + data.len()]), data, table].concat()
}

pub fn grp(lumps: Lumps) -> Vec<u8> {
    let (table, data) = table_and_data(lumps, 0, |name, _, size| vec![padded(name, 12, b' '), numbers(&[size])]);
    [b"KenSilverman".to_vec(), numbers(&[lumps.len()]), table, data].concat()
}

pub fn pak(lumps: Lumps) -> Vec<u8> {
    let (table, data) = table_and_data(lumps, 12, |name, at, size| vec![padded(name, 56, 0), numbers(&[at, size])]);
    [b"PACK".to_vec(), numbers(&[12 + data.len(), table.len()]), data, table].concat()
}

pub fn hog(lumps: Lumps) -> Vec<u8> {
    let mut bytes = b"DHF".to_vec();
    for (name, content) in lumps {
        bytes.extend([padded(name, 13, 0), numbers(&[content.len()]), content.to_vec()].concat());
    }
    bytes
}

pub fn hog2(lumps: Lumps) -> Vec<u8> {
    let record = |name: &str, _, size| vec![padded(&format!("{name}\0"), 36, b'?'), numbers(&[0, size, 1_000_000_000])];
    let (table, data) = table_and_data(lumps, 0, record);
    [b"HOG2".to_vec(), numbers(&[lumps.len(), 68 + table.len()]), vec![0xff; 56], table, data].concat()
}

pub fn mvl(lumps: Lumps) -> Vec<u8> {
    let (table, data) = table_and_data(lumps, 0, |name, _, size| vec![padded(name, 13, 0), numbers(&[size])]);
    [b"DMVL".to_vec(), numbers(&[lumps.len()]), table, data].concat()
}

pub fn slb(lumps: Lumps) -> Vec<u8> {
    let record = |name: &str, at, size| vec![padded(&format!("\\{name}"), 64, 0), numbers(&[at, size])];
    let (table, data) = table_and_data(lumps, 12, record);
    [numbers(&[0, lumps.len(), 12 + data.len()]), data, table].concat()
}

pub const VDF_DIRECTORY: usize = 0x8000_0000;
pub const VDF_LAST: usize = 0x4000_0000;
pub const VDF_DATA_START: usize = 296;

/// A VDF whose records are each a name, an offset, a size and flags.
pub fn vdf(records: &[(&str, usize, usize, usize)], data: &[u8]) -> Vec<u8> {
    let mut bytes = padded("A test", 256, 0x1a);
    bytes.extend(b"PSVDSC_V2.00\r\n\r\n");
    bytes.extend(numbers(&[records.len(), 0, 0x2a21_0000, data.len(), VDF_DATA_START + data.len(), 80]));
    bytes.extend(data);
    for &(name, offset, size, flags) in records {
        bytes.extend([padded(name, 64, b' '), numbers(&[offset, size, flags, 0])].concat());
    }
    bytes
}

fn flat_vdf(lumps: Lumps) -> Vec<u8> {
    let mut records = Vec::new();
    let mut data = Vec::new();
    for (index, (name, content)) in lumps.iter().enumerate() {
        let flags = if index + 1 == lumps.len() { VDF_LAST } else { 0 };
        records.push((*name, VDF_DATA_START + data.len(), content.len(), flags));
        data.extend_from_slice(content);
    }
    vdf(&records, &data)
}

/// A Blorb chunk: the usage and number if it is a resource, its tag and its body.
pub type Chunk<'a> = (Option<(&'a str, u32)>, &'a str, &'a [u8]);

pub fn blorb(chunks: &[Chunk]) -> Vec<u8> {
    let chunk = |tag: &str, body: &[u8]| {
        [tag.as_bytes(), &(body.len() as u32).to_be_bytes(), body, &vec![0; body.len() % 2]].concat()
    };
    let count = chunks.iter().filter(|(resource, ..)| resource.is_some()).count();
    let mut index = (count as u32).to_be_bytes().to_vec();
    let mut rest = Vec::new();
    for (resource, tag, body) in chunks {
        if let Some((usage, number)) = resource {
            let offset = (24 + 12 * count + rest.len()) as u32;
            index.extend([usage.as_bytes(), &number.to_be_bytes(), &offset.to_be_bytes()].concat());
        }
        rest.extend(chunk(tag, body));
    }
    chunk("FORM", &[b"IFRS".to_vec(), chunk("RIdx", &index), rest].concat())
}
