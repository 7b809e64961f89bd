//! The one error type: an `errno`, the file concerned and the cause.

use crate::name::Shown;
use crate::os;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::{fmt, io};

/// The result of any call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. It prints as `file: cause`.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    errno: i32,
    /// A miss is common, so a name of the usual length needs no allocation of its own.
    file: SmallVec<[u8; 96]>,
    /// Empty for "whatever `errno` means". Misses are common, so their text is made only on demand.
    cause: Cow<'static, str>,
}

impl Error {
    /// A failure with a cause of our own wording.
    pub fn new(errno: i32, file: impl AsRef<[u8]>, cause: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Inner { errno, file: SmallVec::from_slice(file.as_ref()), cause: cause.into() }))
    }

    /// A failure that `errno` describes.
    pub fn os(errno: i32, file: impl AsRef<[u8]>) -> Self {
        Self::new(errno, file, "")
    }

    /// Bytes that are not what their format demands (`EIO`).
    pub fn damaged(file: impl AsRef<[u8]>, cause: impl Into<Cow<'static, str>>) -> Self {
        Self::new(libc::EIO, file, cause)
    }

    /// A request that makes no sense (`EINVAL`).
    pub fn invalid(file: impl AsRef<[u8]>, cause: impl Into<Cow<'static, str>>) -> Self {
        Self::new(libc::EINVAL, file, cause)
    }

    /// Something that needs a Cargo feature which this build lacks (`ENOTSUP`).
    pub fn not_built(file: impl AsRef<[u8]>, feature: &str) -> Self {
        Self::new(libc::ENOTSUP, file, format!("needs the `{feature}` feature, which this build of ppfile lacks"))
    }

    /// An I/O error on `file`. One of ours that travelled inside an [`io::Error`] comes back unchanged.
    pub fn io(file: impl AsRef<[u8]>, error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(ours) => ours,
            Err(other) if other.raw_os_error().is_some() => Self::os(os::errno_of(&other), file),
            Err(other) => Self::new(os::errno_of(&other), file, other.to_string()),
        }
    }

    /// The value that a C caller finds in `errno`.
    pub fn errno(&self) -> i32 {
        self.0.errno
    }

    /// Whether it only says that nothing has that name.
    pub fn is_absent(&self) -> bool {
        os::is_absent(self.errno())
    }

    /// Whether memory was short. That says nothing about the file, so it is no reason to try another or to give up.
    pub fn is_out_of_memory(&self) -> bool {
        self.errno() == libc::ENOMEM
    }

    /// The cause, without the file's name.
    pub fn cause(&self) -> Cow<'_, str> {
        if self.0.cause.is_empty() { os::describe(self.errno()).into() } else { Cow::Borrowed(&self.0.cause) }
    }

    /// The same failure, said of `file` unless it already names one.
    pub fn or_of(mut self, file: &[u8]) -> Self {
        if self.0.file.is_empty() {
            self.0.file = file.into();
        }
        self
    }

    /// The same failure, said of the member `name` of its file.
    pub fn in_member(mut self, name: &[u8]) -> Self {
        self.0.file = [&self.0.file, b": ".as_slice(), name].concat().into();
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.0.file.is_empty() {
            write!(f, "{}: ", Shown(&self.0.file))?;
        }
        Shown(self.cause().as_bytes()).fmt(f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self} (errno {})", self.errno())
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.errno() {
            libc::ENOENT => io::ErrorKind::NotFound,
            libc::EACCES => io::ErrorKind::PermissionDenied,
            libc::EINVAL => io::ErrorKind::InvalidInput,
            libc::EISDIR => io::ErrorKind::IsADirectory,
            libc::ENOTDIR => io::ErrorKind::NotADirectory,
            libc::ENOMEM => io::ErrorKind::OutOfMemory,
            libc::EIO => io::ErrorKind::InvalidData,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

/// Names the file in an [`io::Result`].
pub trait Context<T> {
    /// Turns the error, if any, into one that names `file`.
    fn about(self, file: impl AsRef<[u8]>) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn about(self, file: impl AsRef<[u8]>) -> Result<T> {
        self.map_err(|error| Error::io(file, error))
    }
}
