//! POSIX on the merged tree: descriptors, directory streams, the working directory and calls that change names.
//!
//! The `pp` calls, the drop-in header and the preload library all end here.

#[cfg(unix)]
pub mod at;
pub mod descriptor;
pub mod listing;
#[cfg(target_os = "linux")]
pub mod member_copy;
pub mod names;
#[cfg(target_os = "linux")]
pub mod program;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub mod raw_listing;
pub mod stream;
pub mod working_directory;
