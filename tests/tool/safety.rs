//! What a command may replace, and what a rewrite keeps.

use super::*;

/// Each way to write a file. `TARGET` stands for that file.
const WRITERS: [&str; 9] = [
    "pack TARGET game",
    "diff game.tre game TARGET",
    "repair damaged.tre --salvage TARGET",
    "c-source game.tre TARGET",
    "append TARGET game.tre",
    "append program game.tre -o TARGET",
    "embed TARGET game",
    "t3res -create TARGET game",
    "tadsrsc -create TARGET game",
];

/// A place with all that the [`WRITERS`] read.
fn workshop() -> Place {
    let place = small_game();
    place.put("game/b.txt", sample(1, 100_000));
    place.ok("cp /bin/true program; ppak pack damaged.tre game");
    let mut damaged = place.get("damaged.tre");
    damaged[20_000..21_000].fill(0);
    place.put("damaged.tre", damaged);
    place
}

fn call(writer: &str, target: &str) -> String {
    format!("ppak {}", writer.replace("TARGET", target))
}

#[test]
fn a_file_of_another_kind_is_replaced_only_by_force() {
    let place = workshop();
    for writer in WRITERS {
        place.put("notes.txt", "my notes\n");
        place.refuses(&call(writer, "notes.txt"), "notes.txt", &["notes.txt: not a", "--force"]);
        place.ok(&call(&format!("--force {writer}"), "notes.txt"));
        assert_ne!(place.get("notes.txt"), b"my notes\n", "{writer}");
    }
}

#[test]
fn a_file_of_the_same_kind_is_replaced_and_so_is_an_empty_one() {
    let place = workshop();
    for writer in WRITERS.iter().filter(|writer| !writer.starts_with("append TARGET")) {
        place.put("output.any", "");
        place.ok(&call(writer, "output.any"));
        place.ok(&call(writer, "output.any"));
    }
}

#[test]
fn a_key_is_never_replaced() {
    let place = workshop();
    place.ok("ppak keygen generated.key; ln -s passwords.txt alias.txt");
    place.put("typed.key", "0123456789abcdef0123456789abcdef\r\n");
    place.put("passwords.txt", "open sesame\n");
    for writer in WRITERS {
        for key in ["generated.key", "typed.key"] {
            place.refuses(&call(&format!("--force {writer}"), key), key, &[key, "key"]);
        }
        let with_password = format!("--force --password-file passwords.txt {writer}");
        place.refuses(&call(&with_password, "alias.txt"), "passwords.txt", &["alias.txt: it is a key"]);
    }
    place.refuses("ppak add game.tre --key-file generated.key generated.key", "game.tre", &["generated.key"]);
}

#[test]
fn secrets_that_the_environment_names_are_neither_packed_nor_replaced() {
    let place = small_game();
    place.put("game/passwords", "open sesame\n");
    let ppak = "PPFILE_PASSWORD_FILE=game/passwords ppak";
    place.ok(&format!("{ppak} pack game.tre game; {ppak} add game.3r0 game=; {ppak} embed - game >game.yml"));
    for archive in ["game.tre", "game.3r0", "game.yml"] {
        assert_eq!(place.members(archive), files([("a.txt", b"alpha")]), "{archive}");
    }
    place.refuses(&format!("{ppak} pack --force game/passwords game"), "game/passwords", &["key"]);
}

