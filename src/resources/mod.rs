//! Resources by name: the bundles of a TADS game, or a Tetragon index with its graph of references.

#[cfg(feature = "tads")]
mod game_info;
mod location;
mod media;
#[cfg(feature = "tads")]
mod tads;
#[cfg(feature = "tetragon")]
pub mod tetragon;
pub mod text;

pub use location::{Found, Layer, Location};
pub use media::MediaType;
#[cfg(feature = "tads")]
pub use tads::TadsSet;

use crate::{Error, Result, vfs};
use std::ffi::{CStr, CString};

/// How to open a set. Empty fields take their defaults.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// TADS: where the numbered resource files are, instead of the game's directory.
    pub resource_dir: Vec<u8>,
    /// TADS: where loose files are, instead of the game's directory. Tetragon: a folder whose files win over all.
    pub loose_dir: Vec<u8>,
    /// Tetragon: the locale to start in.
    pub locale: String,
    /// Tetragon: the locale that missing strings come from; `en` if empty.
    pub default_locale: String,
}

/// A game's resources.
pub enum ResourceSet {
    /// Of a TADS game.
    #[cfg(feature = "tads")]
    Tads(Box<TadsSet>),
    /// Of a Tetragon index.
    #[cfg(feature = "tetragon")]
    Tetragon(Box<tetragon::Manager>),
}

/// Runs `$work` on whichever kind of set it is.
macro_rules! either {
    ($this:expr, $set:ident => $work:expr) => {
        match $this {
            #[cfg(feature = "tads")]
            Self::Tads($set) => $work,
            #[cfg(feature = "tetragon")]
            Self::Tetragon($set) => $work,
        }
    };
}

impl ResourceSet {
    /// Opens a TADS game, or a `resources.xml` in any of its forms. The content tells which it is.
    pub fn open(path: &[u8], options: &Options) -> Result<Self> {
        let source = vfs::source(path);
        #[cfg(feature = "tads")]
        if let Ok(source) = &source
            && let Some(game) = crate::formats::tads::Bundle::open(source)?
        {
            return TadsSet::open(path, source, game, options).map(|set| Self::Tads(Box::new(set)));
        }
        #[cfg(feature = "tetragon")]
        if let Some(manager) = tetragon::Manager::open(path, source.clone(), options)? {
            return Ok(Self::Tetragon(Box::new(manager)));
        }
        let unknown = "neither a TADS game nor a resource index that this build of ppfile reads";
        Err(Error::invalid(path, if source?.size() == 0 { "the file is empty" } else { unknown }))
    }

    /// Finds a resource's bytes.
    pub fn lookup(&self, name: &[u8]) -> Result<Found<'_>> {
        either!(self, set => set.lookup(name))
    }

    /// How many names [`name_at`](Self::name_at) has.
    pub fn count(&self) -> usize {
        either!(self, set => set.count())
    }

    /// A bundled resource's name, or an indexed resource's ID.
    pub fn name_at(&self, index: usize) -> Option<&CStr> {
        either!(self, set => set.name_at(index))
    }
}

/// `bytes` up to their first NUL, for C to read.
fn c_string(bytes: &[u8]) -> CString {
    CString::new(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default()
}
