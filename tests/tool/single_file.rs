//! `append` and `c-source`. `.ci/checks/shipping` signs a real program and runs it.

use super::*;

#[test]
fn appending_replaces_what_was_appended() {
    let place = small_game();
    place.put("other/b", "b");
    place.ok("cp /bin/true program; ppak pack other.tre other");
    place.ok("ppak append program other.tre --mount data");
    assert_eq!(place.json("ppak info --json program")["mount"], "data");

    place.ok("ppak append program game.tre");
    assert_eq!(place.json("ppak info --json program")["mount"], "data");

    place.ok("ppak append program game.tre --no-mount; ./program");
    place.ok("cat /bin/true game.tre | cmp - program");
    assert_eq!(place.members("program"), files([("a.txt", b"alpha")]));
    place.refuses("ppak append game.tre other.tre", "game.tre", &["not a program"]);
}

#[test]
fn a_program_serves_the_archive_where_it_was_told_to() {
    let place = small_game();
    place.ok("ppak keygen key; ppak pack --key-file key locked.tre game");
    // ppak itself stands in for a port that never calls ppf_mount_self. Appending needs no key.
    place.ok(r#"ppak append "$(command -v ppak)" locked.tre --mount data -o port"#);
    assert_eq!(place.json("./port which --json --key-file key data/a.txt")["serves"]["member"], "a.txt");
    place.fails("ppak which data/a.txt", &["No such file"]);
}

/// A program that prints the bytes which `assets_mount` hands to the library.
const PRINTER: &str = r#"
#include <ppfile.h>
int assets_mount(const char *dir);
int print_archive(const void *bytes, size_t size) { return fwrite(bytes, 1, size, stdout) != size; }
int main(void) { return assets_mount("game"); }
"#;

/// Builds `source` from another directory, and gives the archive that is in it.
fn compiled_archive(place: &Place, source: &str, flags: &str) -> Vec<u8> {
    place.put("build/main.c", PRINTER);
    place.put(
        "build/ppfile.h",
        "#include <stdio.h>\n\
         int print_archive(const void *bytes, size_t size);\n\
         #define ppf_mount_memory(name, bytes, size, dir, release) ((void)dir, print_archive(bytes, size))\n",
    );
    place.ok(&format!("cd build; cc -Wall -Wextra -Werror -pedantic -I. {flags} main.c ../{source} -o printer"));
    place.run("build/printer").stdout
}

#[test]
fn c_source_is_small_and_compiles_to_the_archive() {
    let (place, _) = game();
    let dir = r#"'odd "@FILE@" \ é??'"#;
    place.ok(&format!("mkdir {dir}; ppak pack game.tre game; ppak c-source game.tre {dir}/assets.c"));
    let archive = place.get("game.tre");
    place.ok(&format!("rm game.tre; test $(wc -c <{dir}/assets.c) -lt 3000"));
    for flags in ["-std=c89", "-O2 -flto"] {
        assert!(compiled_archive(&place, &format!("{dir}/assets.c"), flags) == archive, "{flags}");
    }

    place.ok(&format!("mv {dir} moved"));
    assert!(compiled_archive(&place, "moved/assets.c", r#"-Dassets_PATH='"../moved/assets.c.bin"'"#) == archive);
}

#[test]
fn c_source_can_hold_the_bytes_itself() {
    let place = small_game();
    place.ok("ppak c-source --inline game.tre assets.c");
    assert_eq!(place.names(""), ["assets.c", "game", "game.tre"]);
    assert!(compiled_archive(&place, "assets.c", "-std=c89") == place.get("game.tre"));
    place.fails("ppak c-source game/a.txt assets.c", &["a.txt: not an archive"]);
}
