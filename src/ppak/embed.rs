//! `embed`.

use crate::cli::Embed;
use crate::output::{Output, Progress, count, text};
use ppfile::error::Context;
use ppfile::formats::script;
use ppfile::name::{self, Shown};
use ppfile::os::{self, Kind};
use ppfile::pack::{self, Patterns};
use ppfile::{Error, Result};
use serde_json::json;

pub fn run(arguments: &Embed, out: &mut Output) -> Result<()> {
    let (include, exclude) = (Patterns::new(&arguments.include)?, Patterns::new(&arguments.exclude)?);
    let (mut names, mut bytes, progress) = (Vec::new(), 0, Progress::new());
    pack::walk(&arguments.dir, &exclude, &[&arguments.script], &progress, |path, status| {
        let in_included = || memchr::memchr_iter(b'/', path).any(|end| include.matches(&path[..end], true));
        if status.kind == Kind::File && (include.is_empty() || include.matches(path, false) || in_included()) {
            names.push(path.to_vec());
            bytes += status.size;
        }
        Ok(())
    })?;
    if bytes > script::LARGEST {
        return Err(Error::new(libc::EFBIG, &*arguments.dir, "its files would pass a script's limit of 512 MiB"));
    }
    let files = names.iter().map(|name| {
        let path = name::join(&arguments.dir, name);
        Ok((name.clone(), std::fs::read(os::path_of(&path)).about(path)?))
    });
    if *arguments.script == *b"-" {
        return script::write_yaml(files, false, out);
    }
    let changed = script::embed(&arguments.script, files)?;
    out.line(format_args!(
        "{}: {}{}",
        Shown(&arguments.script),
        count(names.len() as u64, "file"),
        if changed { "" } else { ", unchanged" }
    ))?;
    out.report(|| json!({ "script": text(&arguments.script), "files": names.len(), "changed": changed, "warnings": progress.finish() }))
}
