//! `embed`.

use crate::cli::Embed;
use crate::guard::Guard;
use crate::output::{Output, Progress, count, text};
use ppfile::error::Context;
use ppfile::formats::script;
use ppfile::name::{self, Shown};
use ppfile::os::{self, Kind};
use ppfile::pack::{self, Patterns};
use ppfile::{Error, Result};
use serde_json::json;

pub fn run(arguments: &Embed, guard: &Guard, out: &mut Output) -> Result<()> {
    let progress = Progress::new();
    let names = choose_files(arguments, guard, &progress)?;
    let warnings = progress.finish();
    let files = names.iter().map(|name| {
        let path = name::join(&arguments.dir, name);
        let content = std::fs::read(os::path_of(&path)).about(path)?;
        Ok((name.clone(), content))
    });

    let script: &[u8] = &arguments.script;
    if script == b"-" {
        return script::write_yaml(files, false, out);
    }
    let changed = script::embed(guard.replace(script)?, files)?;
    let remark = if changed { "" } else { ", unchanged" };
    out.line(format_args!("{}: {}{remark}", Shown(script), count(names.len() as u64, "file")))?;
    out.report(|| json!({ "script": text(script), "files": names.len(), "changed": changed, "warnings": warnings }))
}

/// The paths, below the directory, of the files to embed.
fn choose_files(arguments: &Embed, guard: &Guard, progress: &Progress) -> Result<Vec<Vec<u8>>> {
    let include = Patterns::new(&arguments.include)?;
    let exclude = Patterns::new(&arguments.exclude)?;
    let never = guard.secrets.paths_and(&arguments.script);

    let mut names = Vec::new();
    let mut bytes = 0;
    pack::walk(&arguments.dir, &exclude, &never, progress, |path, status| {
        if status.kind == Kind::File && is_included(path, &include) {
            names.push(path.to_vec());
            bytes += status.size;
        }
        Ok(())
    })?;
    if bytes > script::LARGEST {
        return Err(Error::new(libc::EFBIG, &*arguments.dir, "its files would pass a script's limit of 512 MiB"));
    }
    Ok(names)
}

/// Whether there is no pattern, or one matches the file or a directory above it.
fn is_included(file: &[u8], patterns: &Patterns) -> bool {
    let mut directories = memchr::memchr_iter(b'/', file).map(|end| &file[..end]);
    patterns.is_empty() || patterns.matches(file, false) || directories.any(|dir| patterns.matches(dir, true))
}
