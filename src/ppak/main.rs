//! `ppak`: builds, inspects and repairs archives. See `docs/ppak.md`.

mod append;
mod c_source;
mod check;
mod cli;
mod edit;
mod embed;
mod extract;
mod guard;
mod inspect;
mod items;
mod keys;
mod legacy;
mod list;
mod manual;
mod output;
mod pack;
mod plugin;
mod repair;
mod run;
mod tads;
mod verify;
mod workers;

use clap::Parser;
use cli::{Cli, Command};
use guard::Guard;
use output::Output;
use ppfile::Result;
use ppfile::formats::tads::Generation;
use std::ffi::OsString;
use std::process::ExitCode;

/// How a command ended, short of an error that has yet to be printed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success = 0,
    Failure = 1,
    WrongCall = 2,
}

impl Outcome {
    fn success_if(succeeded: bool) -> Self {
        if succeeded { Self::Success } else { Self::Failure }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(arguments());
    let mut out = Output::new(cli.json);
    let result = run(cli, &mut out).and_then(|outcome| {
        out.flush()?;
        Ok(outcome)
    });
    match result {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            out.fail(&error);
            ExitCode::from(Outcome::Failure as u8)
        }
    }
}

/// The command line. Run through a link named `tadsrsc` or `t3res`, that name is the command.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let program = arguments.first().and_then(|program| std::path::Path::new(program).file_stem());
    let program = program.unwrap_or_default().to_ascii_lowercase();
    if program == "tadsrsc" || program == "t3res" {
        arguments.splice(..1, ["ppak".into(), program]);
    }
    arguments
}

fn run(cli: Cli, out: &mut Output) -> Result<Outcome> {
    let cipher = keys::load(&cli.keys)?;
    let guard = &Guard::new(&cli);
    match cli.command {
        Command::Pack(arguments) => pack::run(&arguments, cipher, guard, out)?,
        Command::Diff(arguments) => pack::diff(&arguments, cipher, guard, out)?,
        Command::Cat { archive, name } => inspect::cat(&archive, &name, out)?,
        Command::Info { archive } => inspect::info(&archive, out)?,
        Command::Which(arguments) => inspect::which(&arguments, out)?,
        Command::Keygen { file } => keys::generate(&file)?,
        Command::Append(arguments) => append::run(&arguments, guard)?,
        Command::CSource(arguments) => c_source::run(&arguments, guard)?,
        Command::Add { archive, items, no_recurse } => edit::add(&archive, &items, !no_recurse, guard, out)?,
        Command::Rm { archive, names } => edit::remove(&archive, &names, guard, out)?,
        Command::Embed(arguments) => embed::run(&arguments, guard, out)?,
        Command::Man => manual::write_page(out)?,
        Command::Completions { shell } => manual::write_completions(shell, out)?,

        // These can fail with a report instead of an error.
        Command::Run(arguments) => return run::run(&arguments, &cli.keys),
        Command::Ls(arguments) => return list::run(&arguments, out),
        Command::Extract { archive, dir } => return extract::run(&archive, &dir, guard, out),
        Command::Verify { archive } => return verify::run(&archive, out),
        Command::Repair { archive, salvage } => return repair::run(&archive, salvage.as_deref(), guard, out),
        Command::Tadsrsc { arguments } => return legacy::run(Generation::Tads2, &arguments, guard, out),
        Command::T3res { arguments } => return legacy::run(Generation::Tads3, &arguments, guard, out),
        Command::Check { index, dot, default_locale } => return check::run(&index, dot, default_locale, out),
    }
    Ok(Outcome::Success)
}
