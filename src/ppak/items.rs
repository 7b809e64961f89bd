//! The arguments that name what to add to an archive: `FILE`, `FILE=NAME`, `DIR` and `DIR=PREFIX`.

use crate::guard::Guard;
use crate::output::Progress;
use ppfile::error::Context;
use ppfile::os::{self, Kind};
use ppfile::pack::{self, Patterns};
use ppfile::{Error, Result, name};

/// The patterns for [`files_of`] that leave out hidden names.
pub const HIDDEN: &[&str] = &[".*"];

/// A real file or directory, and the name that it is to have in the archive.
#[derive(Clone)]
pub struct Item {
    pub path: Vec<u8>,
    pub name: Vec<u8>,
}

impl Item {
    /// Reads `PATH` or `PATH=NAME`. A file that exists is taken at its word, whatever `=` or `\` is in its name.
    pub fn parse(argument: &[u8]) -> Self {
        let exists = |path| os::status(path).is_ok();
        let (path, alias) = match memchr::memchr(b'=', argument) {
            Some(at) if !exists(argument) => (&argument[..at], Some(&argument[at + 1..])),
            _ => (argument, None),
        };
        // A list that was written on Windows has backslashes.
        let path = if exists(path) { path.to_vec() } else { name::forward_slashes(path).into_owned() };
        let name = match alias {
            Some(alias) => name::forward_slashes(alias).into_owned(),
            None => path.clone(),
        };
        Self { path, name }
    }

    /// Drops `.` and spare slashes from the name, as a game asks for `title.png` and never for `./title.png`.
    pub fn with_plain_name(self) -> Self {
        let root = if self.name.starts_with(b"/") { b"/".as_slice() } else { b"" };
        Self { name: [root, &name::without_dots(&self.name)].concat(), ..self }
    }

    pub fn is_dir(&self) -> bool {
        os::status(&self.path).is_ok_and(|status| status.kind == Kind::Directory)
    }

    /// What lies at `below` in this directory.
    pub fn child(&self, below: &[u8]) -> Self {
        Self { path: name::join(&self.path, below).into(), name: name::join(&self.name, below).into() }
    }
}

/// The files that `item` means. In a directory, what `exclude` matches is left out, as are keys and `archive` itself.
pub fn files_of(item: &Item, recurse: bool, exclude: &[&str], archive: &[u8], guard: &Guard) -> Result<Vec<Item>> {
    guard.secrets.refuse(&item.path)?;
    match os::status(&item.path).about(&item.path)?.kind {
        Kind::File => return Ok(vec![item.clone()]),
        Kind::Directory => {}
        _ => return Err(Error::invalid(&item.path, "a FIFO, socket or device cannot be added")),
    }
    let mut exclude = exclude.to_vec();
    if !recurse {
        exclude.push("*/");
    }
    let never = guard.secrets.paths_and(archive);

    let mut files = Vec::new();
    pack::walk(&item.path, &Patterns::new(exclude)?, &never, &Progress::new(), |below, status| {
        if status.kind == Kind::File {
            files.push(item.child(below));
        }
        Ok(())
    })?;
    Ok(files)
}

/// The error for two files that one command line gives the same name.
pub fn clash(archive: &[u8], earlier_path: &[u8], item: &Item) -> Error {
    let [first, second, name] = [earlier_path, &item.path, &item.name].map(name::Shown);
    Error::invalid(archive, format!("both {first} and {second} would be {name}"))
}
