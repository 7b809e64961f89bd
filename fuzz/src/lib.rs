//! What the targets share. Under `--cfg fuzzing` every checksum holds, so that inputs reach the logic behind them.

use ppfile::formats::{self, Archive, Entry, Reader};
use ppfile::name::Case;
use ppfile::os::Kind;
use ppfile::resources::{Options, ResourceSet};
use ppfile::source::{Bytes, MemorySource, Source};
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
    const MOST_READ: usize = 32;
    let Ok(archive) = formats::open(&source(bytes), &ppfile::vfs::options()) else { return };
    archive.properties();
    let mut files_read = 0;
    // Errors are what bad input should give. Only a panic, a hang or a huge allocation is a finding.
    let _ = archive.walk(|path, entry| {
        let Ok(entry) = entry else { return Ok(false) };
        let _ = archive.times(entry);
        let _ = archive.permissions(entry);
        let _ = archive.stored_size(entry);
        let _ = archive.find(&path.to_ascii_uppercase(), Case::Folded);
        if entry.kind == Kind::File && files_read < MOST_READ {
            files_read += 1;
            read_here_and_there(&archive, entry);
        }
        Ok(true)
    });
}

fn read_here_and_there(archive: &Arc<dyn Archive>, file: &Entry) {
    let Ok(mut member) = archive.clone().open(file) else { return };
    member.view();
    let mut reader = Reader::new(member);
    for (position, len) in [(0, 70_000), (file.size / 2, 1), (1, 100), (file.size.saturating_sub(1), 2)] {
        reader.set_position(position);
        let read = reader.read_some(&mut vec![0; len]).unwrap_or(0);
        assert!(read as u64 <= file.size.saturating_sub(position));
    }
}

/// Opens `bytes` as a game's resources, and asks for its description and its first resources.
pub fn exercise_game(bytes: &[u8]) {
    let Ok(set) = ResourceSet::open(&file("game", bytes), &Options::default()) else { return };
    let _ = set.game_info(b"Desc");
    let _ = set.cover_art();
    for name in (0..16).map_while(|index| set.name_at(index)) {
        let _ = set.lookup(name.to_bytes()).and_then(|found| found.read(1 << 20));
    }
}
