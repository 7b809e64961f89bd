//! The methods, seeking, and what a large member costs.

use crate::builder::*;
use crate::common::*;
use crate::{fixture, fixture_files};
use ppfile::formats::{self, Archive, ReadOptions};
use ppfile::os::Output;
use ppfile::source::Source;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Bytes that count how many of them are read, and that can be changed without a trace.
struct Watched {
    bytes: Mutex<Vec<u8>>,
    bytes_read: AtomicUsize,
}

impl Source for Watched {
    fn name(&self) -> &[u8] {
        b"watched"
    }

    fn size(&self) -> u64 {
        self.bytes.lock().unwrap().len() as u64
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> ppfile::Result<&'a mut [u8]> {
        (self as &dyn Source).check_range(offset, into.len() as u64)?;
        let len = into.len();
        self.bytes_read.fetch_add(len, Relaxed);
        Ok(into.copy_from(&self.bytes.lock().unwrap()[offset as usize..][..len]))
    }
}

fn open_watched(item: Item) -> (Arc<dyn Archive>, Arc<Watched>) {
    let watched = Arc::new(Watched { bytes: Mutex::new(zip(&[item])), bytes_read: AtomicUsize::new(0) });
    let archive = formats::open(&(watched.clone() as Arc<dyn Source>), &ReadOptions::default()).unwrap();
    watched.bytes_read.store(0, Relaxed);
    (archive, watched)
}

/// Reads through a handle of its own.
pub fn read_part(archive: &Arc<dyn Archive>, name: &str, offset: usize, len: usize) -> std::io::Result<Vec<u8>> {
    let mut reader = reader(archive, name)?;
    let mut bytes = vec![0; len];
    reader.set_position(offset as u64);
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

#[test]
fn every_method_reads_whole_and_in_parts() {
    let expected = fixture_files();
    for method in ["deflate", "deflate64", "bzip2", "lzma", "xz"] {
        let archive = open(&fixture(method)).unwrap();
        assert!(read_all(&archive) == expected, "{method}");
        for offset in [2_000_000, 17] {
            assert_eq!(
                read_part(&archive, "large", offset, 99).unwrap(),
                expected["large"][offset..][..99],
                "{method}"
            );
        }
    }
}

#[test]
fn an_unsupported_member_is_named_and_the_rest_read() {
    let strong = Item { flags: 0x41, ..stored("locked", b"x") };
    let ppmd = Item { method: 98, ..stored("odd", b"x") };
    let archive = open(&zip(&[strong, ppmd, stored("ok", b"x")])).unwrap();
    says(&read(&archive, "locked").unwrap_err().to_string(), &["locked", "encrypted", "not supported"]);
    says(&read(&archive, "odd").unwrap_err().to_string(), &["odd", "method 98"]);
    assert_eq!(read(&archive, "ok").unwrap(), b"x");
}

#[test]
fn a_large_member_is_checked_once_for_all_handles_and_not_on_opening() {
    let content = sample(1, 3_000_000);
    for method in [STORED, DEFLATE, ZSTD] {
        let item = compressed("f", &content, method);
        let stored_len = item.stored.len();
        let (archive, watched) = open_watched(item);
        assert_eq!(reader(&archive, "f").unwrap().size(), 3_000_000);
        assert_eq!(watched.bytes_read.load(Relaxed), 0);
        for offset in (0..2_900_000).step_by(290_000) {
            assert_eq!(read_part(&archive, "f", offset, 100).unwrap(), content[offset..][..100]);
        }
        assert!((stored_len..stored_len + 400_000).contains(&watched.bytes_read.load(Relaxed)), "method {method}");
    }
}

#[test]
fn a_change_after_the_check_never_shows_as_wrong_bytes() {
    let content = sample(1, 3_000_000);
    for method in [STORED, DEFLATE, ZSTD] {
        let (archive, watched) = open_watched(compressed("f", &content, method));
        // A handle that has read everything takes the decoded bytes out of the cache when it closes.
        reader(&archive, "f").unwrap().copy_to(&mut std::io::sink()).unwrap();
        watched.bytes.lock().unwrap()[500_000] ^= 1;
        let mut bytes = Vec::new();
        assert!(reader(&archive, "f").unwrap().copy_to(&mut bytes).is_err(), "method {method}");
        assert!(content.starts_with(&bytes), "method {method}");
    }
}

#[test]
fn seeking_in_a_member_larger_than_the_cache_is_right_and_bounded() {
    let content = sample(2, 9973).repeat(8000);
    let item = compressed("f", &content, DEFLATE);
    let stored_len = item.stored.len();
    let (archive, watched) = open_watched(item);
    let mut reader = reader(&archive, "f").unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..60 {
        let offset = random.usize(..content.len() - 70_000);
        let mut bytes = vec![0; random.usize(1..70_000)];
        reader.set_position(offset as u64);
        reader.read_exact(&mut bytes).unwrap();
        assert!(content[offset..].starts_with(&bytes), "at {offset}");
    }
    // Each read takes at most one buffer of input, from the checkpoint before it.
    assert!(watched.bytes_read.load(Relaxed) < stored_len + 60 * 70_000);
}

#[test]
fn threads_share_a_large_member() {
    let content = sample(4, 3_000_000);
    for method in [STORED, DEFLATE, ZSTD] {
        let archive = open(&zip(&[compressed("f", &content, method)])).unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let mut bytes = Vec::new();
                    reader(&archive, "f").unwrap().copy_to(&mut bytes).unwrap();
                    assert!(bytes == content);
                });
            }
        });
    }
}
