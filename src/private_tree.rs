//! Trees that hold only what is mounted, and that no name leaves. See `docs/private-trees.md`.

mod mount;
mod write_dir;

pub use crate::formats::custom::{CustomFormat, Index};
pub use mount::Mount;

use crate::formats::ReadOptions;
use crate::formats::encoding::NameEncoding;
use crate::formats::passwords::Passwords;
use crate::os::{self, Shared, bytes_of};
use crate::vfs::{self, Access, DirEntry, Info};
use crate::{Error, File, Result};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use write_dir::WriteDir;

/// Mounts, a write directory, keys and settings, of which no other tree knows. Any thread may use it.
///
/// Names are taken from the tree's root. One that would leave it, by `..`, a drive or a link, fails with `EACCES`.
///
/// ```no_run
/// use ppfile::private_tree::{Mount, Tree};
///
/// let tree = Tree::new();
/// tree.mount(Mount::path("story.zip"))?;
/// tree.mount(Mount::path("shared/fonts").at("fonts").behind())?;
/// let text = tree.read("rooms/hall.txt")?;
/// assert!(tree.read("../secret.txt").is_err());
/// # Ok::<(), ppfile::Error>(())
/// ```
pub struct Tree {
    /// `None` stands for the default tree.
    private: Option<Box<vfs::Tree>>,
    write_dir: Shared<Option<Arc<WriteDir>>>,
}

impl Default for Tree {
    fn default() -> Self {
        Self::new()
    }
}

impl Tree {
    /// An empty private tree.
    pub fn new() -> Self {
        Self { private: Some(Box::new(vfs::Tree::private())), write_dir: Shared::new(None) }
    }

