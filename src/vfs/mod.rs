//! Which file a path means: real files, then mounts, then archives found on the way. See `docs/paths.md`.
//!
//! A [`Tree`] holds all of that. The functions here act on the [`default_tree`], which is the one that `ppfopen` uses.

// Each group of modules uses only itself and the groups before it.

// Freshness: what is known of the disk, and whether it still holds.
mod disk;
mod freshness;
mod locate;
mod names;
mod real_directory;

// The archives that are open.
mod archive_cache;
mod member_source;
mod open_archive;

// Precedence: the layers of a directory, and asking them for a name.
#[cfg(feature = "private")]
mod confined;
mod context;
mod directory;
mod hint;
mod layer;
mod layer_index;
mod lookup;
mod mounts;
mod precedence;
mod provider;

// Walking a path.
mod absolute;
mod search;
mod snapshot;
mod tree;
mod walk;

// What callers ask of a tree.
mod describing;
mod environment;
mod listing;
mod mounting;
mod reading;
mod real_copy;
mod trace;
mod writing;

pub use absolute::absolute_file;
#[cfg(feature = "private")]
pub(crate) use confined::respell;
pub use describing::{Found, Info, Layer, Place, info_of};
pub use environment::secret_files;
pub use listing::DirEntry;
pub use member_source::member_source;
pub use mounts::{Content, Mount, Position};
pub use reading::Served;
pub use real_copy::*;
pub use tree::{Reports, Tree};
pub use writing::Access;

use crate::Result;
use crate::formats::{Archive, ReadOptions, Reader};
use crate::source::{Bytes, Source};
use once_cell::race::OnceBox;
use std::sync::Arc;

static DEFAULT: OnceBox<Tree> = OnceBox::new();

/// The process's own tree. It is set up from the environment when it is first used.
#[inline]
pub fn default_tree() -> &'static Tree {
    DEFAULT.get_or_init(|| {
        let tree = Tree::over_real_files();
        environment::configure(&tree);
        Box::new(tree)
    })
}

/// Whether the default tree is in use and sealed. It allocates nothing, so a signal handler can ask.
pub fn is_sealed() -> bool {
    DEFAULT.get().is_some_and(Tree::is_sealed)
}

/// [`Tree::changed`] on the default tree. One that is not in use yet has nothing to learn.
pub fn changed(path: &[u8]) {
    if let Some(tree) = DEFAULT.get() {
        tree.changed(path);
    }
}

/// Defines functions that call the method of the same name on the default tree.
macro_rules! on_default_tree {
    ($(fn $name:ident $(<$result:ident>)? ($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("[`Tree::", stringify!($name), "`] on the default tree.")]
        #[inline]
        pub fn $name $(<$result>)? ($($argument: $type),*) $(-> $output)? {
            default_tree().$name($($argument),*)
        }
    )*};
}

on_default_tree! {
    fn open_with<R>(path: &[u8], real: impl FnMut(&[u8]) -> Result<R>) -> Result<Served<R, Result<Reader>>>;
    fn load(path: &[u8]) -> Result<Bytes>;
    fn map(path: &[u8]) -> Result<Bytes>;
    fn source(path: &[u8]) -> Result<Arc<dyn Source>>;
    fn archive(path: &[u8]) -> Result<Arc<dyn Archive>>;

    fn info_with<R>(path: &[u8], real: impl FnMut(&[u8]) -> Result<R>) -> Result<Served<R, Info>>;
    fn info(path: &[u8]) -> Result<Info>;
    fn access(path: &[u8], mode: i32) -> Result<()>;
    fn canonical(path: &[u8]) -> Result<Vec<u8>>;
    fn which(path: &[u8]) -> (Vec<Layer>, Result<()>);
    fn read_dir(path: &[u8]) -> Result<Vec<DirEntry>>;
    fn has_packed_layer(path: &[u8]) -> Result<bool>;

    fn create_with<R>(path: &[u8], access: Access, open: impl FnMut(&[u8]) -> Result<R>) -> Result<R>;
    fn real_for_writing(path: &[u8]) -> Result<Vec<u8>>;

    fn mount(path: &[u8], dir: &[u8]) -> Result<()>;
    fn mount_source(source: Arc<dyn Source>, dir: &[u8]) -> Result<()>;
    fn mount_self(dir: &[u8]) -> Result<()>;
    fn unmount(name: &[u8]) -> Result<()>;

    fn options() -> Arc<ReadOptions>;
    fn change_options<R>(change: impl FnMut(&mut ReadOptions) -> Result<R>) -> Result<R>;
    fn dos_paths() -> bool;
    fn set_dos_paths(on: bool);
    fn seal(is_sealed: bool);
    fn refresh();
}
