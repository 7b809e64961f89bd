//! A member as a source, so that an archive can lie inside another.

use crate::Result;
use crate::formats::{Archive, Entry};
use crate::os::Output;
use crate::os::Shared;
use crate::source::Source;
use crate::stream::Reader;
use parking_lot::Mutex;
use std::sync::Arc;

/// Readers that stay ready, each with the block that it last decoded.
const MOST_IDLE: usize = 4;

pub struct MemberSource {
    archive: Arc<dyn Archive>,
    entry: Entry,
    name: Vec<u8>,
    /// A thread takes one out to use it. The mutex is never locked; it only makes a reader `Sync` while it waits.
    idle: Shared<Vec<Mutex<Reader>>>,
}

impl MemberSource {
    pub fn new(archive: Arc<dyn Archive>, entry: Entry, name: &[u8]) -> Self {
        Self { archive, entry, name: name.into(), idle: Shared::new(Vec::new()) }
    }
}

impl Source for MemberSource {
    fn name(&self) -> &[u8] {
        &self.name
    }

    fn size(&self) -> u64 {
        self.entry.size
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        let mut reader = match self.idle.write(Vec::pop) {
            Some(idle) => idle.into_inner(),
            None => Reader::new(self.archive.clone().open(&self.entry)?),
        };
        reader.set_position(offset);
        let into = into.zeroed();
        let mut done = 0;
        while done < into.len() {
            done += reader.read_some(&mut into[done..])?;
        }
        drop(self.idle.write(|idle| {
            idle.push(Mutex::new(reader));
            (idle.len() > MOST_IDLE).then(|| idle.remove(0))
        }));
        Ok(into)
    }

    fn is_secret(&self) -> bool {
        self.entry.encrypted || self.archive.source().is_secret()
    }

    fn modified(&self) -> i64 {
        self.archive.times(&self.entry).map_or(0, |times| times.modified)
    }
}