    /// The tree that [`File::open`] and `ppfopen` use. It shows the real file system, so it confines no reading.
    pub fn global() -> &'static Self {
        static GLOBAL: Tree = Tree { private: None, write_dir: Shared::new(None) };
        &GLOBAL
    }

    pub(crate) fn resolver(&self) -> &vfs::Tree {
        self.private.as_deref().unwrap_or_else(|| vfs::default_tree())
    }

    /// Makes an archive or a directory appear in the tree.
    pub fn mount(&self, mount: Mount) -> Result<()> {
        self.resolver().add_mount(mount.0)
    }

    /// Undoes every mount with this name. Files that are open stay readable.
    pub fn unmount(&self, name: impl AsRef<Path>) -> Result<()> {
        self.resolver().unmount(&bytes_of(name.as_ref()))
    }

    /// Opens a file for reading.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<File> {
        self.resolver().open(&bytes_of(path.as_ref())).map(File::new)
    }

    /// All of a file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<u8>> {
        let path = bytes_of(path.as_ref());
        match self.resolver().open(&path)? {
            vfs::Served::Packed(reader) => reader.into_vec(),
            vfs::Served::Real(mut file) => {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes).map_err(|error| Error::io(&path, error))?;
                Ok(bytes)
            }
        }
    }

    /// The names in a directory, each once, in no particular order.
    pub fn read_dir(&self, path: impl AsRef<Path>) -> Result<Vec<DirEntry>> {
        self.resolver().read_dir(&bytes_of(path.as_ref()))
    }

    /// What `stat` says.
    pub fn metadata(&self, path: impl AsRef<Path>) -> Result<Info> {
        self.resolver().info(&bytes_of(path.as_ref()))
    }

    /// The name of the mount that serves `path`. It is `None` for something that exists without being in a mount.
    pub fn which(&self, path: impl AsRef<Path>) -> Result<Option<PathBuf>> {
        let found = self.resolver().find(&bytes_of(path.as_ref()))?;
        Ok(found.mount.map(|name| os::path_of(&name).into_owned()))
    }

    /// Chooses the one real directory that the tree writes to, or takes it away. It is not mounted by this.
    pub fn set_write_dir(&self, path: Option<&Path>) -> Result<()> {
        let write_dir = path.map(WriteDir::open).transpose()?.map(Arc::new);
        drop(self.write_dir.write(|current| std::mem::replace(current, write_dir)));
        Ok(())
    }

    /// Runs `change` on `path` in the write directory, and lets a sealed tree know.
    fn change<T>(&self, path: &Path, change: impl FnOnce(&WriteDir, &Path) -> std::io::Result<T>) -> Result<T> {
        let name = bytes_of(path);
        let write_dir = self.write_dir.read(Option::clone);
        let write_dir = write_dir.ok_or_else(|| Error::new(libc::EROFS, &name, "the tree has no write directory"))?;
        let inside = write_dir.locate(&name, self.resolver().dos_paths())?;
        let result = change(&write_dir, &os::path_of(&inside)).map_err(|error| Error::io(&name, error))?;
        if self.private.is_none() {
            vfs::changed(&write_dir.real_path(&inside));
        }
        Ok(result)
    }

    /// Makes a file in the write directory, or empties the one that is there.
    pub fn create(&self, path: impl AsRef<Path>) -> Result<std::fs::File> {
        self.open_for_writing(path, Access::Replace)
    }

    /// Opens a file in the write directory for writing and reading. [`Access::Read`] counts as [`Access::Update`].
    pub fn open_for_writing(&self, path: impl AsRef<Path>, access: Access) -> Result<std::fs::File> {
        self.change(path.as_ref(), |write_dir, path| write_dir.open_file(path, access))
    }

    /// Makes a directory in the write directory, with its parents. One that exists is left as it is.
    pub fn create_dir(&self, path: impl AsRef<Path>) -> Result<()> {
        self.change(path.as_ref(), WriteDir::create_dir)
    }

    /// Removes a file, a link or an empty directory from the write directory.
    pub fn remove(&self, path: impl AsRef<Path>) -> Result<()> {
        self.change(path.as_ref(), WriteDir::remove)
    }

    /// Changes any of the keys and options. `change` is given a copy, and runs again if another thread got in first.
    pub fn change_options(&self, mut change: impl FnMut(&mut ReadOptions)) -> Result<()> {
        self.resolver().change_options(|options| {
            change(options);
            Ok(())
        })
    }

    /// Adds a key of 32 bytes for the built-in cipher.
    #[cfg(feature = "cipher")]
    pub fn set_key(&self, key: &[u8]) -> Result<()> {
        use crate::formats::tre::cipher;
        let builtin = cipher::builtin(key)?;
        self.resolver().change_options(|options| options.ciphers.add(cipher::BUILTIN, builtin.clone()))
    }

    /// Adds a password to those that are tried on ZIP and 7z archives. `None` forgets them all.
    pub fn set_password(&self, password: Option<&[u8]>) -> Result<()> {
        self.change_options(|options| match password {
            Some(password) => options.passwords.add(password),
            None => options.passwords = Passwords::default(),
        })
    }

    /// Names the encoding of names that are not UTF-8, such as `shift_jis`.
    pub fn set_name_encoding(&self, label: impl AsRef<[u8]>) -> Result<()> {
        let encoding = NameEncoding::for_label(label.as_ref())?;
        self.change_options(|options| options.name_encoding = encoding)
    }

    /// Lets the tree read archives in a format of the program's own.
    pub fn register_format(&self, format: CustomFormat) -> Result<()> {
        self.change_options(|options| options.custom_formats.add(format.clone()))
    }

    /// Turns DOS-path mode on or off. In it, case is ignored and a backslash separates.
    pub fn set_dos_paths(&self, is_on: bool) {
        self.resolver().set_dos_paths(is_on);
    }

    /// While a tree is sealed, it trusts what it has seen of the disk until [`refresh`](Self::refresh).
    pub fn seal(&self, is_sealed: bool) {
        self.resolver().seal(is_sealed);
    }

    /// Makes a sealed tree look at the disk again.
    pub fn refresh(&self) {
        self.resolver().refresh();
    }
}
