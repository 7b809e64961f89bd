//! `repair`.

use crate::Outcome;
use crate::output::{Output, Progress, count};
use crate::verify::Findings;
use ppfile::formats;
use ppfile::formats::tre::Volume;
use ppfile::name::Shown;
use ppfile::pack::{self, Options};
use ppfile::source::{FileSource, Replacement, Source};
use ppfile::{Error, Result, os};
use std::sync::Arc;

/// Replaces the archive with its original bytes, and says whether those could be had.
fn restore(source: &Arc<dyn Source>) -> Result<bool> {
    let Some(volume) = Volume::find(source)? else { return Ok(false) };
    let out = Replacement::new(source.name())?;
    let Some((restored, is_proven)) = volume.start_repair(&out)? else { return Ok(false) };
    if !is_proven {
        let copy: Arc<dyn Source> = Arc::new(out.source()?);
        if !Findings::of_members(&formats::open(&copy, &ppfile::vfs::options())?)?.is_intact() {
            return Ok(false);
        }
    }
    restored.finish_repair(&out)?;
    drop(restored);
    source.confirm_unchanged()?;
    out.commit().map(|()| true)
}

/// Packs what can be read, with the same metadata, parity and cipher. Gives the number of files.
fn salvage(source: &Arc<dyn Source>, new: &[u8]) -> Result<u64> {
    let progress = Progress::new();
    let packed = pack::salvage(new, source, &Options::default(), &progress);
    progress.finish();
    packed.map(|totals| totals.files)
}

pub fn run(path: &[u8], new: Option<&[u8]>, out: &mut Output) -> Result<Outcome> {
    let file = FileSource::open(path)?;
    if new.is_some_and(|new| os::status(new).is_ok_and(|status| status.id == file.opened().id)) {
        return Err(Error::invalid(path, "what is salvaged must go into another file"));
    }
    let source: Arc<dyn Source> = Arc::new(file);
    let findings = Findings::of(&source)?;
    findings.print(out)?;
    let (result, line) = match new {
        _ if findings.is_intact() => ("intact", "intact; nothing to do".into()),
        _ if restore(&source)? => ("restored", "restored exactly".into()),
        Some(new) => (
            "salvaged",
            format!("left as it is; {} salvaged into {}", count(salvage(&source, new)?, "file"), Shown(new)),
        ),
        None => ("lost", "cannot be restored, and is left as it is; --salvage NEW_ARCHIVE saves the rest".to_string()),
    };
    out.line(format_args!("{}: {line}", Shown(path)))?;
    let mut report = findings.to_json(path);
    report["result"] = result.into();
    out.report(|| report).map(|()| (result != "lost").into())
}
