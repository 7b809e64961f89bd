//! Assets as Base64 in YAML after a Ruby script's `__END__` line, which `docs/format-script.md` describes.

mod assets;
mod embed;
mod section;

pub use embed::{embed, write_yaml};

use super::Recognised;
use super::catalog::Catalog;
use super::flat::Flat;
use crate::formats::ReadOptions;
use crate::source::{Bytes, MemorySource, Source};
use crate::{Error, Result};
use std::sync::Arc;

/// A script is read whole, so its size is limited.
pub const LARGEST: u64 = 512 << 20;

fn read(source: &dyn Source) -> Result<Vec<u8>> {
    if source.size() > LARGEST {
        return Err(Error::new(libc::EFBIG, source.name(), "not an archive, and a script is limited to 512 MiB"));
    }
    let script = source.read_vec(0, source.size())?;
    source.confirm_unchanged().map(|()| script)
}

pub(super) fn recognise(source: &Arc<dyn Source>, _options: &ReadOptions) -> Recognised {
    if source.size() == 0 || source.read_vec(0, source.size().min(512))?.contains(&0) {
        return Ok(None);
    }
    let assets = section::assets(&read(&**source)?).map_err(|cause| Error::invalid(source.name(), cause))?;
    let mut catalog = Catalog::new(source.name(), assets.files.len(), false);
    assets.files.iter().enumerate().for_each(|(item, (name, _))| catalog.add(name, false, item));
    Ok(Some(Arc::new(Flat {
        format: "script",
        source: source.clone(),
        content: Arc::new(MemorySource::new(source.name(), Bytes::new(assets.bytes))),
        catalog,
        items: assets.files.into_iter().map(|(_, place)| place.start as u64..place.end as u64).collect(),
        properties: Vec::new(),
    })))
}
