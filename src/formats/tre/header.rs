//! The header: what the archive says of itself, and where its hash table lies.

use crate::formats::Patch;
use crate::formats::codec::Codec;
use crate::formats::fields::Fields;
use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// A version of this library: major, minor and patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub [u16; 3]);

impl Version {
    /// The version that is running.
    pub fn current() -> Self {
        env!("CARGO_PKG_VERSION").parse().expect("the package's version is three numbers")
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Reads `1`, `1.2` or `1.2.3`.
    fn from_str(text: &str) -> Result<Self> {
        let mut version = Self::default();
        for (number, part) in version.0.iter_mut().zip(text.splitn(3, '.')) {
            *number = part.parse().map_err(|_| Error::invalid(text, "not a version such as 1.2.3"))?;
        }
        Ok(version)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

/// How files with the "compressed" attribute are packed. The numbers are those in the header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    /// Zstandard, tuned for loading and seeking.
    #[default]
    Default = 0,
    /// LZ4, which decodes faster still.
    Fast = 1,
    /// Zstandard at its smallest, in large blocks.
    Best = 2,
}

impl Compression {
    /// The codec that it uses.
    pub fn codec(self) -> Codec {
        match self {
            Self::Fast => Codec::Lz4,
            Self::Default | Self::Best => Codec::Zstd,
        }
    }
}

/// What the packer says about the game.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// The game's name.
    pub name: String,
    /// The game's version.
    pub version: String,
    /// The copyright notice.
    pub copyright: String,
    /// Seconds since 1970.
    pub created: i64,
    /// Older libraries refuse the archive.
    pub requires: Version,
    /// Older libraries read it all the same.
    pub recommends: Version,
    /// Free keys and their values.
    pub pairs: Vec<(String, String)>,
}

impl Metadata {
    /// Sets a field by the key that [`properties`](Self::properties) gives it, or else a free pair.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "name" => self.name = value.into(),
            "version" => self.version = value.into(),
            "copyright" => self.copyright = value.into(),
            "created" => self.created = value.parse().map_err(|_| Error::invalid(value, "not seconds since 1970"))?,
            "requires" => self.requires = value.parse()?,
            "recommends" => self.recommends = value.parse()?,
            "" | "format" => return Err(Error::invalid("", format!("\"{key}\" cannot be a metadata key"))),
            _ => match self.pairs.iter_mut().find(|(other, _)| other == key) {
                Some((_, old_value)) => *old_value = value.into(),
                None => self.pairs.push((key.into(), value.into())),
            },
        }
        Ok(())
    }

    /// Every field as a key and a value.
    pub fn properties(&self) -> Vec<(String, String)> {
        let mut properties = vec![
            ("name".into(), self.name.clone()),
            ("version".into(), self.version.clone()),
            ("copyright".into(), self.copyright.clone()),
            ("created".into(), self.created.to_string()),
            ("requires".into(), self.requires.to_string()),
            ("recommends".into(), self.recommends.to_string()),
        ];
        properties.extend_from_slice(&self.pairs);
        properties
    }
}

pub struct Header {
    pub metadata: Metadata,
    /// The hash table's offset in the index, which is also where the records end.
    pub slots_at: u32,
    pub slot_count: u32,
    /// `None` in archives of ppfile 0.1, as is the next.
    pub identity: Option<[u8; 16]>,
    pub compression: Option<Compression>,
    pub patch: Option<Patch>,
    /// How many records delete or replace something in the layers below.
    pub deletions: u32,
}

impl Header {
    /// The first field, which every later version of the header keeps.
    pub fn required_version(bytes: &[u8]) -> Option<Version> {
        read_version(&mut Fields(bytes))
    }

    /// `None` if the bytes are no header.
    pub fn parse(bytes: &[u8], is_patch: bool) -> Option<Self> {
        let fields = &mut Fields(bytes);
        let requires = read_version(fields)?;
        let recommends = read_version(fields)?;
        let slots_at = fields.u32()?;
        let slot_count = fields.u32()?;
        let metadata = Metadata {
            requires,
            recommends,
            created: fields.i64()?,
            name: read_text(fields)?,
            version: read_text(fields)?,
            copyright: read_text(fields)?,
            pairs: read_pairs(fields)?,
        };
        let identity = fields.array();
        let compression = match fields.u8() {
            Some(0) => Some(Compression::Default),
            Some(1) => Some(Compression::Fast),
            Some(2) => Some(Compression::Best),
            _ => None,
        };
        let mut header = Self { metadata, slots_at, slot_count, identity, compression, patch: None, deletions: 0 };
        if is_patch {
            header.patch = Some(Patch { result: identity?, base: fields.array()?, base_name: read_text(fields)? });
            header.deletions = fields.u32()?;
        }
        Some(header)
    }

    #[cfg(feature = "pack")]
    pub fn encode(&self) -> Vec<u8> {
        let metadata = &self.metadata;
        let mut bytes = Vec::new();
        for number in metadata.requires.0.into_iter().chain(metadata.recommends.0) {
            bytes.extend(number.to_le_bytes());
        }
        bytes.extend(self.slots_at.to_le_bytes());
        bytes.extend(self.slot_count.to_le_bytes());
        bytes.extend(metadata.created.to_le_bytes());
        write_text(&mut bytes, &metadata.name);
        write_text(&mut bytes, &metadata.version);
        write_text(&mut bytes, &metadata.copyright);
        bytes.extend((metadata.pairs.len() as u32).to_le_bytes());
        for (key, value) in &metadata.pairs {
            write_text(&mut bytes, key);
            write_text(&mut bytes, value);
        }
        bytes.extend(self.identity.unwrap_or_default());
        bytes.push(self.compression.unwrap_or_default() as u8);
        if let Some(patch) = &self.patch {
            bytes.extend(patch.base);
            write_text(&mut bytes, &patch.base_name);
            bytes.extend(self.deletions.to_le_bytes());
        }
        bytes
    }
}

fn read_version(fields: &mut Fields) -> Option<Version> {
    Some(Version([fields.u16()?, fields.u16()?, fields.u16()?]))
}

fn read_text(fields: &mut Fields) -> Option<String> {
    let len = fields.u32()?;
    let bytes = fields.bytes(len as usize)?;
    String::from_utf8(bytes.to_vec()).ok()
}

fn read_pairs(fields: &mut Fields) -> Option<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for _ in 0..fields.u32()? {
        pairs.push((read_text(fields)?, read_text(fields)?));
    }
    Some(pairs)
}

#[cfg(feature = "pack")]
fn write_text(bytes: &mut Vec<u8>, text: &str) {
    bytes.extend((text.len() as u32).to_le_bytes());
    bytes.extend(text.as_bytes());
}
