//! Running a job for each file of an archive, on all cores where the format allows.

use parking_lot::Mutex;
use ppfile::formats::{Archive, Entry};
use ppfile::os::Kind;
use ppfile::{Error, Result, threads};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

/// A thread takes this many files, or bytes, at a time.
const BATCH_FILES: usize = 64;
const BATCH_BYTES: u64 = 1 << 20;
/// The walk stays at most this many batches ahead of the threads.
const QUEUED_BATCHES: usize = 4;
const MAX_THREADS: usize = 8;

/// Paths, each with what went wrong there.
pub type Failures = Vec<(Vec<u8>, Error)>;

type Batch = Vec<(Vec<u8>, Entry)>;

/// Walks `archive`. `enter` is called in order for each directory, before `work` is called for any file in it.
///
/// Gives the number of files, and each path that failed with its error, in order of the paths.
pub fn each_file(
    archive: &dyn Archive,
    enter: impl FnMut(&[u8], &Entry) -> Result<()> + Send,
    work: impl Fn(&[u8], &Entry) -> Result<()> + Sync,
) -> Result<(u64, Failures)> {
    let failures = Mutex::new(Failures::new());
    let work_on = |batch: Batch| {
        for (path, entry) in batch {
            if let Err(error) = work(&path, &entry) {
                failures.lock().push((path, error));
            }
        }
    };

    let file_count = if archive.is_solid() {
        // In any other order, or on several threads, the same bytes would be decoded again and again.
        let mut files = Batch::new();
        let file_count = walk(archive, enter, &failures, |path, entry| files.push((path.to_vec(), *entry)))?;
        files.sort_by_key(|(_, entry)| archive.stored_position(entry));
        work_on(files);
        file_count
    } else {
        let (sender, receiver) = sync_channel(QUEUED_BATCHES);
        let receiver = Mutex::new(receiver);
        let walker = Mutex::new(Some((enter, sender)));
        let file_count = Mutex::new(Ok(0));
        // The first thread walks, and joins the others at their work when it has done so.
        threads::run(threads::all_cores().min(MAX_THREADS), &|| {
            let walker = walker.lock().take();
            if let Some((enter, sender)) = walker {
                let mut queue = Queue { sender, work_on, batch: Batch::new(), bytes: 0 };
                *file_count.lock() = walk(archive, enter, &failures, |path, entry| queue.push(path, entry));
                queue.send();
            }
            drain(&receiver, work_on);
        });
        file_count.into_inner()?
    };

    let mut failures = failures.into_inner();
    failures.sort_by(|a, b| a.0.cmp(&b.0));
    Ok((file_count, failures))
}

/// Enters each directory, passes each file to `found`, and gives the number of files.
fn walk(
    archive: &dyn Archive,
    mut enter: impl FnMut(&[u8], &Entry) -> Result<()>,
    failures: &Mutex<Failures>,
    mut found: impl FnMut(&[u8], &Entry),
) -> Result<u64> {
    let mut file_count = 0;
    archive.walk(|path, entry| {
        let outcome = match entry {
            Ok(entry) if entry.kind == Kind::Directory => enter(path, entry),
            Ok(entry) => {
                file_count += 1;
                found(path, entry);
                Ok(())
            }
            Err(error) => Err(error),
        };
        let Err(error) = outcome else { return Ok(true) };
        failures.lock().push((path.to_vec(), error));
        Ok(false)
    })?;
    Ok(file_count)
}

/// Works on batches until the sender is gone.
fn drain(receiver: &Mutex<Receiver<Batch>>, work_on: impl Fn(Batch)) {
    loop {
        let Ok(batch) = receiver.lock().recv() else { return };
        work_on(batch);
    }
}

/// Gathers files into batches for the threads.
struct Queue<Work> {
    sender: SyncSender<Batch>,
    work_on: Work,
    batch: Batch,
    bytes: u64,
}

impl<Work: Fn(Batch)> Queue<Work> {
    fn push(&mut self, path: &[u8], entry: &Entry) {
        self.batch.push((path.to_vec(), *entry));
        self.bytes = self.bytes.saturating_add(entry.size);
        if self.batch.len() == BATCH_FILES || self.bytes >= BATCH_BYTES {
            self.send();
        }
    }

    /// Hands the batch to another thread, or works on it here if they are all behind.
    fn send(&mut self) {
        let sent = self.sender.try_send(std::mem::take(&mut self.batch));
        if let Err(TrySendError::Full(batch) | TrySendError::Disconnected(batch)) = sent {
            (self.work_on)(batch);
        }
        self.bytes = 0;
    }
}
