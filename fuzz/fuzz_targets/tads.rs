#![no_main]

use ppfile::formats::tads::{Bundle, Edit, Piece};
use ppfile::source::Replacement;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ppfile_fuzz::exercise(bytes);
    ppfile_fuzz::exercise_game(bytes);
    what_we_write_we_can_read(&ppfile_fuzz::file("game", bytes));
});

fn what_we_write_we_can_read(path: &[u8]) {
    let open = || Bundle::open(&ppfile::vfs::source(path)?);
    let Ok(Some(bundle)) = open() else { return };
    let Ok(mut edit) = Edit::of(bundle) else { return };
    edit.insert(b"new", false, Piece::Bytes(b"x".into())).unwrap();
    if edit.write(Replacement::new(path).unwrap()).is_ok() {
        let edited = open().unwrap().unwrap();
        assert!(edited.resources.iter().any(|resource| resource.name == b"new"));
    }
}
