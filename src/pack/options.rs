//! What the caller asks for, and what a new archive inherits from its inputs.

use super::{Input, Patterns, Secrets};
use crate::formats::tre::cipher::Cipher;
use crate::formats::tre::{Compression, Metadata, Settings};
use crate::os::{self, SECOND};
use crate::{Error, Result};
use std::sync::Arc;

/// How to pack. Header, cipher, encrypted files and parity of an input that is a `.tre` stay unless changed here.
#[derive(Clone, Default)]
pub struct Options {
    /// Fields of the header, as keys and values for [`Metadata::set`].
    pub metadata: Vec<(String, String)>,
    /// The codec and its effort.
    pub compression: Compression,
    /// Whether the root lacks the "compressed" attribute. Each entry inherits its directory's.
    pub store: bool,
    /// Ignores how an archive that is rewritten was compressed, even if `compression` is the default.
    pub recompress: bool,
    /// What gets the attribute.
    pub compress: Patterns,
    /// What loses it.
    pub no_compress: Patterns,
    /// The share of parity: 0 to 100. By default it is the largest among the inputs and the file that is replaced.
    pub parity_percent: Option<u8>,
    /// The cipher and its id.
    pub cipher: Option<(u32, Arc<dyn Cipher>)>,
    /// Encrypts nothing, whatever `cipher` and the inputs say.
    pub decrypt: bool,
    /// What the cipher covers besides header and index. With no pattern, that is everything.
    pub encrypt: Patterns,
    /// What is left out.
    pub exclude: Patterns,
    /// Real files that are left out under any name and are never replaced.
    pub secrets: Secrets,
    /// Replaces a file of another kind.
    pub force: bool,
}

impl Options {
    /// Whether the compression of the whole archive is chosen anew. A pattern changes only what it matches.
    pub(super) fn chooses_compression(&self) -> bool {
        self.compression != Compression::Default || self.store || self.recompress
    }

    /// The settings of an archive that is as well protected as any of `inputs`, and has the header of `described`.
    pub(super) fn settings(&self, inputs: &[Input], described: &[Input]) -> Result<Settings> {
        let mut settings = Settings { metadata: self.metadata(described)?, ..Settings::default() };
        for tre in inputs.iter().filter_map(Input::tre) {
            settings.parity_percent = settings.parity_percent.max(tre.volume().parity_percent());
            settings.cipher = tre.cipher().or(settings.cipher);
        }
        settings.parity_percent = self.parity_percent.unwrap_or(settings.parity_percent);
        settings.cipher = if self.decrypt { None } else { self.cipher.clone().or(settings.cipher) };
        if settings.cipher.is_none() && !self.encrypt.is_empty() {
            return Err(Error::invalid("", "files are chosen for encryption, but there is no key or cipher"));
        }
        Ok(settings)
    }

    /// A later input's fields win, unless they are empty.
    fn metadata(&self, inputs: &[Input]) -> Result<Metadata> {
        let mut metadata = Metadata::default();
        for tre in inputs.iter().filter_map(Input::tre) {
            let later = tre.metadata();
            for (key, value) in [("name", &later.name), ("version", &later.version), ("copyright", &later.copyright)] {
                if !value.is_empty() {
                    metadata.set(key, value)?;
                }
            }
            for (key, value) in &later.pairs {
                metadata.set(key, value)?;
            }
            metadata.created = later.created;
            metadata.requires = metadata.requires.max(later.requires);
            metadata.recommends = metadata.recommends.max(later.recommends);
        }
        for (key, value) in &self.metadata {
            metadata.set(key, value)?;
        }
        metadata.recommends = metadata.recommends.max(metadata.requires);
        if metadata.created == 0 {
            metadata.created = source_date_epoch()?.unwrap_or(os::now() / SECOND);
        }
        Ok(metadata)
    }
}

/// `SOURCE_DATE_EPOCH`, in seconds, if it is set.
pub fn source_date_epoch() -> Result<Option<i64>> {
    let text = std::env::var_os("SOURCE_DATE_EPOCH").unwrap_or_default();
    if text.is_empty() {
        return Ok(None);
    }
    match text.to_string_lossy().trim().parse() {
        Ok(seconds) => Ok(Some(seconds)),
        Err(_) => Err(Error::invalid("SOURCE_DATE_EPOCH", "not a whole number of seconds")),
    }
}
