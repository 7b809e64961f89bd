//! The binary interface of PhysicsFS 3, served by ppfile. `docs/physfs.md` says how to use it and where it differs.
//!
//! `exports` holds the C functions. They work on the `state`: a search path of mounts, and a write directory. A mount's
//! content is a `layer`, and a file that a layer opens is a `stream`.
//!
//! Every pointer that an export is given is NULL, or is valid as `physfs.h` describes. The `unsafe` blocks in
//! `exports` rely on that and on nothing else, unless they say so.
#![cfg(target_os = "linux")]
#![allow(non_snake_case, reason = "the exports have PhysicsFS's names")]

mod abi;
mod allocator;
mod archivers;
mod error;
mod exports;
mod handle;
mod layer;
mod mount;
mod name;
mod patches;
mod search;
mod state;
mod stream;
