//! What the targets share. Under `--cfg fuzzing` every checksum holds, so that inputs reach the logic behind them.

use ppfile::formats;
use ppfile::name::Case;
use ppfile::os::Kind;
use ppfile::source::{Bytes, MemorySource, Source};
use ppfile::stream::Reader;
use std::sync::{Arc, LazyLock};

/// `bytes` as a source.
pub fn source(bytes: &[u8]) -> Arc<dyn Source> {
    Arc::new(MemorySource::new(b"input", Bytes::new(bytes.to_vec())))
}

/// Writes a file into a directory that this process keeps, and gives its path.
pub fn file(name: &str, bytes: &[u8]) -> Vec<u8> {
    static DIR: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let path = DIR.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path.into_os_string().into_encoded_bytes()
}

/// Opens `bytes` as an archive, lists it, and reads here and there in its first files.
pub fn exercise(bytes: &[u8]) {
    let Ok(archive) = formats::open(&source(bytes), &ppfile::vfs::options()) else { return };
    let (mut files, mut buffer) = (0, vec![0; 70_000]);
    archive.properties();
    let _ = archive.walk(|path, entry| {
        let Ok(entry) = entry else { return Ok(false) };
        let _ =
            (archive.times(entry), archive.stored_size(entry), archive.find(&path.to_ascii_uppercase(), Case::Folded));
        files += 1;
        if let (Kind::File, ..32, Ok(mut member)) = (entry.kind, files, archive.clone().open(entry)) {
            member.view();
            let mut reader = Reader::new(member);
            for (position, len) in [(0, 70_000), (entry.size / 2, 1), (1, 100), (entry.size.saturating_sub(1), 2)] {
                reader.set_position(position);
                let read = reader.read_some(&mut buffer[..len]).unwrap_or(0);
                assert!(read as u64 <= entry.size.saturating_sub(position));
            }
        }
        Ok(true)
    });
}
