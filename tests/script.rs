//! Assets in Ruby scripts.

mod common;

use common::*;
use std::collections::BTreeMap;

fn sample_script(name: &str) -> Vec<u8> {
    std::fs::read(project("tests/data/ruby").join(name)).unwrap()
}

#[test]
fn every_sample_decodes_as_ruby_decodes_it() {
    let answers = table(&project("tests/data/ruby/expected.tsv"));
    for case in table(&project("tests/data/ruby/cases.tsv")) {
        let [script, verdict, file_count, ..] = &case[..] else { panic!("a short row: {case:?}") };
        if verdict != "ok" {
            continue;
        }
        let mut expected = BTreeMap::new();
        for row in answers.iter().filter(|row| row[0] == *script) {
            // Psych garbles this name, which Syck wrote as bytes.
            expected.insert(row[1].replace("cafÃ©", "café"), row[3].clone());
        }
        let archive = open(&sample_script(script)).unwrap_or_else(|error| panic!("{script}: {error}"));
        let digests: BTreeMap<_, _> =
            read_all(&archive).into_iter().map(|(name, bytes)| (name, sha256(&bytes))).collect();
        assert_eq!(digests.len().to_string(), *file_count, "{script}");
        assert_eq!(digests, expected, "{script}");
    }
}

#[test]
fn bad_scripts_get_their_cause() {
    for (name, cause) in [
        ("bad_no_end.rb", "no __END__ line"),
        ("bad_end_trailing_space.rb", "line 9: Ruby ignores an __END__ with blanks"),
        ("bad_end_indented.rb", "line 9: Ruby ignores an __END__ with blanks"),
        ("bad_end_only_in_heredoc.rb", "heredoc"),
        ("bad_indent_lost.rb", "not valid YAML"),
    ] {
        says(&open(&sample_script(name)).err().unwrap().to_string(), &[cause]);
    }
    for (script, cause) in [
        (
            &b"x = <<A\n__END__\na: QQ==\n...\nA\n__END__\nb: QQ==\n"[..],
            "ambiguous: assets follow the __END__ on both lines 2 and 6",
        ),
        (b"1\r__END__\ra: QQ==\r", "bare CR"),
        (b"__END__\na: [1]\n", "line 2: expected a file name or Base64"),
        (b"__END__\n\xe9: QQ==\n", "line 2: not UTF-8"),
    ] {
        says(&open(script).err().unwrap().to_string(), &[cause]);
    }
}

#[test]
fn base64_is_as_lenient_as_rubys() {
    let all = read_all(&open(b"a: Q*U JD\nb: QUI\nc: QQ==QUJD\nd: =QUJDR\ne: x\ne: |\n  QQ").unwrap());
    assert_eq!(all, files([("a", b"ABC"), ("b", b"AB"), ("c", b"A"), ("d", b"ABC"), ("e", b"A")]));
}

#[test]
fn a_script_counts_only_when_mounted() {
    let place = Place::new();
    place.put("game.rb", sample_script("basic.rb"));
    let path = |name| bytes_of(&place.path(name));
    ppfile::vfs::mount(&path("game.rb"), &path("art")).unwrap();
    assert_eq!(ppfile::vfs::load(&path("art/hero.png")).unwrap().len(), 182);
    assert!(ppfile::vfs::load(&path("game/hero.png")).err().unwrap().is_absent());
}

/// Files whose names YAML could take for something else.
fn awkward_files() -> Files {
    let names = [
        "123",
        "no",
        "a: b",
        "<<",
        "~",
        "#x",
        "1e3",
        "__END__",
        "é",
        "Ã©",
        "😀",
        "a\tb\n",
        "'\"",
        " lead",
        "back\\x41",
        "\u{7f}\u{85}\u{2028}\u{feff}\u{ffff}",
        &["long/".repeat(250), "name".into()].concat(),
        "sub/dir.png",
        &"n".repeat(200),
    ];
    names.iter().zip(0..).map(|(name, number)| (name.to_string(), sample(number, number as usize * 23))).collect()
}

