#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ppfile_fuzz::exercise(bytes);
    ppfile_fuzz::exercise_game(bytes);
});
