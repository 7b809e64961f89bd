//! A member as a source, so that an archive can lie inside another.

use crate::Result;
use crate::formats::{Archive, Entry, Origin, Reader};
use crate::os::Output;
use crate::source::Source;
use std::sync::{Arc, Mutex};

pub struct MemberSource {
    archive: Arc<dyn Archive>,
    entry: Entry,
    name: Vec<u8>,
    /// Readers that stay ready, each with the block that it last decoded. No thread ever waits for one.
    readers: [Mutex<Option<Reader>>; 4],
}

impl MemberSource {
    pub fn new(archive: Arc<dyn Archive>, entry: Entry, name: &[u8]) -> Self {
        Self { archive, entry, name: name.into(), readers: Default::default() }
    }
}

/// The member that a reader reads, as a source called `name`.
pub fn member_source(origin: Origin, name: &[u8]) -> Arc<dyn Source> {
    Arc::new(MemberSource::new(origin.archive, origin.entry, name))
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
        let mut idle = self.readers.iter().find_map(|reader| reader.try_lock().ok());
        let mut spare = None;
        let reader = match idle.as_deref_mut().unwrap_or(&mut spare) {
            Some(reader) => reader,
            empty => empty.insert(Reader::new(self.archive.clone().open(&self.entry)?)),
        };
        reader.set_position(offset);
        reader.read_exact_into(into)
    }

    fn file_id(&self) -> Option<(u64, u64)> {
        self.archive.source().file_id()
    }

    fn is_secret(&self) -> bool {
        self.entry.encrypted || self.archive.source().is_secret()
    }

    fn modified(&self) -> i64 {
        self.archive.times(&self.entry).map_or(0, |times| times.modified)
    }
}
