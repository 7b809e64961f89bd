#![no_main]

use ppfile::formats::tads::{Bundle, Edit, Piece};
use ppfile::resources::{Options, ResourceSet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ppfile_fuzz::exercise(bytes);
    let game = ppfile_fuzz::file("game", bytes);
    let Ok(ResourceSet::Tads(set)) = ResourceSet::open(&game, &Options::default()) else { return };
    let _ = (set.game_info(b"Desc"), set.cover_art());
    for name in (0..16).map_while(|index| set.name_at(index)) {
        let _ = set.lookup(name.to_bytes()).and_then(|found| found.read(1 << 20));
    }
    // Whatever we write, we can read.
    let open = || Bundle::open(&ppfile::vfs::source(&game).unwrap()).unwrap().unwrap();
    if let Ok(mut edit) = Edit::of(open()) {
        edit.insert(b"new", false, Piece::Bytes(b"x".into())).unwrap();
        if edit.write().is_ok() {
            assert!(open().resources.iter().any(|resource| resource.name == b"new"));
        }
    }
});
