//! The calls that stand in for the C library's own, with its types.

mod directories;
mod files;
