//! Compiles the little C that Rust cannot stand in for.

fn main() {
    let sources = ["src/os/portable.c", "src/ffi/native.c"];
    cc::Build::new()
        .files(sources)
        .include("include")
        .flag_if_supported("-fvisibility=hidden")
        .compile("ppfile_native");
    for path in sources.into_iter().chain(["include/ppfile.h", "build.rs"]) {
        println!("cargo::rerun-if-changed={path}");
    }
}
