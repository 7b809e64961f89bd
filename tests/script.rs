//! Assets in Ruby scripts.

mod common;

use common::*;

fn sample_script(name: &str) -> Vec<u8> {
    std::fs::read(project("tests/data/ruby").join(name)).unwrap()
}

#[test]
fn every_sample_decodes_as_ruby_decodes_it() {
    let answers = table(&project("tests/data/ruby/expected.tsv"));
    for case in table(&project("tests/data/ruby/cases.tsv")).iter().filter(|case| case[1] == "ok") {
        let all = read_all(&open(&sample_script(&case[0])).unwrap_or_else(|error| panic!("{}: {error}", case[0])));
        // Psych garbles this name, which Syck wrote as bytes.
        let expected =
            answers.iter().filter(|row| row[0] == case[0]).map(|row| (row[1].replace("cafÃ©", "café"), row[3].clone()));
        let got: std::collections::BTreeMap<_, _> =
            all.iter().map(|(name, bytes)| (name.clone(), sha256(bytes))).collect();
        assert_eq!((got.len().to_string(), got), (case[2].clone(), expected.collect()), "{}", case[0]);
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
    let (script, dir, member) = (bytes_of(&place.path("game.rb")), bytes_of(&place.path("art")), |name| {
        ppfile::vfs::load(&bytes_of(&place.path(name)))
    });
    ppfile::vfs::mount(&script, &dir).unwrap();
    assert_eq!(member("art/hero.png").unwrap().len(), 182);
    assert!(member("game/hero.png").err().unwrap().is_absent());
}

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
        "sub/dir.png",
        &"n".repeat(200),
    ];
    names.iter().zip(0..).map(|(name, number)| (name.to_string(), sample(number, number as usize * 23))).collect()
}

#[test]
fn embedding_keeps_code_and_mode_and_is_idempotent() {
    let (place, assets) = (Place::new(), awkward_files());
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
        assert_eq!(place.ok("chmod 751 game.rb; ppak embed game.rb art >/dev/null; stat -c %a game.rb"), "751\n");
        let new = place.get("game.rb");
        assert!(new.starts_with(code) && place.members("game.rb") == assets, "{name}");
        says(&place.ok("ppak embed game.rb art"), &["unchanged"]);
    }
    place.ok("ppak embed - art --include '*.png' --include 'n*' --exclude no >bare.yml");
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
        place.fails("ppak embed game.rb art", &["game.rb: left alone"]);
        assert_eq!(place.get("game.rb"), script);
    }
}

#[test]
#[ignore = "needs ruby"]
fn ruby_decodes_what_we_embed() {
    let (place, assets) = (Place::new(), awkward_files());
    place.put_all("art", &assets);
    let mut expected: Vec<_> =
        assets.iter().map(|(name, bytes)| format!("{name}\t{}\t{}\n", bytes.len(), sha256(bytes))).collect();
    expected.sort();
    for name in ["bad_no_end.rb", "crlf.rb", "end_in_heredoc.rb"] {
        place.put("game.rb", sample_script(name));
        let printed = place.ok("ppak embed game.rb art >/dev/null; LC_ALL=C.UTF-8 ruby game.rb");
        assert!(
            printed.len() == expected.concat().len() && expected.iter().all(|line| printed.contains(line)),
            "{printed}"
        );
    }
}
