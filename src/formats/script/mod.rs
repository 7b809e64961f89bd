//! Assets as Base64 in YAML after a Ruby script's `__END__` line, which `docs/format-script.md` describes.

mod assets;
mod embed;
mod ruby_base64;
mod section;
mod writer;

pub use embed::embed;
pub use writer::write_yaml;

use super::Recognised;
use super::catalog::Catalog;
use super::stored::{Item, Stored};
use crate::formats::ReadOptions;
use crate::source::{Bytes, MemorySource, Source};
use crate::{Error, Result};
use std::sync::Arc;

/// A script is read whole, so its size is limited.
pub const LARGEST: u64 = 512 << 20;
/// This many bytes are looked at to tell whether a file is text.
const SNIFFED_LEN: usize = 512;

fn read(source: &dyn Source) -> Result<Vec<u8>> {
    if source.size() > LARGEST {
        return Err(Error::new(libc::EFBIG, source.name(), "not an archive, and a script is limited to 512 MiB"));
    }
    let script = source.read_vec(0, source.size())?;
    source.confirm_unchanged()?;
    Ok(script)
}

/// Whether there is a NUL near the start, as in no text.
fn starts_as_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(SNIFFED_LEN).any(|&byte| byte == 0)
}

pub(super) fn recognise(source: &Arc<dyn Source>, _options: &ReadOptions) -> Recognised {
    let start = source.read_vec(0, source.size().min(SNIFFED_LEN as u64))?;
    if start.is_empty() || starts_as_binary(&start) {
        return Ok(None);
    }
    let assets = section::assets(&read(&**source)?).map_err(|cause| Error::invalid(source.name(), cause))?;
    let ignores_case = false;
    let mut catalog = Catalog::new(source.name(), assets.files.len(), ignores_case).reporting_duplicates();
    let mut items = Vec::new();
    for (name, place) in &assets.files {
        catalog.add(name, false, items.len());
        items.push(Item::file(place.start as u64, place.len() as u64));
    }
    catalog.check_complete()?;
    Ok(Some(Arc::new(Stored {
        format: "script",
        source: source.clone(),
        content: Arc::new(MemorySource::new(source.name(), Bytes::new(assets.bytes))),
        catalog,
        items,
        properties: Vec::new(),
    })))
}
