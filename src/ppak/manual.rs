//! The manual page and the shell completions, both made from the definition of the command line.

use crate::cli::Cli;
use crate::output::{Output, STDOUT};
use clap::CommandFactory;
use clap_mangen::Man;
use ppfile::Result;
use ppfile::error::Context;
use std::io::{self, Write};

pub fn write_completions(shell: clap_complete::Shell, out: &mut Output) -> Result<()> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ppak", &mut script);
    out.write_all(&script).about(STDOUT)
}

/// Writes one page, with a section for each command.
pub fn write_page(out: &mut Output) -> Result<()> {
    let tool = Cli::command().disable_help_subcommand(true);
    write_overview(tool.clone(), out).about(STDOUT)?;
    for command in tool.get_subcommands().filter(|command| !command.is_hide_set()) {
        // A command may refer to the global options, but only the overview describes them.
        let global_options = tool.get_arguments().map(|option| option.clone().hide(true));
        write_section(command.clone().args(global_options), out).about(STDOUT)?;
    }
    Ok(())
}

fn write_overview(tool: clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let page = Man::new(tool);
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)
}

/// Renders a command as a page of its own, then turns that page's sections into paragraphs under one heading.
fn write_section(command: clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let name = command.get_name().to_string();
    let page = Man::new(command.bin_name(format!("ppak {name}")).disable_help_flag(true));
    let mut roff = Vec::new();
    page.render_synopsis_section(&mut roff)?;
    page.render_description_section(&mut roff)?;
    page.render_options_section(&mut roff)?;
    let section = String::from_utf8_lossy(&roff)
        .replace(".SH SYNOPSIS", &format!(".SH \"PPAK {}\"", name.to_uppercase()))
        .replace(".SH DESCRIPTION", ".PP")
        .replace(".SH OPTIONS", ".PP");
    out.write_all(section.as_bytes())
}
