//! A stream as bytes that any thread can read by offset, so that ppfile can read an archive from it.

use super::Stream;
use crate::error::{Code, Result};
use parking_lot::Mutex;
use ppfile::os::{Output, Shared};
use ppfile::source::Source;

pub struct StreamSource {
    /// Duplicates that no thread is using. Their mutexes are never locked, and only make them `Sync`.
    spares: Shared<Vec<Mutex<Box<dyn Stream>>>>,
    original: Mutex<Box<dyn Stream>>,
    name: Vec<u8>,
    size: u64,
}

fn read_exactly(stream: &mut dyn Stream, offset: u64, into: &mut [u8]) -> Result<()> {
    stream.seek(offset)?;
    let mut done = 0;
    while done < into.len() {
        match stream.read(Output::new(&mut into[done..]))? {
            0 => return Err(Code::CORRUPT),
            count => done += count,
        }
    }
    Ok(())
}

impl StreamSource {
    pub fn new(name: &[u8], mut stream: Box<dyn Stream>) -> Result<Self> {
        let size = stream.length()?;
        Ok(Self { spares: Shared::new(Vec::new()), original: Mutex::new(stream), name: name.into(), size })
    }

    /// Reads with the original, or with a duplicate while another thread has that.
    fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        if let Some(mut original) = self.original.try_lock() {
            return read_exactly(&mut **original, offset, into);
        }
        let mut spare = match self.spares.write(Vec::pop) {
            Some(spare) => spare.into_inner(),
            None => {
                let mut original = self.original.lock();
                match original.duplicate() {
                    Ok(duplicate) => duplicate,
                    Err(_) => return read_exactly(&mut **original, offset, into),
                }
            }
        };
        read_exactly(&mut *spare, offset, into)?;
        self.spares.write(|spares| spares.push(Mutex::new(spare)));
        Ok(())
    }
}

impl Source for StreamSource {
    fn name(&self) -> &[u8] {
        &self.name
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> ppfile::Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        let into = into.zeroed();
        self.read(offset, into)?;
        Ok(into)
    }
}
