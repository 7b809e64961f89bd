//! `pack` and `diff`.

use crate::cli::{Diff, Pack, Packing};
use crate::guard::Guard;
use crate::keys::Chosen;
use crate::output::{Output, Progress, count, text};
use ppfile::error::Context;
use ppfile::formats::tre::Compression;
use ppfile::name::Shown;
use ppfile::pack::{self, Input, Observer, Options, Patterns, Totals};
use ppfile::{Result, os};
use serde_json::json;

pub fn run(arguments: &Pack, cipher: Chosen, guard: &Guard, out: &mut Output) -> Result<()> {
    let options = options(&arguments.packing, cipher, guard)?;
    let inputs: Vec<_> = arguments.inputs.iter().map(|path| Input::at(path)).collect::<Result<_>>()?;
    let archive = &arguments.archive;
    write_and_report(archive, out, |observer| pack::pack(archive, &inputs, &options, observer))
}

pub fn diff(arguments: &Diff, cipher: Chosen, guard: &Guard, out: &mut Output) -> Result<()> {
    let options = options(&arguments.packing, cipher, guard)?;
    let old = Input::at(&arguments.old)?;
    let new = Input::at(&arguments.new)?;
    let patch = &arguments.patch;
    write_and_report(patch, out, |observer| pack::diff(&old, &new, patch, &options, observer))
}

fn options(packing: &Packing, cipher: Chosen, guard: &Guard) -> Result<Options> {
    let compression = if packing.fast {
        Compression::Fast
    } else if packing.best {
        Compression::Best
    } else {
        Compression::Default
    };
    Ok(Options {
        metadata: metadata(packing),
        compression,
        store: packing.store,
        recompress: packing.recompress,
        compress: Patterns::new(&packing.compress)?,
        no_compress: Patterns::new(&packing.no_compress)?,
        parity_percent: packing.parity,
        cipher,
        decrypt: packing.decrypt,
        encrypt: Patterns::new(&packing.encrypt)?,
        exclude: Patterns::new(&packing.exclude)?,
        ..guard.pack_options()
    })
}

/// The header's fields that the command line sets.
fn metadata(packing: &Packing) -> Vec<(String, String)> {
    let fields = [
        ("name", packing.name.clone()),
        ("version", packing.game_version.clone()),
        ("copyright", packing.copyright.clone()),
        ("requires", packing.requires.map(|version| version.to_string())),
        ("recommends", packing.recommends.map(|version| version.to_string())),
    ];
    let mut pairs = packing.meta.clone();
    for (key, value) in fields {
        if let Some(value) = value {
            pairs.push((key.into(), value));
        }
    }
    pairs
}

fn write_and_report(
    archive: &[u8],
    out: &mut Output,
    write: impl FnOnce(&dyn Observer) -> Result<Totals>,
) -> Result<()> {
    let progress = Progress::new();
    let written = write(&progress);
    let warnings = progress.finish();
    let Totals { files, bytes, deletions } = written?;
    let size = os::status(archive).about(archive)?.size;

    let mut line = format!("{}: {}, {} in {size}", Shown(archive), count(files, "file"), count(bytes, "byte"));
    if deletions > 0 {
        line += &format!(", {}", count(deletions, "deletion"));
    }
    out.line(line)?;
    out.report(|| {
        json!({
            "archive": text(archive),
            "files": files,
            "bytes": bytes,
            "deletions": deletions,
            "size": size,
            "warnings": warnings,
        })
    })
}
