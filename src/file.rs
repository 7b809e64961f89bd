//! The safe Rust interface to a file.

use crate::formats::Reader;
use crate::vfs::{self, Served};
use crate::{Result, os};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// A file that is open for reading: a real one if there is one, else a member of an archive.
///
/// ```no_run
/// use std::io::BufRead;
///
/// for line in ppfile::File::open("data/story.txt")?.lines() {
///     println!("{}", line?);
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct File(Served<BufReader<std::fs::File>, Reader>);

impl File {
    /// Opens `path` as `ppfopen(path, "rb")` does, except that a directory is refused at once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        vfs::default_tree().open(&os::bytes_of(path.as_ref())).map(Self::new)
    }

    pub(crate) fn new(served: Served<std::fs::File, Reader>) -> Self {
        Self(match served {
            Served::Real(file) => Served::Real(BufReader::new(file)),
            Served::Packed(reader) => Served::Packed(reader),
        })
    }

    /// Whether it comes from an archive.
    pub fn is_packed(&self) -> bool {
        matches!(self.0, Served::Packed(_))
    }
}

/// Runs `$work` on whichever reader `$file` has.
macro_rules! either {
    ($file:expr, $reader:ident => $work:expr) => {
        match &mut $file.0 {
            Served::Real($reader) => $work,
            Served::Packed($reader) => $work,
        }
    };
}

impl Read for File {
    #[inline]
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        either!(self, reader => reader.read(into))
    }

    fn read_to_end(&mut self, into: &mut Vec<u8>) -> io::Result<usize> {
        either!(self, reader => reader.read_to_end(into))
    }
}

impl BufRead for File {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        either!(self, reader => reader.fill_buf())
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        either!(self, reader => reader.consume(count));
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        either!(self, reader => reader.seek(to))
    }
}
