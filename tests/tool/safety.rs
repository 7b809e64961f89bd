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
    place.refuses("ppak c-source game.tre assets.c", "assets.c.bin", &["not a copy from ppak c-source"]);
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

#[test]
fn the_archive_that_holds_the_input_is_not_replaced() {
    let place = small_game();
    place.put("junk/outer.tre", "junk");
    place.ok("mkdir nest; ppak pack nest/inner.tre junk; ppak pack outer.tre nest");
    place.ok("ppak c-source outer.tre copy; ppak append /bin/true outer.tre -o program.exe");
    place.refuses("ppak extract outer/inner.tre .", "outer.tre", &["over the archive itself"]);
    place.refuses("ppak pack outer.tre outer/inner.tre", "outer.tre", &["it holds outer/inner.tre"]);
    place.refuses("ppak pack outer.tre game outer/inner.tre", "outer.tre", &["it holds outer/inner.tre"]);
    place.refuses("ppak c-source copy/inner.tre copy", "copy.bin", &["it holds copy/inner.tre"]);
    place.refuses("ppak append program.exe program/inner.tre", "program.exe", &["it holds program/inner.tre"]);
    place.ok("ppak diff game game patch.tre; ppak add patch.tre nest/inner.tre=inner.tre");
    place.refuses("ppak diff game patch/inner.tre patch.tre", "patch.tre", &["another file"]);
    place.ok("ppak pack --force outer.tre outer/inner.tre");
}

#[test]
fn data_after_an_archive_is_not_dropped_unasked() {
    let place = small_game();
    place.ok("echo precious >>game.tre");
    for command in ["add game.tre game/a.txt=new", "rm game.tre a.txt", "pack game.tre game.tre"] {
        place.refuses(&format!("ppak {command}"), "game.tre", &["other data follows the archive"]);
    }
    place.ok("ppak rm --force game.tre a.txt");
}

#[test]
fn what_only_resembles_a_program_is_not_appended_to() {
    let place = small_game();
    place.put("coff", b"d\x86 some data file that is not a program at all");
    place.put("Main.class", b"\xca\xfe\xba\xbe\0\0\0\x41 and the rest of a class");
    place.ok("echo 'int answer = 42;' >main.c; cc -c main.c; cat main.c game.tre >notes");
    for name in ["main.o", "coff", "Main.class"] {
        place.refuses(&format!("ppak append {name} game.tre"), name, &["not a program"]);
    }
    place.refuses("ppak append /bin/true game.tre -o notes", "notes", &["not a program with an archive"]);
}

#[test]
fn c_source_replaces_only_its_own_copy() {
    let place = small_game();
    place.ok("tar cf assets.bin game");
    place.refuses("ppak c-source game.tre assets", "assets.bin", &["not a copy from ppak c-source"]);
    place.ok("rm assets.bin; ppak c-source game.tre assets; ppak rm game.tre a.txt");
    place.ok("ppak c-source game.tre assets; cmp game.tre assets.bin");
    place.ok("rm assets; ppak c-source game.tre assets");
}

/// The name of the lock file that a writer of `game.tre` leaves behind if it is killed under `umask 077`.
fn leftover_lock_file(place: &Place) -> String {
    // The file is too large to be packed before the kill, and takes no room.
    place.ok("truncate -s 20G huge; umask 077
        ppak add game.tre huge &
        for try in $(seq 1000); do test $(ls -A | grep -c ^.ppak-) -lt 2 || break; sleep 0.01; done
        kill -9 $!; wait; rm huge");
    place.names("").into_iter().find(|name| name.starts_with(".ppak-lock-")).unwrap()
}

#[test]
fn a_leftover_lock_file_shuts_no_one_out() {
    let place = small_game();
    let lock = leftover_lock_file(&place);
    assert_eq!(place.ok(&format!("stat -c %a {lock}")), "644\n");
    place.ok(&format!("ppak pack game.tre game; test ! -e {lock}"));

    place.ok(&format!("ln -s nowhere {lock}"));
    place.refuses("ppak rm game.tre a.txt", "game.tre", &["game.tre: cannot open its lock file", &lock]);
}
