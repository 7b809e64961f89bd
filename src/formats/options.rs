//! What a tree knows that formats need in order to read an archive.

use super::custom::CustomFormats;
use super::encoding::NameEncoding;
use super::passwords::Passwords;
use super::tre::cipher::Ciphers;

/// Keys, passwords and the like. Each tree has its own, and opens its archives anew when they change.
#[derive(Clone, Default)]
pub struct ReadOptions {
    /// The ciphers and keys for `.tre` archives.
    pub ciphers: Ciphers,
    /// The passwords for ZIP and 7z archives.
    pub passwords: Passwords,
    /// The encoding of names that are not UTF-8.
    pub name_encoding: NameEncoding,
    /// A ZIP or 7z member larger than this is checked while it is read, and not before its first byte.
    pub precheck_limit: Option<u64>,
    /// The formats that the program has registered.
    pub custom_formats: CustomFormats,
    /// Whether to show only the names that PhysicsFS shows: no `NAME~1` for a duplicate, no folders in a VDF, and
    /// no Rock Ridge names in an ISO image.
    pub physfs_names: bool,
}
