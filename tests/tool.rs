//! `ppak` on `.tre` archives.

mod common;

use common::*;
use serde_json::json;

fn game() -> (Place, Files) {
    let (place, text) = (Place::new(), sample(1, 1_300_000));
    let game =
        files([("a.txt", b"alpha"), ("art/big.raw", &text), ("art/deep/empty", b""), ("sound/x.ogg", &text[..9000])]);
    place.put_all("game", &game);
    place.ok("mkdir game/void");
    (place, game)
}

#[test]
fn every_packing_comes_back_whole() {
    let (place, game) = game();
    place.ok("touch -d @1000000000.5 game/a.txt; touch -a -d @900000000 game/void; touch -m -d @1100000000 game/art");
    for options in ["", "--store", "--fast", "--best", "--parity 5"] {
        place.ok(&format!("touch -a -d @900000000 game/a.txt; ppak pack {options} game.tre game; rm -rf out; ppak extract game.tre out"));
        assert_eq!(place.ok("stat -c '%.1Y %X' out/a.txt; stat -c %Y out/art"), "1000000000.5 900000000\n1100000000\n");
        place.ok("diff -r game out; ppak verify game.tre");
        assert_eq!(place.members("game.tre"), game);
    }
    assert_eq!(
        place.ok("ppak ls game.tre"),
        "a.txt\nart/\nart/big.raw\nart/deep/\nart/deep/empty\nsound/\nsound/x.ogg\nvoid/\n"
    );
    assert_eq!(place.ok("ppak cat game.tre ./a.txt"), "alpha");
    place.fails("ppak cat game.tre art", &["game.tre: art: "]);
    place.fails("ppak cat game.tre b.txt", &["game.tre: b.txt: "]);
}

