//! A damaged member gives an error, and no byte.

use crate::builder::*;
use crate::common::*;
use crate::reading::read_part;
use crate::{fixture, fixture_files, open_with};
use ppfile::formats::ReadOptions;

#[test]
fn damage_and_false_sizes_give_no_byte() {
    for len in [1000, 2_200_000] {
        let content = sample(1, len);
        for method in [STORED, DEFLATE, ZSTD] {
            let sound = compressed("f", &content, method);
            let mut flipped = sound.clone();
            flipped.stored[sound.stored.len() - 100] ^= 1;
            let short = Item { size: sound.size - 1, checksum: crc32fast::hash(&content[..len - 1]), ..sound.clone() };
            let long = Item { size: sound.size + 1, ..sound.clone() };
            let wrong_checksum = Item { checksum: 1, ..sound };
            for item in [flipped, short, long, wrong_checksum] {
                let archive = open(&zip(&[item])).unwrap();
                assert_eq!(read(&archive, "f").unwrap_err().errno(), libc::EIO, "{len}, {method}");
                assert!(read_part(&archive, "f", 0, 1).is_err(), "{len}, {method}");
                assert!(read_part(&archive, "f", len - 2, 1).is_err(), "{len}, {method}");
            }
        }
    }
}

#[test]
fn a_program_that_opts_out_learns_of_damage_at_the_end() {
    let content = sample(1, 2_200_000);
    let options = ReadOptions { precheck_limit: Some(0), ..ReadOptions::default() };
    for method in [STORED, DEFLATE] {
        let archive = open_with(&zip(&[Item { checksum: 1, ..compressed("f", &content, method) }]), &options);
        assert_eq!(read_part(&archive, "f", 2_000_000, 9).unwrap(), content[2_000_000..][..9]);
        assert!(reader(&archive, "f").unwrap().copy_to(&mut std::io::sink()).is_err());
    }
}

#[test]
fn a_name_that_differs_between_its_headers_is_an_error() {
    let mut renamed = zip(&[stored("b", b"bee"), stored("c", b"sea")]);
    let last_name = renamed.len() - 23;
    renamed[last_name] = b'b';
    assert_eq!(read(&open(&renamed).unwrap(), "b").unwrap_err().errno(), libc::EIO);
}

#[test]
fn the_separator_may_differ_between_the_headers() {
    for (central, local) in [("a/b", b'\\'), ("a\\b", b'/')] {
        let mut bytes = zip(&[stored(central, b"bee")]);
        bytes[31] = local;
        assert_eq!(read(&open(&bytes).unwrap(), "a/b").unwrap(), b"bee");
    }
}

#[test]
fn every_truncation_is_an_error() {
    let whole = zip(&[stored("b", b"bee"), compressed("c", b"sea", DEFLATE)]);
    for len in 4..whole.len() {
        assert_eq!(open(&whole[..len]).err().unwrap().errno(), libc::EIO, "{len}");
    }
}

#[test]
fn a_changed_byte_in_any_method_gives_an_error_or_the_right_bytes() {
    let expected = &fixture_files()["large"];
    let mut options = ReadOptions::default();
    options.passwords.add(b"sesame");
    let mut random = fastrand::Rng::with_seed(5);
    for name in ["deflate64", "bzip2", "lzma", "xz", "traditional", "aes128", "aes256"] {
        let mut errors = 0;
        for _ in 0..6 {
            let mut bytes = fixture(name);
            // `large` takes up nearly all that comes before the directory.
            let offset = random.usize(40..bytes.len() - 350);
            bytes[offset] ^= 1 << random.u8(..8);
            match read_part(&open_with(&bytes, &options), "large", 0, 50_000) {
                Ok(bytes) => assert!(expected.starts_with(&bytes), "{name} at {offset}"),
                Err(_) => errors += 1,
            }
        }
        assert!(errors > 0, "{name}");
    }
}
