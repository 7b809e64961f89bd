//! The header: what the archive says of itself, and where its index can be entered.

use crate::formats::fields::Fields;
use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// A version of this library.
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
        write!(f, "{}.{}.{}", self.0[0], self.0[1], self.0[2])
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
            _ => match self.pairs.iter_mut().find(|pair| pair.0 == key) {
                Some(pair) => pair.1 = value.into(),
                None => self.pairs.push((key.into(), value.into())),
            },
        }
        Ok(())
    }

    /// Every field as a key and a value.
    pub fn properties(&self) -> Vec<(String, String)> {
        let fixed = [
            ("name", self.name.clone()),
            ("version", self.version.clone()),
            ("copyright", self.copyright.clone()),
            ("created", self.created.to_string()),
            ("requires", self.requires.to_string()),
            ("recommends", self.recommends.to_string()),
        ];
        fixed.into_iter().map(|(key, value)| (key.into(), value)).chain(self.pairs.iter().cloned()).collect()
    }
}

pub struct Header {
    pub metadata: Metadata,
    /// The hash table's offset in the index, which is also where the records end.
    pub slots_at: u32,
    pub slot_count: u32,
}

impl Header {
    /// The first field, which every later version of the header keeps.
    pub fn required_version(bytes: &[u8]) -> Option<Version> {
        version(&mut Fields(bytes))
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        fn text(fields: &mut Fields) -> Option<String> {
            let len = fields.u32()?;
            String::from_utf8(fields.bytes(len as usize)?.to_vec()).ok()
        }
        let fields = &mut Fields(bytes);
        let (requires, recommends) = (version(fields)?, version(fields)?);
        let (slots_at, slot_count, created) = (fields.u32()?, fields.u32()?, fields.i64()?);
        let (name, version, copyright) = (text(fields)?, text(fields)?, text(fields)?);
        let pairs = (0..fields.u32()?).map(|_| Some((text(fields)?, text(fields)?))).collect::<Option<_>>()?;
        let metadata = Metadata { name, version, copyright, created, requires, recommends, pairs };
        Some(Self { metadata, slots_at, slot_count })
    }

    #[cfg(feature = "pack")]
    pub fn encode(&self) -> Vec<u8> {
        let text = |text: &String| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
        let metadata = &self.metadata;
        let versions = [metadata.requires.0, metadata.recommends.0];
        let mut bytes: Vec<u8> = versions.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
        bytes.extend([self.slots_at, self.slot_count].map(u32::to_le_bytes).as_flattened());
        bytes.extend(metadata.created.to_le_bytes());
        bytes.extend([&metadata.name, &metadata.version, &metadata.copyright].into_iter().flat_map(text));
        bytes.extend((metadata.pairs.len() as u32).to_le_bytes());
        bytes.extend(metadata.pairs.iter().flat_map(|(key, value)| [key, value]).flat_map(text));
        bytes
    }
}

fn version(fields: &mut Fields) -> Option<Version> {
    Some(Version([fields.u16()?, fields.u16()?, fields.u16()?]))
}