#[test]
fn patterns_set_attributes_and_leave_out() {
    let (place, _) = game();
    let compressed = |options: &str| {
        let listing = place.json(&format!("ppak pack {options} game.tre game >&2; ppak ls --json game.tre"));
        let chosen = listing.as_array().unwrap().iter().filter(|entry| entry["compressed"] == true);
        chosen.map(|entry| entry["name"].as_str().unwrap().to_string()).collect::<Vec<_>>().join(" ")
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
    let listing = place.json("ppak pack game.tre game >&2; ppak ls --json game.tre");
    assert_eq!(listing[0]["stored_size"], 5, "what does not shrink is stored");
    assert!(listing[2]["stored_size"].as_u64().unwrap() < 800_000);
}

#[test]
fn the_header_is_shown_and_survives_repacking() {
    let (place, _) = game();
    place.ok("SOURCE_DATE_EPOCH=86400 ppak pack --name Cave --game-version 2 --copyright Us --meta 'a=b=c' --recommends 3.1 one.tre game");
    place.ok("ppak pack --fast --game-version 3 two.tre one.tre");
    let info = place.json("ppak info --json two.tre");
    let header = json!({ "name": "Cave", "version": "3", "copyright": "Us", "created": "86400", "requires": "0.0.0", "recommends": "3.1.0", "a": "b=c" });
    assert_eq!((&info["header"], &info["files"], &info["directories"]), (&header, &json!(4), &json!(4)));
    says(&place.ok("ppak info one.tre"), &["name: Cave\n", "created: 1970-01-02T00:00:00Z\n"]);
    place.fails("ppak pack --requires 99 new.tre game; ppak ls new.tre", &["new.tre: requires ppfile 99.0.0"]);
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let (place, _) = game();
    place.ok("export SOURCE_DATE_EPOCH=1000000; ppak pack --parity 3 one.tre game; cp -r game copy; taskset 1 ppak pack --parity 3 two.tre copy");
    assert!(place.get("one.tre") == place.get("two.tre"));
    place.fails("SOURCE_DATE_EPOCH=soon ppak pack one.tre game", &["SOURCE_DATE_EPOCH"]);
}

#[test]
fn links_are_followed_and_oddities_named() {
    let place = Place::new();
    place.put_all("game", &files([("a", b"a"), ("A", b"A")]));
    place.ok("cd game; ln -s a link; ln -s . loop; ln -s self self; ln -s nowhere dangling; ppak keygen key");
    for _ in 0..2 {
        let output = place.ok("ppak pack --key-file game/key game/self.tre game");
        says(&output, &["loop: left out", "self: left out", "dangling: left out", "a: differs from A only in case"]);
        assert_eq!(place.ok("ppak ls --key-file game/key game/self.tre"), "A\na\nlink\n");
    }
    place.fails("mkfifo game/pipe; ppak pack out.tre game", &["game/pipe: a FIFO"]);
    place.ok("ppak pack --exclude pipe out.tre game");
    place.fails("ppak pack out.tre absent", &["absent: No such file"]);
    place.fails("ppak pack absent/out.tre game --exclude pipe", &["absent/out.tre: No such file"]);
}

#[test]
fn extraction_stays_inside_its_target() {
    let (place, _) = game();
    place.put("outside/precious", "kept");
    place.ok("ppak pack game.tre game; mkdir out; ln -s ../outside out/art; ln -s ../outside/precious out/a.txt");
    place.fails("ppak extract game.tre out", &["out/art: a file or a link is in the way"]);
    assert_eq!((place.names("outside"), place.get("outside/precious")), (vec!["precious".into()], b"kept".into()));
    assert_eq!((place.get("out/a.txt"), place.get("out/sound/x.ogg").len()), (b"alpha".into(), 9000));
}

#[test]
fn which_and_the_trace_name_the_layers() {
    let (place, _) = game();
    place.ok("ppak pack data.tre game; ppak pack mod.tre game; mkdir data; echo loose >data/a.txt");
    let layers = "serves    real file data/a.txt\nshadowed  archive mod.tre, member a.txt\nshadowed  archive data.tre, member a.txt\n";
    assert_eq!(place.ok("ppak which --mount mod.tre=data data/a.txt"), layers);
    assert_eq!(
        place.json(r"PPFILE_DOS_PATHS=1 ppak which --json 'DATA\Sound\X.OGG'")["serves"]["member"],
        "sound/x.ogg"
    );
    place.fails("ppak which data/b", &["data/b: No such file"]);
    let trace = |path: &str| place.exits(1, &format!("PPFILE_TRACE=1 ppak ls {path}"));
    says(&trace("data/b"), &["ppfile: open data/b -> not found: no real file, and not in archive data.tre\n"]);
    says(&trace("data/sound/x.ogg"), &["ppfile: open data/sound/x.ogg -> archive data.tre, member sound/x.ogg\n"]);
}

#[test]
fn names_stay_text_on_a_terminal() {
    let place = Place::new();
    place.put("game/a\x1b[2J\nb", "x");
    assert_eq!(place.ok("ppak pack game.tre game >/dev/null; ppak ls game.tre"), "a\\u{1b}[2J\\nb\n");
    assert_eq!(place.json("ppak ls --json game.tre")[0]["name"], "a\x1b[2J\nb");
}

#[test]
fn wrong_calls_exit_with_2() {
    let place = Place::new();
    for call in [
        "",
        "pack a.tre",
        "pack --store --fast a.tre .",
        "pack --parity 101 a.tre .",
        "pack --exclude '[' a.tre .",
        "nonsense",
        "tadsrsc",
    ] {
        place.exits(2, &format!("ppak {call}"));
    }
    says(place.json("ppak ls --json absent.tre")["error"].as_str().unwrap(), &["absent.tre"]);
}

#[test]
fn keys_and_plugins() {
    let (place, _) = game();
    place.ok("ppak keygen one; ppak keygen two; ppak pack --key-file one game.tre game");
    assert_eq!(place.ok("stat -c '%a %s' one"), "600 32\n");
    place.fails("ppak keygen one", &["one: it exists"]);
    place.fails("ppak ls game.tre", &["no key has been set", "--key-file"]);
    place.fails("ppak ls --key-file two game.tre", &["wrong key"]);
    place.fails("ppak ls --key-file game/a.txt game.tre", &["a.txt: a key has 32 bytes, not 5"]);
    assert_eq!(place.ok("ppak cat --key-file one --key-file two game.tre a.txt"), "alpha");
    place.put("typed", "\u{feff}0123456789abcdef0123456789abcdef\r\n");
    place.ok("ppak pack --key-file typed typed.tre game; printf 0123456789abcdef0123456789abcdef | ppak verify --key-file /dev/stdin typed.tre");

    place
        .ok(r#"cc -Wall -Wextra -Werror -shared -fPIC -I"$PROJECT/include" "$PROJECT/c-tests/toy_plugin.c" -o toy.so"#);
    place.ok("ppak pack --cipher toy.so --key-file one toy.tre game; ppak extract --cipher toy.so --key-file one toy.tre out; diff -r game out");
    place.fails("ppak ls toy.tre", &["needs cipher 1000"]);
    place.fails("ppak ls --cipher toy.so --key-file two toy.tre", &["wrong key"]);
    place.fails("ppak ls --cipher toy.so toy.tre", &["toy.so: it needs a key"]);
}

#[test]
fn appending_replaces_what_was_appended() {
    let (place, game) = game();
    place.put("other/b", "b");
    place.ok("cp /bin/true program; ppak pack other.tre other; ppak pack game.tre game; ppak append program other.tre; ppak append program game.tre; ./program");
    assert!(place.get("program") == [std::fs::read("/bin/true").unwrap(), place.get("game.tre")].concat());
    assert_eq!(place.members("program"), game);
    place.fails("ppak append game.tre other.tre", &["not a program"]);
}

#[test]
fn golden_archives_open_whole() {
    use ppfile::formats::tre::cipher;
    ppfile::vfs::change_options(|options| {
        options.ciphers.add(cipher::BUILTIN, cipher::builtin(b"golden key golden key golden key").unwrap())
    })
    .unwrap();
    let place = Place::new();
    for name in ["v1-zstd", "v1-lz4", "v1-sealed"] {
        let archive = open(&std::fs::read(project(&format!("tests/data/golden/{name}.tre"))).unwrap()).unwrap();
        let all = read_all(&archive);
        assert_eq!(all.keys().collect::<Vec<_>>(), ["Rooms/café.txt", "noise.bin", "nothing", "pattern.bin"]);
        assert!(all["pattern.bin"].iter().copied().eq((0..1_100_000usize).map(|at| (at / 7 + at / 65_521) as u8)));
        assert_eq!(sha256(&all["noise.bin"]), "0f75c21f6a75170423676219888a544faedf4a357f9d34b346091bc77a308a0d");
        assert_eq!(archive.times(&archive.entry(b"empty").unwrap()).unwrap().modified, 1_700_000_000_000_000_000);
        assert!(archive.find("ROOMS/CAFÉ.TXT".as_bytes(), ppfile::name::Case::Folded).unwrap().is_some());
        assert_eq!(archive.properties().last().unwrap(), &("key".into(), "value".into()));
    }
    // Repair computes parity anew, so this holds the Reed-Solomon code to what was released.
    let golden = r#""$PROJECT/tests/data/golden/v1-sealed.tre""#;
    place.ok(&format!(
        "cp {golden} a.tre; dd if=/dev/zero of=a.tre bs=1 count=900 conv=notrunc; ppak repair a.tre; cmp a.tre {golden}"
    ));
}
