//! `ppak`: builds, inspects and repairs archives. See `docs/ppak.md`.

mod bundle;
mod check;
mod cli;
mod embed;
mod extract;
mod inspect;
mod keys;
mod legacy;
mod output;
mod pack;
mod plugin;
mod repair;
mod run;
mod single_file;
mod verify;
mod workers;

use clap::{CommandFactory, Parser};
use cli::{Cli, Command};
use output::Output;
use ppfile::Result;
use ppfile::error::Context;
use ppfile::formats::tads::Generation;
use std::process::ExitCode;

/// How a command ended, short of an error that has yet to be printed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success = 0,
    Failure = 1,
    WrongCall = 2,
}

impl From<bool> for Outcome {
    fn from(succeeded: bool) -> Self {
        if succeeded { Self::Success } else { Self::Failure }
    }
}

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let invoked_as = arguments
        .first()
        .and_then(|program| std::path::Path::new(program).file_stem())
        .map(|name| name.to_ascii_lowercase());
    if let Some(tool) = invoked_as.filter(|name| name == "tadsrsc" || name == "t3res") {
        arguments.splice(..1, ["ppak".into(), tool]);
    }
    let cli = Cli::parse_from(arguments);
    let mut out = Output::new(cli.json);
    let outcome = run(cli, &mut out).and_then(|outcome| out.flush().map(|()| outcome));
    ExitCode::from(outcome.unwrap_or_else(|error| out.fail(&error)) as u8)
}

fn run(cli: Cli, out: &mut Output) -> Result<Outcome> {
    let keys = keys::load(&cli.keys)?;
    let done = |()| Outcome::Success;
    match cli.command {
        Command::Pack(arguments) => pack::run(&arguments, keys, &cli.keys, out).map(done),
        Command::Run(arguments) => run::run(&arguments, &cli.keys),
        Command::Ls { archive, long } => inspect::list(&archive, long, out),
        Command::Cat { archive, name } => inspect::cat(&archive, &name, out).map(done),
        Command::Extract { archive, dir } => extract::run(&archive, &dir, out),
        Command::Info { archive } => inspect::info(&archive, out).map(done),
        Command::Verify { archive } => verify::run(&archive, out),
        Command::Repair { archive, salvage } => repair::run(&archive, salvage.as_deref(), out),
        Command::Which(arguments) => inspect::which(&arguments, out),
        Command::Keygen { file } => keys::generate(&file).map(done),
        Command::Append { program, archive, output } => {
            single_file::append(&program, &archive, output.as_ref().unwrap_or(&program)).map(done)
        }
        Command::CSource { archive, output, name } => single_file::c_source(&archive, &output, &name).map(done),
        Command::Add { game, items, no_recurse } => bundle::add(&game, &items, !no_recurse, out).map(done),
        Command::Rm { game, names } => bundle::remove(&game, &names, out).map(done),
        Command::Tadsrsc { arguments } => legacy::run(Generation::Tads2, &arguments, out),
        Command::T3res { arguments } => legacy::run(Generation::Tads3, &arguments, out),
        Command::Embed(arguments) => embed::run(&arguments, out).map(done),
        Command::Check { index, dot, default_locale } => check::run(&index, dot, default_locale, out),
        Command::Man => write_manual(out).about("standard output").map(done),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ppak", &mut script);
            std::io::Write::write_all(out, &script).about("standard output").map(done)
        }
    }
}

/// One page, with a section for each command.
fn write_manual(out: &mut dyn std::io::Write) -> std::io::Result<()> {
    let mut tool = Cli::command().disable_help_subcommand(true);
    let commands: Vec<_> = tool.get_subcommands().filter(|command| !command.is_hide_set()).cloned().collect();
    tool.build();
    let page = clap_mangen::Man::new(tool);
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    for command in commands {
        let (heading, mut text) = (format!(".SH \"PPAK {}\"", command.get_name().to_uppercase()), Vec::new());
        let page = clap_mangen::Man::new(
            command.clone().bin_name(format!("ppak {}", command.get_name())).disable_help_flag(true),
        );
        page.render_synopsis_section(&mut text)?;
        page.render_description_section(&mut text)?;
        page.render_options_section(&mut text)?;
        let text = String::from_utf8_lossy(&text).replace(".SH SYNOPSIS", &heading);
        out.write_all(text.replace(".SH DESCRIPTION", ".PP").replace(".SH OPTIONS", ".PP").as_bytes())?;
    }
    Ok(())
}
