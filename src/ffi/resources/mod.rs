//! Resources by name: the `res_` calls.

// The header declares things in this order, which blank lines keep rustfmt from sorting.
mod sets;

#[cfg(feature = "tads")]
mod tads;

#[cfg(feature = "tetragon")]
mod manager;

#[cfg(feature = "tetragon")]
mod elements;
