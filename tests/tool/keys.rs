//! Keys, ciphers, passwords and name encodings.

use super::*;

#[test]
fn an_archive_opens_only_with_its_key() {
    let place = small_game();
    place.ok("ppak keygen one; ppak keygen two");
    assert_eq!(place.ok("stat -c '%a %s' one"), "600 32\n");
    place.fails("ppak keygen one", &["one: it exists"]);

    place.ok("ppak pack --key-file one game.tre game");
    place.fails("ppak ls game.tre", &["no key has been set", "--key-file"]);
    place.fails("ppak ls --key-file two game.tre", &["wrong key"]);
    place.fails("ppak ls --key-file game/a.txt game.tre", &["a.txt: a key has 32 bytes, not 5"]);
    assert_eq!(place.ok("ppak cat --key-file one --key-file two game.tre a.txt"), "alpha");
}

#[test]
fn a_key_can_be_typed_or_piped() {
    let place = small_game();
    place.put("typed", "\u{feff}0123456789abcdef0123456789abcdef\r\n");
    place.ok("ppak pack --key-file typed typed.tre game");
    place.ok("printf 0123456789abcdef0123456789abcdef | ppak verify --key-file /dev/stdin typed.tre");
}

#[test]
fn a_plugin_supplies_the_cipher() {
    let (place, _) = game();
    place.ok("ppak keygen one; ppak keygen two");
    let compile = r#"cc -Wall -Wextra -Werror -shared -fPIC -I"$PROJECT/include""#;
    place.ok(&format!(r#"{compile} "$PROJECT/c-tests/toy_plugin.c" -o toy.so"#));
    place.ok("ppak pack --cipher toy.so --key-file one toy.tre game");
    place.ok("ppak extract --cipher toy.so --key-file one toy.tre out");
    place.ok("diff -r game out");
    place.fails("ppak ls toy.tre", &["needs cipher 1000"]);
    place.fails("ppak ls --cipher toy.so --key-file two toy.tre", &["wrong key"]);
    place.fails("ppak ls --cipher toy.so toy.tre", &["toy.so: it needs a key"]);
}

#[test]
fn repacking_keeps_the_protection_unless_told_otherwise() {
    let place = small_game();
    place.ok("ppak keygen key; ppak pack --key-file key --parity 7 locked.tre game");
    place.ok("ppak pack --key-file key --fast locked.tre locked.tre");
    let kept = place.json("ppak info --json --key-file key locked.tre");
    assert_eq!(kept["parity"], 7);
    assert_eq!(kept["cipher"], 1);

    place.ok("ppak pack --key-file key --decrypt --parity 0 open.tre locked.tre");
    let dropped = place.json("ppak info --json open.tre");
    assert_eq!(dropped["parity"], 0);
    assert!(dropped["cipher"].is_null());
}

#[test]
fn an_encrypted_archive_is_not_replaced_by_a_plain_one_unasked() {
    let place = small_game();
    place.ok("ppak keygen key; ppak pack --key-file key locked.tre game; cp locked.tre before");
    place.fails("ppak pack locked.tre game", &["locked.tre", "--decrypt"]);
    place.fails("ppak pack --force locked.tre game", &["locked.tre", "--decrypt"]);
    place.ok("cmp locked.tre before");
    place.ok("ppak pack --decrypt locked.tre game");
    assert!(place.json("ppak info --json locked.tre")["cipher"].is_null());
}

#[test]
#[ignore = "needs zip"]
fn passwords_come_from_a_file() {
    let place = small_game();
    place.ok("zip -qj -P 'open sesame' locked.zip game/a.txt");
    for content in ["open sesame", "open sesame\n", "\u{feff}wrong\r\n\r\nopen sesame\r\n"] {
        place.put("passwords", content);
        assert_eq!(place.ok("ppak cat --password-file passwords locked.zip a.txt"), "alpha");
    }
    place.fails("ppak pack --password-file passwords plain.tre locked.zip", &["a.txt", "--decrypt"]);
    place.ok("ppak pack --password-file passwords --decrypt plain.tre locked.zip");
    place.fails("ppak diff --password-file passwords locked.zip game patch.tre", &["locked.zip", "--decrypt"]);
    place.ok("ppak diff --password-file passwords --decrypt locked.zip game patch.tre");
    for command in ["cat locked.zip a.txt", "extract locked.zip out", "verify locked.zip", "repair locked.zip"] {
        place.fails(&format!("ppak {command}"), &["--password-file"]);
    }
}

#[test]
fn a_password_file_must_hold_a_password() {
    let place = small_game();
    place.put("blank", "\r\n");
    place.fails("ppak ls --password-file blank game.tre", &["blank: there is no password"]);
    place.put("wide", b"\xff\xfea\0");
    place.fails("ppak ls --password-file wide game.tre", &["wide: ", "UTF-16"]);
}

#[test]
#[ignore = "needs zip"]
fn old_names_are_decoded_as_told() {
    let place = Place::new();
    // The second byte of this character in Shift-JIS is a backslash.
    place.ok(r#"mkdir old; cd old; echo table >"$(printf '\225\134').txt"; LC_ALL=C zip -qr ../old.zip ."#);
    assert_eq!(place.ok("ppak ls --name-encoding shift_jis old.zip"), "表.txt\n");
    assert_eq!(place.ok("PPFILE_NAME_ENCODING=shift_jis ppak ls old.zip"), "表.txt\n");
    place.ok("PPFILE_NAME_ENCODING=big5 ppak extract --name-encoding shift_jis old.zip out");
    assert_eq!(place.get("out/表.txt"), b"table\n");
}

#[test]
fn an_archive_inside_an_encrypted_one_is_not_laid_open_unasked() {
    let place = small_game();
    place.ok("mkdir nest; cp game.tre nest; ppak keygen key; ppak pack --key-file key locked.tre nest");
    for command in [
        "pack plain.tre locked/game.tre",
        "diff locked/game.tre game patch.tre",
        "c-source locked/game.tre assets.c",
        "append /bin/true locked/game.tre -o program",
    ] {
        place.fails(&format!("PPFILE_KEY_FILE=key ppak {command}"), &["encrypted", "--decrypt"]);
        place.ok(&format!("PPFILE_KEY_FILE=key ppak {command} --decrypt"));
    }
    place.ok("ppak pack --key-file key relocked.tre locked/game.tre");
    assert_eq!(place.json("ppak info --json --key-file key relocked.tre")["cipher"], 1);
}
