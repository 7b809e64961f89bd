//! Compiles the C that Rust cannot stand in for: calls with variable arguments or the C library's own structures.

fn main() {
    let is_windows = std::env::var_os("CARGO_CFG_WINDOWS").is_some();
    let drop_in = if is_windows { "src/ffi/drop_in/windows.c" } else { "src/ffi/drop_in/unix.c" };
    let sources = ["src/os/portable.c", "src/stdio/cfile.c", "src/stdio/cookie.c", "src/ffi/native.c", drop_in];
    cc::Build::new()
        .files(sources)
        .include("include")
        .flag_if_supported("-fvisibility=hidden")
        .flag_if_supported("-fno-delete-null-pointer-checks")
        .compile("ppfile_native");
    let headers = ["src/stdio/cookie_descriptor.h", "src/ffi/native.h", "src/ffi/drop_in", "include/ppfile.h"];
    for path in sources.into_iter().chain(headers).chain(["build.rs"]) {
        println!("cargo::rerun-if-changed={path}");
    }
}
