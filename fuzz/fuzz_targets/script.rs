#![no_main]

use ppfile::formats::{self, script};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ppfile_fuzz::exercise(bytes);
    // Any name comes back as it went in.
    let name = &bytes[..bytes.len().min(24)];
    if ppfile::name::is_component(name) {
        let mut yaml = Vec::new();
        script::write_yaml([Ok((name.to_vec(), bytes.to_vec()))].into_iter(), false, &mut yaml).unwrap();
        let archive = formats::open(&ppfile_fuzz::source(&yaml), &Default::default()).unwrap();
        assert_eq!(archive.entry(name).unwrap().size, bytes.len() as u64);
    }
});
