//! Encrypted members.

use crate::common::*;
use crate::reading::read_part;
use crate::{fixture, fixture_files, open_with};
use ppfile::formats::{Archive, ReadOptions};
use std::io::ErrorKind;
use std::sync::Arc;

const CIPHERS: [&str; 4] = ["traditional", "aes128", "aes192", "aes256"];

fn unlock(bytes: &[u8], passwords: &[String]) -> Arc<dyn Archive> {
    // Opting out of the check must make no difference to an encrypted member.
    let mut options = ReadOptions { precheck_limit: Some(0), ..ReadOptions::default() };
    for password in passwords {
        options.passwords.add(password.as_bytes());
    }
    open_with(bytes, &options)
}

#[test]
fn the_right_password_among_others_reads() {
    let expected = fixture_files();
    for cipher in CIPHERS {
        let archive = unlock(&fixture(cipher), &["before", "sesame", "after"].map(String::from));
        assert!(read_all(&archive) == expected, "{cipher}");
        assert_eq!(read_part(&archive, "large", 1_234_567, 50).unwrap(), expected["large"][1_234_567..][..50]);
        assert!(reader(&archive, "small").unwrap().member().is_secret());
    }
}

#[test]
fn no_password_or_a_wrong_one_is_eacces() {
    for cipher in CIPHERS {
        for (passwords, cause) in [(vec![], "no password"), (vec!["wrong".into()], "password is wrong")] {
            let archive = unlock(&fixture(cipher), &passwords);
            assert_eq!(archive.entry(b"large").unwrap().size, 2_200_000);
            let error = read(&archive, "small").unwrap_err();
            assert_eq!(error.errno(), libc::EACCES, "{cipher}");
            says(&error.to_string(), &["small", cause]);
        }
    }
}

#[test]
fn a_wrong_password_that_passes_the_check_byte_gives_nothing() {
    let bytes = fixture("traditional");
    let mut passwords = vec!["sesame".to_owned()];
    let mut opened = 0;
    for number in 0..1500 {
        passwords.push(format!("wrong {number}"));
        let archive = unlock(&bytes, &passwords[number + 1..]);
        assert_eq!(reader(&archive, "small").err().unwrap().errno(), libc::EACCES);
        opened += usize::from(reader(&archive, "large").is_ok());
        assert_eq!(read_part(&archive, "large", 0, 1).unwrap_err().kind(), ErrorKind::PermissionDenied);
    }
    assert!(opened > 0, "some of them must get past the check byte");
    // Those are tried first, and must not hide the right one.
    assert!(read_all(&unlock(&bytes, &passwords)) == fixture_files());
}

#[test]
fn a_wrong_mac_gives_nothing() {
    let mut bytes = fixture("aes256");
    // 7z stores `large` first, and a member's last ten bytes are its MAC.
    let second_member = 4 + memchr::memmem::find(&bytes[4..], b"PK\x03\x04").unwrap();
    bytes[second_member - 1] ^= 1;
    let archive = unlock(&bytes, &["sesame".into()]);
    assert!(read(&archive, "large").is_err());
    assert!(read_part(&archive, "large", 0, 1).is_err());
    assert!(read(&archive, "small").is_ok());
}