#[test]
fn embedding_keeps_code_and_mode_and_is_idempotent() {
    let place = Place::new();
    let assets = awkward_files();
    place.put_all("art", &assets);
    for name in [
        "bad_no_end.rb",
        "basic.rb",
        "crlf.rb",
        "bom.rb",
        "end_in_heredoc.rb",
        "end_in_begin_block.rb",
        "nothing_after_end.rb",
        "hand_edited.rb",
    ] {
        let old = sample_script(name);
        let code = &old[..memchr::memmem::rfind(&old, b"__END__").unwrap_or(old.len())];
        place.put("game.rb", &old);
        place.ok("chmod 751 game.rb; ppak embed game.rb art");
        assert_eq!(place.ok("stat -c %a game.rb"), "751\n");
        assert!(place.get("game.rb").starts_with(code), "{name}");
        assert_eq!(place.members("game.rb"), assets, "{name}");
        says(&place.ok("ppak embed game.rb art"), &["unchanged"]);
    }
    place.ok("ppak embed - art --include '*.png' --include 'nn*' --include no --exclude no >bare.yml");
    assert_eq!(place.members("bare.yml").into_keys().collect::<Vec<_>>(), ["n".repeat(200), "sub/dir.png".into()]);
}

#[test]
fn embedding_refuses_where_it_could_cut_code() {
    let place = Place::new();
    place.put("art/a", "a");
    let scripts = [
        &sample_script("bad_end_only_in_heredoc.rb")[..],
        &sample_script("bad_end_trailing_space.rb"),
        b"x = <<A\n__END__\n--- {}\n...\nA\nputs x\n",
        b"puts \"\n__END__\na: b\"\n",
        b"puts <<~TEXT\n__END__\na: |\n  QUJD\n  TEXT\n",
        b"puts %w[\n__END__\n#]\n",
        b"puts DATA.read\n__END__\nOnce upon a time.\n",
    ];
    for script in scripts {
        place.put("game.rb", script);
        place.refuses("ppak embed --force game.rb art", "game.rb", &["game.rb: left alone"]);
    }
}

#[test]
fn a_scripts_own_data_is_replaced_only_by_force() {
    let place = Place::new();
    place.put("art/a", "a");
    for data in [
        "# my settings\nuser: root\nport: 8080\n",
        "---\nuser: root\n",
        "---\ndb.port: 8080\n",
        "db.user: root\n",
        "motd: |\n  Have some cake\n",
        "---\nlogo.png: |\n  QUJD\nuser: root\n",
    ] {
        place.put("game.rb", format!("p YAML.load(DATA)\n__END__\n{data}"));
        place.refuses("ppak embed game.rb art", "game.rb", &["something other than files", "--force"]);
        place.ok("ppak embed --force game.rb art");
    }
}

#[test]
fn assets_that_ruby_wrote_are_replaced() {
    let place = Place::new();
    place.put("art/a", "a");
    for case in table(&project("tests/data/ruby/cases.tsv")).iter().filter(|case| case[1] == "ok") {
        place.put(&case[0], sample_script(&case[0]));
        place.ok(&format!("ppak embed {} art", case[0]));
    }
}

#[test]
fn a_script_is_known_by_its_suffix_or_its_first_line() {
    let place = Place::new();
    place.put("art/a", "a");
    place.put("GAME.RB", "puts 1");
    place.put("play", "#!/usr/bin/env ruby\nputs 1\n");
    place.ok("ppak embed GAME.RB art; ppak embed play art");
    assert_eq!(place.members("play"), files([("a", b"a")]));
    place.put("play.py", "#!/usr/bin/env python3\n");
    place.refuses("ppak embed play.py art", "play.py", &["not a Ruby script"]);
    place.put("README.ru", "Это документация.\n");
    place.refuses("ppak embed README.ru art", "README.ru", &["not a Ruby script"]);
    place.put("conf.pl", "print <DATA>;\n__END__\nuser: root\n");
    place.refuses("ppak embed conf.pl art", "conf.pl", &["not a Ruby script"]);
    place.put("config.ru", "run Game\n");
    place.ok("ppak embed config.ru art");
    place.fails("ppak embed absent.rb art", &["absent.rb: No such file"]);

    place.ok("mkdir nothing; ppak embed play nothing");
    assert_eq!(place.members("play"), Files::new());
}

#[test]
#[ignore = "needs ruby"]
fn ruby_decodes_what_we_embed() {
    let place = Place::new();
    let assets = awkward_files();
    place.put_all("art", &assets);
    let lines: Vec<_> =
        assets.iter().map(|(name, bytes)| format!("{name}\t{}\t{}\n", bytes.len(), sha256(bytes))).collect();
    for name in ["bad_no_end.rb", "crlf.rb", "end_in_heredoc.rb"] {
        place.put("game.rb", sample_script(name));
        place.ok("ppak embed game.rb art");
        // Each of these scripts prints a line for each asset.
        let printed = place.ok("LC_ALL=C.UTF-8 ruby game.rb");
        for line in &lines {
            says(&printed, &[line]);
        }
        assert_eq!(printed.len(), lines.concat().len(), "{printed}");
    }
}
