//! Compiles the little C that Rust cannot stand in for, and names the shared library.

use std::env;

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
    // Only the Makefile asks for a versioned name, because only it makes the link that such a name needs.
    println!("cargo::rerun-if-env-changed=PPFILE_LINK_NAME");
    if let Some(argument) = env::var("PPFILE_LINK_NAME").ok().filter(|argument| !argument.is_empty()) {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
}
