//! Reading a 7z's header, which lists its files and its blocks.

use super::keys::library_password;
use crate::formats::passwords::Passwords;
use crate::formats::source_reader::SourceReader;
use crate::source::{Source, check_memory};
use crate::{Error, Result};
use sevenz_rust2::{Error as LibraryError, Password};
use std::io;

pub use sevenz_rust2::Archive as Header;

pub const SIGNATURE: &[u8] = b"7z\xbc\xaf\x27\x1c";

/// The limit in KiB for the decoded header, and for the dictionary of its decoder.
const MOST_HEADER_KIB: usize = 256 << 10;
/// The library aborts if it cannot allocate the 64 KiB from which it decodes a header. A dictionary comes first.
const BUFFER_BYTES: usize = 256 << 10;

/// Reads the header, trying each password if it is encrypted.
pub fn read(source: &dyn Source, passwords: &Passwords) -> Result<Header> {
    check_extent(source)?;
    check_memory(BUFFER_BYTES)?;
    let attempt = |password| Header::read_with_memory_limit(&mut SourceReader::new(source), &password, MOST_HEADER_KIB);
    match attempt(Password::empty()) {
        Err(LibraryError::PasswordRequired) => {}
        outcome => return outcome.map_err(|error| failure(source, error)),
    }
    // Nothing tells a wrong password from damage: either gives bytes that do not parse.
    let header = passwords
        .iter()
        .map(|password| attempt(library_password(password)).map_err(|error| failure(source, error)))
        .find(|outcome| outcome.as_ref().err().is_none_or(Error::is_out_of_memory));
    source.confirm_unchanged()?;
    header.unwrap_or_else(|| Err(super::keys::locked(source, passwords)))
}

/// The first 32 bytes say where the header is, which is at the end of the archive.
fn check_extent(source: &dyn Source) -> Result<()> {
    let offset = u64::from_le_bytes(source.read_array(12)?);
    let len = u64::from_le_bytes(source.read_array(20)?);
    if offset == 0 && len == 0 && source.size() > sevenz_rust2::SIGNATURE_HEADER_SIZE {
        return Err(Error::damaged(source.name(), "it has no header: the program that wrote it did not finish"));
    }
    source.check_range(offset.saturating_add(sevenz_rust2::SIGNATURE_HEADER_SIZE), len).map_err(|_| {
        let cause = "its header lies past the end of the file: it is truncated, or one volume of a split 7z";
        Error::damaged(source.name(), cause)
    })
}

/// One of the library's errors in words. The library itself prints them as Rust values.
pub fn failure(source: &dyn Source, error: LibraryError) -> Error {
    let damaged = |cause: &str| Error::damaged(source.name(), format!("the 7z structure is damaged: {cause}"));
    let unsupported = |what: &str| Error::new(libc::ENOTSUP, source.name(), format!("not supported in a 7z: {what}"));
    match error {
        LibraryError::Io(error, _) | LibraryError::MaybeBadPassword(error) => match error.downcast::<Error>() {
            Ok(ours) => ours,
            Err(other) if other.kind() == io::ErrorKind::OutOfMemory => Error::os(libc::ENOMEM, source.name()),
            Err(other) if other.get_ref().is_some_and(|inner| inner.is::<LibraryError>()) => {
                damaged("a checksum is wrong")
            }
            Err(other) => damaged(&other.to_string()),
        },
        LibraryError::ChecksumVerificationFailed | LibraryError::NextHeaderCrcMismatch => {
            damaged("a checksum is wrong")
        }
        // The library has no error of its own for a lack of memory.
        LibraryError::Other(cause) if cause.starts_with("cannot allocate") => Error::os(libc::ENOMEM, source.name()),
        LibraryError::Other(cause) => damaged(&cause),
        LibraryError::UnsupportedVersion { major, minor } => unsupported(&format!("version {major}.{minor}")),
        LibraryError::UnsupportedCompressionMethod(method) => unsupported(&format!("the method {method}")),
        LibraryError::Unsupported(what) => unsupported(&what),
        LibraryError::ExternalUnsupported => unsupported("a header in several parts"),
        LibraryError::MaxMemLimited { max_kb, .. } => {
            unsupported(&format!("a header or dictionary of more than {} MiB", max_kb >> 10))
        }
        _ => damaged("a part of the header does not end where it should"),
    }
}
