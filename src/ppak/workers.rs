//! Running a job for each file of an archive on all cores.

use ppfile::formats::{Archive, Entry};
use ppfile::os::Kind;
use ppfile::{Error, Result};
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

/// A thread takes this many files, or bytes, at a time.
const BATCH_FILES: usize = 64;
const BATCH_BYTES: u64 = 1 << 20;

/// Paths, each with what went wrong there.
pub type Failures = Vec<(Vec<u8>, Error)>;

/// Walks `archive`. `enter` is called in order for each directory, before `work` is called for any file in it.
///
/// Gives the number of files, and each path that failed with its error, in order of the paths.
pub fn each_file(
    archive: &dyn Archive,
    mut enter: impl FnMut(&[u8], &Entry) -> Result<()>,
    work: impl Fn(&[u8], &Entry) -> Result<()> + Sync,
) -> Result<(u64, Failures)> {
    let (sender, receiver) = sync_channel::<Vec<(Vec<u8>, Entry)>>(4);
    let (receiver, failures, mut files) = (Mutex::new(receiver), Mutex::new(Vec::new()), 0);
    let note = |path: &[u8], outcome: Result<()>| {
        outcome.map_err(|error| failures.lock().map(|mut all| all.push((path.to_vec(), error))).ok()).is_ok()
    };
    let next = || receiver.lock().ok()?.recv().ok();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from).min(8) {
            scope.spawn(|| {
                std::iter::from_fn(next).flatten().for_each(|(path, entry)| _ = note(&path, work(&path, &entry)))
            });
        }
        let (sender, mut batch, mut bytes) = (sender, Vec::new(), 0u64);
        let walked = archive.walk(|path, entry| match entry {
            Ok(entry) if entry.kind != Kind::Directory => {
                batch.push((path.to_vec(), *entry));
                (files, bytes) = (files + 1, bytes.saturating_add(entry.size));
                if batch.len() == BATCH_FILES || bytes >= BATCH_BYTES {
                    (_, bytes) = (sender.send(std::mem::take(&mut batch)), 0);
                }
                Ok(false)
            }
            entry => Ok(note(path, entry.and_then(|entry| enter(path, entry)))),
        });
        let _ = sender.send(batch);
        walked
    })?;
    let mut failures = failures.into_inner().unwrap_or_default();
    failures.sort_by(|a, b| a.0.cmp(&b.0));
    Ok((files, failures))
}
