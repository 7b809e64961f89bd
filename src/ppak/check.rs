//! `check`.

use crate::Outcome;
use crate::output::{Output, complain, count, text};
use ppfile::name::Shown;
use ppfile::resources::tetragon::{Family, Manager};
use ppfile::resources::{Options, ResourceSet};
use ppfile::{Error, Result};
use serde_json::json;
use std::collections::BTreeSet;

/// An ID as a quoted DOT string. In a label, a backslash or an ampersand would otherwise start an escape.
fn quoted(id: &[u8]) -> String {
    format!("\"{}\"", Shown(id).to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

fn draw(manager: &Manager, out: &mut Output) -> Result<()> {
    out.line("digraph resources {\n  rankdir=LR;")?;
    for id in (0..).map_while(|index| manager.name_at(index)).map(|id| id.to_bytes()) {
        let shape = match manager.describe(id)?.0 {
            Family::Entity => "box",
            Family::List => "tab",
            Family::Text => "note",
            Family::Media => "ellipse",
            _ => "component",
        };
        let references = manager.references(id);
        out.line(format_args!(
            "  {} [shape={shape}{}];",
            quoted(id),
            if references.is_ok() { "" } else { ", color=red" }
        ))?;
        for target in references.iter().flatten().map(|reference| reference.resource()).collect::<BTreeSet<_>>() {
            let Ok(members) = manager.members(target.as_bytes()) else {
                out.line(format_args!(
                    "  {0} [style=dashed, color=red];\n  {1} -> {0} [color=red];",
                    quoted(target.as_bytes()),
                    quoted(id)
                ))?;
                continue;
            };
            members
                .into_iter()
                .try_for_each(|member| out.line(format_args!("  {} -> {};", quoted(id), quoted(member.to_bytes()))))?;
        }
    }
    out.line("}")
}

pub fn run(index: &[u8], dot: bool, default_locale: String, out: &mut Output) -> Result<Outcome> {
    let ResourceSet::Tetragon(manager) = ResourceSet::open(index, &Options { default_locale, ..Options::default() })?
    else {
        return Err(Error::invalid(index, "a TADS game, not a Tetragon index"));
    };
    let mut problems = manager.check();
    problems.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let here = ppfile::os::real_path(b"").map(|here| [&here[..], b"/"].concat()).unwrap_or_default();
    let mut described = Vec::new();
    for problem in &problems {
        let [id, file, message] = [&problem.resource, &problem.file, &problem.message].map(|text| text.to_bytes());
        let (file, kind) = (file.strip_prefix(&here[..]).unwrap_or(file), problem.kind.name());
        let severity = if problem.kind.is_harmless() { "warning" } else { "error" };
        let subject = if id.is_empty() { String::new() } else { format!("{}: ", Shown(id)) };
        let line = format!("{}:{}: {severity}: {subject}{} [{kind}]", Shown(file), problem.line, Shown(message));
        if dot {
            complain(line)
        } else {
            out.line(line)?
        }
        described.push(json!({ "kind": kind, "severity": severity, "id": text(id), "file": text(file), "line": problem.line, "message": text(message) }));
    }
    let errors = problems.iter().filter(|problem| !problem.kind.is_harmless()).count() as u64;
    if dot {
        return draw(&manager, out).map(|()| Outcome::Success);
    }
    let warnings = problems.len() as u64 - errors;
    out.line(format_args!(
        "{}, {}, {}",
        count(manager.count() as u64, "resource"),
        count(errors, "error"),
        count(warnings, "warning")
    ))?;
    out.report(|| json!({ "resources": manager.count(), "problems": described })).map(|()| (errors == 0).into())
}
