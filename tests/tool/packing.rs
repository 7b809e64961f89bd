//! `pack`.

use super::*;
use serde_json::json;

#[test]
fn every_packing_comes_back_whole() {
    let (place, game) = game();
    place.ok("touch -d @1000000000.5 game/a.txt");
    place.ok("touch -m -d @1100000000 game/art");
    for options in ["", "--store", "--fast", "--best", "--parity 5"] {
        place.ok("rm -rf out; touch -a -d @900000000 game/a.txt");
        place.ok(&format!("ppak pack {options} game.tre game"));
        place.ok("ppak extract game.tre out");
        assert_eq!(place.ok("stat -c '%.1Y %X' out/a.txt"), "1000000000.5 900000000\n");
        assert_eq!(place.ok("stat -c %Y out/art"), "1100000000\n");
        place.ok("diff -r game out");
        place.ok("ppak verify game.tre");
        assert_eq!(place.members("game.tre"), game);
    }
}

#[test]
fn patterns_set_attributes_and_leave_out() {
    let (place, _) = game();
    let listing = |options: &str| {
        place.ok(&format!("ppak pack {options} game.tre game"));
        place.json("ppak ls --json game.tre")
    };
    let compressed = |options: &str| {
        let listing = listing(options);
        let chosen = listing.as_array().unwrap().iter().filter(|entry| entry["compressed"] == true);
        chosen.map(|entry| entry["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        compressed("--no-compress art/ --no-compress '*.ogg' --compress '*.raw'"),
        "a.txt art/big.raw sound void"
    );
    assert_eq!(compressed("--store --compress /sound"), "sound sound/x.ogg");
    assert_eq!(
        compressed("--exclude 'art/**/e*' --exclude void --exclude sound/ --exclude '*.raw'"),
        "a.txt art art/deep"
    );
    let by_default = listing("");
    assert_eq!(by_default[0]["stored_size"], 5, "what does not shrink is stored");
    assert!(by_default[2]["stored_size"].as_u64().unwrap() < 800_000);
}

#[test]
fn the_header_is_shown_and_survives_repacking() {
    let (place, _) = game();
    let fields = "--name Cave --game-version 2 --copyright Us --meta a=b=c --recommends 3.1";
    place.ok(&format!("SOURCE_DATE_EPOCH=86400 ppak pack {fields} one.tre game"));
    says(&place.ok("ppak info one.tre"), &["name: Cave\n", "created: 1970-01-02T00:00:00Z\n"]);

    place.ok("ppak pack --fast --game-version 3 two.tre one.tre");
    let info = place.json("ppak info --json two.tre");
    let header = json!({
        "name": "Cave",
        "version": "3",
        "copyright": "Us",
        "created": "86400",
        "requires": "0.0.0",
        "recommends": "3.1.0",
        "a": "b=c",
    });
    assert_eq!(info["header"], header);
    assert_eq!(info["files"], 4);
    assert_eq!(info["directories"], 4);

    place.ok("ppak pack --requires 99 new.tre game");
    place.fails("ppak ls new.tre", &["new.tre: requires ppfile 99.0.0"]);
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let (place, _) = game();
    place.ok("cp -r game copy");
    place.ok("SOURCE_DATE_EPOCH=1000000 ppak pack --parity 3 one.tre game");
    place.ok("SOURCE_DATE_EPOCH=1000000 taskset 1 ppak pack --parity 3 two.tre copy");
    place.ok("cmp one.tre two.tre");
    place.fails("SOURCE_DATE_EPOCH=soon ppak pack one.tre game", &["SOURCE_DATE_EPOCH"]);
}

#[test]
fn links_are_followed_and_oddities_named() {
    let place = Place::new();
    place.put_all("game", &files([("a", b"a"), ("A", b"A")]));
    place.ok("cd game; ln -s a link; ln -s . loop; ln -s self self; ln -s nowhere dangling; ppak keygen key");
    // The second time, the archive is in the directory that is packed.
    for _ in 0..2 {
        let output = place.ok("ppak pack --key-file game/key game/self.tre game");
        says(&output, &["loop: left out", "self: left out", "dangling: left out", "a: differs from A only in case"]);
        assert_eq!(place.ok("ppak ls --key-file game/key game/self.tre"), "A\na\nlink\n");
    }
    place.ok("mkfifo game/pipe");
    place.fails("ppak pack out.tre game", &["game/pipe: a FIFO"]);
    place.ok("ppak pack --exclude pipe out.tre game");
    place.fails("ppak pack out.tre absent", &["absent: No such file"]);
    place.fails("ppak pack absent/out.tre game --exclude pipe", &["absent/out.tre: No such file"]);
}

#[test]
fn golden_archives_open_whole() {
    use ppfile::formats::tre::cipher;
    let key = cipher::builtin(b"golden key golden key golden key").unwrap();
    ppfile::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, key.clone())).unwrap();
    let pattern: Vec<u8> = (0..1_100_000usize).map(|at| (at / 7 + at / 65_521) as u8).collect();
    for name in ["v1-zstd", "v1-lz4", "v1-sealed"] {
        let archive = open(&std::fs::read(project(&format!("tests/data/golden/{name}.tre"))).unwrap()).unwrap();
        let all = read_all(&archive);
        assert_eq!(all.keys().collect::<Vec<_>>(), ["Rooms/café.txt", "noise.bin", "nothing", "pattern.bin"]);
        assert!(all["pattern.bin"] == pattern);
        assert_eq!(sha256(&all["noise.bin"]), "0f75c21f6a75170423676219888a544faedf4a357f9d34b346091bc77a308a0d");
        assert_eq!(archive.times(&archive.entry(b"empty").unwrap()).unwrap().modified, 1_700_000_000_000_000_000);
        assert!(archive.find("ROOMS/CAFÉ.TXT".as_bytes(), ppfile::name::Case::Folded).unwrap().is_some());
        assert_eq!(archive.properties().last().unwrap(), &("key".into(), "value".into()));
    }
}

/// Repair computes parity anew, so this holds the Reed-Solomon code to what was released.
#[test]
fn a_golden_archive_is_repaired_exactly() {
    let place = Place::new();
    let golden = std::fs::read(project("tests/data/golden/v1-sealed.tre")).unwrap();
    let mut damaged = golden.clone();
    damaged[..900].fill(0);
    place.put("a.tre", damaged);
    place.ok("ppak repair a.tre");
    assert!(place.get("a.tre") == golden);
}
