//! Resources by name: those of a TADS game or a Blorb, or a Tetragon index with its graph of references.

#[cfg(feature = "blorb")]
mod blorb;
#[cfg(feature = "tads")]
mod game_info;
#[cfg_attr(not(any(feature = "tads", feature = "tetragon")), allow(dead_code))]
mod location;
mod lock;
mod media;
#[cfg(feature = "tads")]
mod tads;
#[cfg(feature = "tetragon")]
pub mod tetragon;
pub mod text;
#[cfg(any(feature = "blorb", feature = "tetragon"))]
mod xml_errors;

#[cfg(feature = "blorb")]
pub use blorb::BlorbSet;
pub use location::{Found, Layer, Location};
pub(crate) use lock::Lock;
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
    /// Of a Blorb.
    #[cfg(feature = "blorb")]
    Blorb(Box<BlorbSet>),
    /// Of a Tetragon index.
    #[cfg(feature = "tetragon")]
    Tetragon(Box<tetragon::Manager>),
}

/// Calls a method that every kind of set has.
macro_rules! delegate {
    ($this:ident.$method:ident($($argument:expr),*)) => {
        match $this {
            #[cfg(feature = "tads")]
            Self::Tads(set) => set.$method($($argument),*),
            #[cfg(feature = "blorb")]
            Self::Blorb(set) => set.$method($($argument),*),
            #[cfg(feature = "tetragon")]
            Self::Tetragon(set) => set.$method($($argument),*),
        }
    };
}

impl ResourceSet {
    /// Opens a TADS game, a Blorb, or a `resources.xml` in any of its forms. The content tells which it is.
    #[cfg_attr(not(any(feature = "tads", feature = "tetragon")), allow(unused_variables))]
    pub fn open(path: &[u8], options: &Options) -> Result<Self> {
        // A failure is not final yet, because a Tetragon tree can also be named by its folder.
        let source = vfs::source(path);
        #[cfg(feature = "blorb")]
        if let Ok(source) = &source
            && let Some(blorb) = crate::formats::blorb::Blorb::open(source)?
        {
            return Ok(Self::Blorb(Box::new(BlorbSet::new(path, blorb)?)));
        }
        #[cfg(feature = "tads")]
        if let Ok(source) = &source
            && let Some(game) = crate::formats::tads::Bundle::open(source)?
        {
            return Ok(Self::Tads(Box::new(TadsSet::open(path, source, game, options)?)));
        }
        #[cfg(feature = "tetragon")]
        if let Some(manager) = tetragon::Manager::open(path, source.clone(), options)? {
            return Ok(Self::Tetragon(Box::new(manager)));
        }
        if source?.size() == 0 {
            return Err(Error::invalid(path, "the file is empty"));
        }
        Err(Error::invalid(
            path,
            "neither a TADS game nor a Blorb nor a resource index that this build of ppfile reads",
        ))
    }

    /// Finds a resource's bytes.
    pub fn lookup(&self, name: &[u8]) -> Result<Found<'_>> {
        delegate!(self.lookup(name))
    }

    /// How many names [`name_at`](Self::name_at) has.
    pub fn count(&self) -> usize {
        delegate!(self.count())
    }

    /// A bundled resource's name, or an indexed resource's ID.
    pub fn name_at(&self, index: usize) -> Option<&CStr> {
        delegate!(self.name_at(index))
    }

    /// A field of the game's description, such as `Name` or `IFID`, by its key in any case.
    #[cfg(any(feature = "tads", feature = "blorb"))]
    pub fn game_info(&self, key: &[u8]) -> Result<&CStr> {
        match self {
            #[cfg(feature = "tads")]
            Self::Tads(set) => set.game_info(key),
            #[cfg(feature = "blorb")]
            Self::Blorb(set) => set.game_info(key),
            #[cfg(feature = "tetragon")]
            Self::Tetragon(_) => Err(Error::new(libc::ENOTSUP, "", ONLY_FOR_GAMES)),
        }
    }

    /// The name of the cover art, for [`lookup`](Self::lookup).
    #[cfg(any(feature = "tads", feature = "blorb"))]
    pub fn cover_art(&self) -> Result<&CStr> {
        match self {
            #[cfg(feature = "tads")]
            Self::Tads(set) => set.cover_art(),
            #[cfg(feature = "blorb")]
            Self::Blorb(set) => set.cover_art(),
            #[cfg(feature = "tetragon")]
            Self::Tetragon(_) => Err(Error::new(libc::ENOTSUP, "", ONLY_FOR_GAMES)),
        }
    }

    /// The manager of a Tetragon index, or `ENOTSUP`.
    #[cfg(feature = "tetragon")]
    pub fn manager(&self) -> Result<&tetragon::Manager> {
        match self {
            Self::Tetragon(manager) => Ok(manager),
            #[cfg(any(feature = "tads", feature = "blorb"))]
            _ => Err(Error::new(libc::ENOTSUP, "", "this call is for a Tetragon index")),
        }
    }
}

#[cfg(all(feature = "tetragon", any(feature = "tads", feature = "blorb")))]
const ONLY_FOR_GAMES: &str = "this call is for a TADS game or a Blorb";

/// `bytes` up to their first NUL, for C to read.
fn c_string(bytes: &[u8]) -> CString {
    let len = memchr::memchr(0, bytes).unwrap_or(bytes.len());
    CString::new(&bytes[..len]).unwrap_or_default()
}
