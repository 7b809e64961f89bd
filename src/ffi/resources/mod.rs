//! Resources by name: the `res_` calls.
//!
//! # Safety
//! Every `unsafe` block in these modules relies on the same promises of the caller. A pointer is NULL or valid for the
//! call. A string is terminated. A set has come from `res_set_open` and has not been closed, and an element has come
//! from such a set.

// The header declares things in this order, which blank lines keep rustfmt from sorting.
pub(super) mod sets;

#[cfg(any(feature = "tads", feature = "blorb"))]
mod games;

#[cfg(feature = "tetragon")]
mod manager;

#[cfg(feature = "tetragon")]
mod parsers;

#[cfg(feature = "tetragon")]
mod elements;
