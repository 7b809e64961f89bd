//! A file that ppfile reads: a member of an archive, or all of a source.

use super::{Stream, repeat};
use crate::error::{Code, Result};
use ppfile::formats::{Archive, Entry, Reader, Verbatim};
use ppfile::os::Output;
use ppfile::source::{Slice, Source};
use std::sync::Arc;

enum Origin {
    Archive(Arc<dyn Archive>, Entry),
    Source(Arc<dyn Source>),
}

pub struct Member {
    reader: Reader,
    origin: Origin,
}

impl Member {
    pub fn open(archive: Arc<dyn Archive>, entry: Entry) -> Result<Self> {
        Ok(Self { reader: Reader::new(archive.clone().open(&entry)?), origin: Origin::Archive(archive, entry) })
    }

    pub fn whole(source: Arc<dyn Source>) -> Result<Self> {
        let all = Slice::new(source.clone(), 0, source.size())?;
        Ok(Self { reader: Reader::new(Box::new(Verbatim(all))), origin: Origin::Source(source) })
    }
}

impl Stream for Member {
    fn read(&mut self, into: &mut Output) -> Result<usize> {
        repeat(into.len(), |done| Ok(self.reader.read_into(&mut into[done..])?))
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        if position > self.reader.size() {
            return Err(Code::PAST_END);
        }
        self.reader.set_position(position);
        Ok(())
    }

    fn tell(&mut self) -> Result<u64> {
        Ok(self.reader.position())
    }

    fn length(&mut self) -> Result<u64> {
        Ok(self.reader.size())
    }

    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(match &self.origin {
            Origin::Archive(archive, entry) => Self::open(archive.clone(), *entry)?,
            Origin::Source(source) => Self::whole(source.clone())?,
        }))
    }

    fn has_own_buffer(&self) -> bool {
        true
    }
}
