#![no_main]

use ppfile::formats::tre::{Volume, cipher};
use ppfile::source::Replacement;

libfuzzer_sys::fuzz_target!(init: register_key(), |bytes: &[u8]| {
    ppfile_fuzz::exercise(bytes);
    if let Ok(Some(volume)) = Volume::find(&ppfile_fuzz::source(bytes))
        && !volume.audit().faults.is_empty()
    {
        let out = Replacement::new(&ppfile_fuzz::file("repaired", b"")).unwrap();
        let _ = volume.start_repair(&out);
    }
});

/// The key that `fuzz/run` encrypts a seed with.
fn register_key() {
    let key = || cipher::builtin(&[b'k'; 32]).unwrap();
    ppfile::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, key())).unwrap();
}
