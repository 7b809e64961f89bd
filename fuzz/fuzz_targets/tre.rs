#![no_main]

use ppfile::formats::tre::{Volume, cipher};
use ppfile::source::Replacement;

libfuzzer_sys::fuzz_target!(init: ppfile::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, cipher::builtin(&[b'k'; 32]).unwrap())).unwrap(), |bytes: &[u8]| {
    ppfile_fuzz::exercise(bytes);
    if let Ok(Some(volume)) = Volume::find(&ppfile_fuzz::source(bytes))
        && !volume.audit().faults.is_empty()
    {
        let out = Replacement::new(&ppfile_fuzz::file("repaired", b"")).unwrap();
        let _ = volume.start_repair(&out);
    }
});
