//! `ppak run`: starts a program that sees into archives.
//!
//! It sets `LD_PRELOAD` and the `PPFILE_` variables, and then becomes the program, whose exit status and signals are
//! therefore its own.

use crate::Outcome;
use crate::cli::Keys;
use clap::ValueHint;
use ppfile::Result;
use std::ffi::OsString;

#[derive(clap::Args)]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), allow(dead_code))]
pub struct Arguments {
    /// Show an archive or a directory at DIR, or without =DIR in the working directory; later ones win
    #[arg(short, long, value_name = "ARCHIVE[=DIR]", value_hint = ValueHint::AnyPath)]
    mount: Vec<OsString>,
    /// Ignore letter case in paths, and take \ for /
    #[arg(long)]
    dos_paths: bool,
    /// Trust that files do not change while the program runs, except by its own writes
    #[arg(long)]
    seal: bool,
    /// Print where each path is looked for, on standard error
    #[arg(long)]
    trace: bool,
    /// Run set-user-ID and set-group-ID programs without their privileges, so that they can be reached
    #[arg(long)]
    unprivileged: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn run(arguments: &Arguments, _keys: &Keys) -> Result<Outcome> {
    let cause = "ppak run needs Linux with glibc; elsewhere, rebuild the program with ppfile_stdio.h";
    Err(ppfile::Error::new(libc::ENOTSUP, arguments.command[0].as_encoded_bytes(), cause))
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn run(arguments: &Arguments, keys: &Keys) -> Result<Outcome> {
    linux::run(arguments, keys)
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod reach;
