//! `extract`.

use super::*;

#[test]
fn extraction_stays_inside_its_target() {
    let (place, game) = game();
    place.put("outside/precious", "kept");
    place.ok("ppak pack game.tre game");
    place.ok("mkdir out; ln -s ../outside out/art; ln -s ../outside/precious out/a.txt");
    place.fails("ppak extract game.tre out", &["out/art: a file or a link is in the way"]);
    assert_eq!(place.names("outside"), ["precious"]);
    assert_eq!(place.get("outside/precious"), b"kept");
    place.fails("ppak extract game.tre ''", &["is empty"]);
    assert_eq!(place.get("out/a.txt"), b"alpha");
    assert_eq!(place.get("out/sound/x.ogg"), game["sound/x.ogg"]);
}

/// A place with `modes.tar`, whose members have unusual modes.
fn archive_with_modes() -> Place {
    let place = Place::new();
    place.ok("mkdir -p in/closed; cd in; touch run private setuid open closed/file");
    place.ok("cd in; chmod 755 run; chmod 600 private; chmod 6755 setuid; chmod 666 open; chmod 700 closed");
    place.ok("tar cf modes.tar -C in .");
    place
}

#[test]
fn permissions_are_restored_within_the_umask_and_never_setuid() {
    let place = archive_with_modes();
    place.ok("umask 022; ppak extract modes.tar out");
    assert_eq!(place.ok("cd out; stat -c %a run private setuid open closed"), "755\n600\n755\n644\n700\n");

    place.ok("ppak pack modes.tre in; umask 022; ppak extract modes.tre from-tre");
    assert_eq!(place.ok("cd from-tre; stat -c %a run open"), "755\n644\n");
}

#[test]
fn what_is_replaced_is_never_loosened() {
    let place = archive_with_modes();
    place.ok("mkdir -p out/closed; cd out; touch run private setuid open");
    place.ok("cd out; chmod 700 run; chmod 644 private; chmod 4755 setuid; chmod 640 open; chmod 750 closed");
    place.ok("umask 022; ppak extract modes.tar out");
    assert_eq!(place.ok("cd out; stat -c %a run private setuid open closed"), "700\n600\n755\n640\n750\n");
}

#[test]
fn no_member_is_dropped_in_silence() {
    let place = Place::new();
    place.ok("mkdir in; cd in; echo kept >kept; ln -s nowhere dangling; mkfifo pipe; tar cf ../odd.tar *");
    place.fails("ppak extract odd.tar out", &["dangling", "pipe"]);
    assert_eq!(place.names("out"), ["kept"]);

    place.put("twice.yml", "same: QQ==\nsame: Qg==\n");
    says(&place.ok("ppak extract twice.yml out"), &["warning: twice.yml: same: "]);
    assert_eq!(place.get("out/same"), b"B");
}

#[test]
fn the_archive_and_keys_are_not_extracted_over() {
    let place = Place::new();
    place.put_all("in", &files([("self.tre", b"x"), ("key", b"x"), ("named", b"x")]));
    place.put("named", "a password");
    place.put("key", [0xff; 32]);
    place.ok("chmod 600 key; ppak pack self.tre in");
    let call = "ppak extract --password-file named self.tre .";
    for name in ["self.tre", "key", "named"] {
        place.refuses(call, name, &[&format!("{name}: ")]);
    }
    place.refuses(&format!("{call} --force"), "key", &["looks like a key"]);
}

#[test]
#[ignore = "needs 7z and strace"]
fn a_solid_archive_is_read_once() {
    let place = Place::new();
    // With -mqs, 7z stores by suffix, so the order of names jumps back and forth through the stream.
    for number in 0..24 {
        place.put(&format!("in/{number:02}.{}", ["c", "b", "a"][number % 3]), sample(number as u64, 200_000));
    }
    place.ok("cd in; 7z a -mx=1 -ms=on -mqs=on ../solid.7z .");
    for command in ["extract solid.7z out", "verify solid.7z"] {
        place.ok(&format!("strace -f -o trace -P solid.7z -e trace=pread64,read ppak {command}"));
        let trace = String::from_utf8_lossy(&place.get("trace")).into_owned();
        let bytes_read: usize = trace.lines().filter_map(|line| line.rsplit_once("= ")?.1.parse::<usize>().ok()).sum();
        let size = place.get("solid.7z").len();
        assert!((size..size * 3 / 2).contains(&bytes_read), "{command}: read {bytes_read} of {size} bytes");
    }
    place.ok("diff -r in out");
}

#[test]
fn a_key_of_any_mode_is_protected() {
    let place = Place::new();
    place.put("in/key", [0xfe; 32]);
    place.put("out/key", [0xff; 32]);
    place.ok("ppak pack game.tre in");
    for mode in ["400", "600", "640"] {
        place.ok(&format!("chmod {mode} out/key"));
        place.refuses("ppak extract --force game.tre out", "out/key", &["never replaced"]);
    }
    // What everyone can read may as well be an asset that has changed.
    place.ok("chmod 644 out/key");
    place.refuses("ppak extract game.tre out", "out/key", &["looks like a key", "--force"]);
    place.ok("ppak extract --force game.tre out; cmp in/key out/key");
    place.ok("chmod 600 out/key; ppak extract game.tre out");
}

#[test]
fn a_special_file_is_replaced_only_by_force() {
    let place = small_game();
    place.ok("mkdir out; mkfifo out/a.txt");
    place.fails("ppak extract game.tre out", &["out/a.txt: not extracted over a FIFO"]);
    place.ok("test -p out/a.txt; ppak extract --force game.tre out");
    assert_eq!(place.get("out/a.txt"), b"alpha");
}