#[test]
fn near_misses_are_other_kinds() {
    let place = workshop();
    place.ok(r#"cp program single; ppak append single game.tre; cp "$PROJECT/tests/data/tads/plain.t3" ."#);
    place.ok("tar cf data.tar game; echo 'int main(void) { return 0; }' >main.c; echo mine >assets.c.bin");
    place.refuses("ppak pack single game", "single", &["not a .tre archive"]);
    place.refuses("ppak pack data.tar game.tre", "data.tar", &["not a .tre archive"]);
    place.refuses("ppak diff game game damaged.tre", "damaged.tre", &["not a patch"]);
    place.refuses("ppak c-source game.tre game.tre", "game.tre", &["not a file from ppak c-source"]);
    place.refuses("ppak c-source game.tre main.c", "main.c", &["not a file from ppak c-source"]);
    place.refuses("ppak c-source game.tre assets.c", "assets.c.bin", &["not an archive"]);
    place.refuses("ppak embed game.tre game", "game.tre", &["not a Ruby script"]);
    place.refuses("ppak append single game.tre -o program", "program", &["not a program with an archive"]);
    place.refuses("ppak append program game.tre -o game.tre", "game.tre", &["not a program with an archive"]);
    place.refuses("ppak t3res -create plain.t3 game", "plain.t3", &["not a TADS resource file"]);
    place.refuses("ppak add data.tar main.c", "data.tar", &["only a .tre or a TADS file"]);
}

/// Commands that rewrite a file, each with the name of that file.
const REWRITES: [(&str, &str); 6] = [
    ("pack game.tre game", "game.tre"),
    ("add game.tre game/a.txt=new", "game.tre"),
    ("append program game.tre", "program"),
    ("add game.3r0 game/a.txt=new", "game.3r0"),
    ("embed game.rb game", "game.rb"),
    ("extract game.tre out", "out/a.txt"),
];

fn files_to_rewrite() -> Place {
    let place = small_game();
    place.ok("cp /bin/true program; ppak add game.3r0 game; echo 'puts 1' >game.rb; ppak extract game.tre out");
    place
}

#[test]
fn a_rewrite_keeps_the_mode() {
    let place = files_to_rewrite();
    for (command, file) in REWRITES {
        place.ok(&format!("chmod 604 {file}; umask 077; ppak {command}"));
        assert_eq!(place.ok(&format!("stat -c %a {file}")), "604\n", "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root, and a file system with extended attributes"]
fn a_rewrite_by_root_keeps_the_owner_and_extended_attributes() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    let place = files_to_rewrite();
    for (command, file) in REWRITES {
        place.ok(&format!("chown 1234:5678 {file}"));
        setxattr(place.path(file), "user.origin", b"studio", XattrFlags::empty()).unwrap();
        place.ok(&format!("ppak {command}"));
        assert_eq!(place.ok(&format!("stat -c %u:%g {file}")), "1234:5678\n", "{command}");
        let mut value = [0; 6];
        getxattr(place.path(file), "user.origin", &mut value).unwrap();
        assert_eq!(&value, b"studio");
    }
    place.ok("chmod 6755 program; ppak append program game.tre; ppak append program game.tre -o copy");
    assert_eq!(place.ok("stat -c '%a %u' program copy"), "6755 1234\n755 0\n");
}

#[test]
#[ignore = "needs root"]
fn a_user_takes_over_anothers_file_only_by_force() {
    let place = files_to_rewrite();
    place.ok(r#"cp "$(command -v ppak)" .; chmod 777 .; chmod 644 game.tre; chmod 6775 program"#);
    let as_user = "setpriv --reuid 1234 --regid 1234 --clear-groups ./ppak append program game.tre";
    place.refuses(as_user, "program", &["program: left alone, since its owner"]);
    place.ok(&format!("{as_user} --force"));
    assert_eq!(place.ok("stat -c '%a %u' program"), "755 1234\n");
}

#[test]
fn parallel_edits_all_take_effect() {
    let place = small_game();
    place.ok("ln -s game.tre link.tre");
    for number in 0..12 {
        place.put(&format!("new/{number}"), sample(number, 50_000));
    }
    // The TADS file does not exist at first, and the .tre is reached under two names.
    place.ok("for file in new/*; do
        ppak add game.3r0 $file &
        ppak add game.tre $file &
        ppak add link.tre $file=again/$file &
    done; wait");
    assert_eq!(place.members("game.3r0").len(), 12);
    assert_eq!(place.members("game.tre").len(), 1 + 2 * 12);
    assert_eq!(place.names(""), ["game", "game.3r0", "game.tre", "link.tre", "new"]);
}
