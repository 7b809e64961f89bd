//! `ppak run`: starts a program that sees into archives.

use ppfile::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: &Arguments, _keys: &crate::cli::Keys) -> Result<crate::Outcome> {
    Err(Error::not_built("ppak run", "preload"))
}
