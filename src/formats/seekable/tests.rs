//! How much is decoded, counted with a decoder that makes each byte from its offset.

use super::*;
use crate::formats::{ReadOptions, Reader};
use crate::source::{Bytes, MemorySource};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

const MIB: u64 = 1 << 20;

#[derive(Default)]
struct Counts {
    decoded: AtomicU64,
    is_overwritten: AtomicBool,
}

#[derive(Clone)]
struct Pattern {
    offset: u64,
    size: u64,
    has_checkpoints: bool,
    counts: Arc<Counts>,
}

/// The bytes are alike for 1,000 at a time, which keeps unoptimised tests quick.
fn fill(mut offset: u64, mut into: &mut [u8]) {
    while !into.is_empty() {
        let len = into.len().min(1000 - (offset % 1000) as usize);
        into.split_off_mut(..len).unwrap().fill((offset / 1000 % 251) as u8);
        offset += len as u64;
    }
}

fn expected(range: &Range<u64>) -> Vec<u8> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    fill(range.start, &mut bytes);
    bytes
}

impl Read for Pattern {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = into.len().min((self.size - self.offset) as usize);
        let shift = if self.counts.is_overwritten.load(Relaxed) { 1000 } else { 0 };
        fill(self.offset + shift, &mut into[..len]);
        self.offset += len as u64;
        self.counts.decoded.fetch_add(len as u64, Relaxed);
        Ok(len)
    }
}

impl Decoder for Pattern {
    fn checkpoint(&self) -> Option<Arc<dyn Checkpoint>> {
        if self.has_checkpoints { Some(Arc::new(self.clone())) } else { None }
    }
}

impl Checkpoint for Pattern {
    fn resume(&self) -> Result<Box<dyn Decoder>> {
        Ok(Box::new(self.clone()))
    }
}

impl Coding for Pattern {
    fn start(&self) -> Result<Box<dyn Decoder>> {
        self.resume()
    }
}

fn stream(size: u64, has_checkpoints: bool, options: &ReadOptions) -> (Arc<Stream>, Arc<Counts>) {
    let counts = Arc::new(Counts::default());
    let source = Arc::new(MemorySource::new(b"test", Bytes::new(Vec::new())));
    let coding = Pattern { offset: 0, size, has_checkpoints, counts: counts.clone() };
    (Stream::new(&Cache::new(options), source, size, Secrecy::Plain, coding), counts)
}

/// Reads a member in small pieces, and compares them.
fn read_through(stream: &Arc<Stream>, range: Range<u64>) {
    let bytes = expected(&range);
    let mut reader = Reader::new(stream.open(b"member", range, Some(crc32fast::hash(&bytes))));
    for piece in bytes.chunks(50_000) {
        let mut read = vec![0; piece.len()];
        reader.read_exact(&mut read).unwrap();
        assert!(read == piece);
    }
}

fn read_at(reader: &mut Reader, offset: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; 2000];
    reader.set_position(offset);
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

#[test]
fn a_solid_stream_in_stored_order_is_decoded_once() {
    let (stream, counts) = stream(80 * MIB, false, &ReadOptions::default());
    let mut random = fastrand::Rng::with_seed(1);
    let mut start = 0;
    while start < 80 * MIB {
        let longest = if random.bool() { 1000 } else { MIB };
        let end = (start + random.u64(..longest)).min(80 * MIB);
        read_through(&stream, start..end);
        start = end;
    }
    assert_eq!(counts.decoded.load(Relaxed), 80 * MIB);
}

#[test]
fn a_solid_stream_that_fits_the_cache_is_decoded_once_in_any_order() {
    let (stream, counts) = stream(3_000_000, false, &ReadOptions::default());
    let mut starts: Vec<u64> = (0..3_000_000).step_by(10_000).collect();
    fastrand::Rng::with_seed(2).shuffle(&mut starts);
    for start in starts {
        read_through(&stream, start..start + 10_000);
    }
    assert_eq!(counts.decoded.load(Relaxed), 3_000_000);
}

#[test]
fn a_member_larger_than_the_cache_is_checked_once_and_stays_right() {
    let size = 80 * MIB;
    let (stream, counts) = stream(size, true, &ReadOptions::default());
    let checksum = crc32fast::hash(&expected(&(0..size)));
    let open = || Reader::new(stream.open(b"member", 0..size, Some(checksum)));
    assert_eq!(open().size(), size);
    assert_eq!(counts.decoded.load(Relaxed), 0);
    for offset in [0, 79 * MIB, 70 * MIB + 5, 3 * MIB] {
        assert_eq!(read_at(&mut open(), offset).unwrap(), expected(&(offset..offset + 2000)));
    }
    assert!(counts.decoded.load(Relaxed) < size + 3 * MIB);

    counts.is_overwritten.store(true, Relaxed);
    let error = read_at(&mut open(), 75 * MIB).unwrap_err();
    assert!(error.to_string().contains("overwritten"), "{error}");
}

#[test]
fn a_damaged_member_gives_no_byte_and_spares_its_neighbours() {
    let (stream, _) = stream(MIB, false, &ReadOptions::default());
    for _ in 0..2 {
        assert!(read_at(&mut Reader::new(stream.open(b"bad", 0..500_000, Some(1))), 0).is_err());
    }
    read_through(&stream, 500_000..MIB);
}

#[test]
fn opting_out_moves_the_check_to_the_last_block() {
    let options = ReadOptions { precheck_limit: Some(MIB), ..ReadOptions::default() };
    let (stream, counts) = stream(2 * MIB, false, &options);
    let mut reader = Reader::new(stream.open(b"video", 0..2 * MIB, Some(1)));
    assert_eq!(read_at(&mut reader, 0).unwrap(), expected(&(0..2000)));
    assert_eq!(counts.decoded.load(Relaxed), CHUNK);
    assert!(reader.read_to_end(&mut Vec::new()).is_err());
}
