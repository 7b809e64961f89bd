//! `check`.

use crate::Outcome;
use crate::output::{Output, complain, count, text};
use ppfile::name::Shown;
use ppfile::resources::tetragon::{Family, Manager, Problem};
use ppfile::resources::{Options, ResourceSet};
use ppfile::{Error, Result, os};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub fn run(index: &[u8], dot: bool, default_locale: String, out: &mut Output) -> Result<Outcome> {
    let options = Options { default_locale, ..Options::default() };
    let ResourceSet::Tetragon(manager) = ResourceSet::open(index, &options)? else {
        return Err(Error::invalid(index, "a game's resource file, not a Tetragon index"));
    };
    let mut problems = manager.check();
    problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));

    let here = os::real_path(b"").map(|here| [&here[..], b"/"].concat()).unwrap_or_default();
    let (lines, described): (Vec<_>, Vec<_>) = problems.iter().map(|problem| describe(problem, &here)).unzip();
    if dot {
        lines.iter().for_each(complain);
        draw(&manager, out)?;
        return Ok(Outcome::Success);
    }

    for line in &lines {
        out.line(line)?;
    }
    let warnings = problems.iter().filter(|problem| problem.kind.is_harmless()).count() as u64;
    let errors = problems.len() as u64 - warnings;
    let totals = [count(manager.count() as u64, "resource"), count(errors, "error"), count(warnings, "warning")];
    out.line(totals.join(", "))?;
    out.report(|| json!({ "resources": manager.count(), "problems": described }))?;
    Ok(Outcome::success_if(errors == 0))
}

/// A problem as a compiler would print it, and as JSON. A file below the directory `here` is named from there.
fn describe(problem: &Problem, here: &[u8]) -> (String, Value) {
    let id = problem.resource.to_bytes();
    let message = problem.message.to_bytes();
    let file = problem.file.to_bytes();
    let file = file.strip_prefix(here).unwrap_or(file);
    let kind = problem.kind.name();
    let severity = if problem.kind.is_harmless() { "warning" } else { "error" };
    let subject = if id.is_empty() { String::new() } else { format!("{}: ", Shown(id)) };

    let line = format!("{}:{}: {severity}: {subject}{} [{kind}]", Shown(file), problem.line, Shown(message));
    let value = json!({
        "kind": kind,
        "severity": severity,
        "id": text(id),
        "file": text(file),
        "line": problem.line,
        "message": text(message),
    });
    (line, value)
}

/// Prints the graph of references for Graphviz.
fn draw(manager: &Manager, out: &mut Output) -> Result<()> {
    out.line("digraph resources {\n  rankdir=LR;")?;
    for id in (0..).map_while(|index| manager.name_at(index)) {
        draw_resource(manager, id.to_bytes(), out)?;
    }
    out.line("}")
}

/// Prints one node and the edges that leave it. What is broken or missing is red.
fn draw_resource(manager: &Manager, id: &[u8], out: &mut Output) -> Result<()> {
    let node = quoted(id);
    let (family, ..) = manager.describe(id)?;
    let shape = match family {
        Family::Entity => "box",
        Family::List => "tab",
        Family::Text => "note",
        Family::Media => "ellipse",
        _ => "component",
    };
    let Ok(references) = manager.references(id) else {
        return out.line(format_args!("  {node} [shape={shape}, color=red];"));
    };
    out.line(format_args!("  {node} [shape={shape}];"))?;

    let targets: BTreeSet<_> = references.iter().map(|reference| reference.resource()).collect();
    for target in targets {
        if let Ok(members) = manager.members(target.as_bytes()) {
            for member in members {
                out.line(format_args!("  {node} -> {};", quoted(member.to_bytes())))?;
            }
        } else {
            let missing = quoted(target.as_bytes());
            out.line(format_args!("  {missing} [style=dashed, color=red];"))?;
            out.line(format_args!("  {node} -> {missing} [color=red];"))?;
        }
    }
    Ok(())
}

/// An ID as a quoted DOT string. In a label, a backslash or an ampersand would otherwise start an escape.
fn quoted(id: &[u8]) -> String {
    let escaped = Shown(id).to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{escaped}\"")
}
