//! The calls that stand in for the C library's own, with its types.
//!
//! `calls.h` (or `windows.c`) has the C library's signatures. It lets the C library try first, and asks the functions
//! here, which `internal.h` declares, only when that finds nothing.

mod directories;
mod files;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod places;
#[cfg(windows)]
mod windows;
