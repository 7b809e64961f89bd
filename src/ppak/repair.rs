//! `repair`.

use crate::Outcome;
use crate::guard::Guard;
use crate::output::{Output, Progress, count};
use crate::verify::Findings;
use ppfile::name::Shown;
use ppfile::os::is_same_file;
use ppfile::source::{FileSource, Source};
use ppfile::{Error, Result, formats, pack, vfs};
use std::sync::Arc;

pub fn run(path: &[u8], salvage_to: Option<&[u8]>, guard: &Guard, out: &mut Output) -> Result<Outcome> {
    let source: Arc<dyn Source> = Arc::new(FileSource::open(path)?);
    if salvage_to.is_some_and(|new| is_same_file(new, path)) {
        return Err(Error::invalid(path, "what is salvaged must go into another file"));
    }
    let findings = Findings::of(&source)?;
    findings.print(out)?;

    let (result, line) = if findings.is_intact() {
        ("intact", "intact; nothing to do".into())
    } else if formats::find_tre(&source)?.is_some() && restore(path, guard)? {
        ("restored", "restored exactly".into())
    } else if let Some(new) = salvage_to {
        let files = salvage(&source, new, guard)?;
        ("salvaged", format!("left as it is; {} salvaged into {}", count(files, "file"), Shown(new)))
    } else if !findings.is_damaged() {
        ("unreadable", "no damage was found, but not all of it could be checked".into())
    } else {
        ("lost", "cannot be restored, and is left as it is; --salvage NEW_ARCHIVE saves the rest".into())
    };
    out.line(format_args!("{}: {line}", Shown(path)))?;
    let mut report = findings.to_json(path);
    report["result"] = result.into();
    out.report(|| report)?;
    Ok(Outcome::success_if(!matches!(result, "lost" | "unreadable")))
}

/// Replaces the archive with its original bytes, and says whether those could be had.
fn restore(path: &[u8], guard: &Guard) -> Result<bool> {
    let out = guard.replace(path)?;
    // It is opened anew, since another writer may have replaced it while this one waited.
    let Some(source) = out.old()? else { return Ok(false) };
    let Some(volume) = formats::find_tre(&source)? else { return Ok(false) };
    let Some((restored, is_proven_by_parity)) = volume.start_repair(&out)? else { return Ok(false) };
    if !is_proven_by_parity {
        let copy: Arc<dyn Source> = Arc::new(out.source()?);
        let archive = formats::open(&copy, &vfs::options())?;
        if !Findings::of_members(&archive)?.is_intact() {
            return Ok(false);
        }
    }
    restored.finish_repair(&out)?;
    // Windows cannot always rename a file that is open.
    drop(restored);
    source.confirm_unchanged()?;
    out.commit()?;
    Ok(true)
}

/// Packs what can be read, with the same metadata, parity and cipher. Gives the number of files.
fn salvage(source: &Arc<dyn Source>, new: &[u8], guard: &Guard) -> Result<u64> {
    let progress = Progress::new();
    let packed = pack::salvage(new, source, &guard.pack_options(), &progress);
    progress.finish();
    Ok(packed?.files)
}
