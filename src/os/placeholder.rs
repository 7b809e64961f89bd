//! Real directories that stand in for packed ones, which the system cannot enter or open.

/// The absolute path of the packed directory that is the working directory, if it is one.
#[inline]
pub fn packed_working_directory() -> Option<Vec<u8>> {
    None
}
