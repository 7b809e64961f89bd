# shellcheck shell=bash
# What the scripts in this folder share. They run from the project's root.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
tools=${XDG_CACHE_HOME:-$HOME/.cache}/ppfile-ci
export CARGO=${CARGO:-cargo} PATH=$tools/python/bin:$PATH PYTHONDONTWRITEBYTECODE=1

pip_install() {
    [ -d "$tools/python" ] || python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install -q --disable-pip-version-check "$@"
}

# Makes Cargo, and so Clippy, build the standard library from its source.
use_std_source() {
    local version sysroot toolchain
    version=$(rustc -V | cut -d' ' -f2) sysroot=$(rustc --print sysroot) toolchain=$tools/rust-$version
    export CARGO_UNSTABLE_BUILD_STD=std RUSTC_BOOTSTRAP=1
    if [ -d "$sysroot/lib/rustlib/src" ]; then return; fi
    if ! [ -d "$toolchain" ]; then
        if timeout 120 rustup component add rust-src 2>/dev/null; then return; fi
        rm -rf "$toolchain.new" "$tools/rust-src"
        micromamba create -qy -p "$tools/rust-src" -c conda-forge --no-deps "rust-src=$version" >/dev/null
        mkdir -p "$toolchain.new"
        cp -a "$sysroot"/{bin,lib,libexec} "$toolchain.new"
        cp -a "$tools/rust-src/lib/rustlib/src" "$toolchain.new/lib/rustlib"
        mv "$toolchain.new" "$toolchain"
    fi
    PATH=$toolchain/bin:$PATH
}

# Sets TARGET, and makes sure that there is a standard library for it.
use_target() {
    export TARGET=$1 OUT=target/$1/release
    [ -d "$(rustc --print sysroot)/lib/rustlib/$1" ] || timeout 120 rustup target add "$1" 2>/dev/null || use_std_source
}

# expect WHAT EXPECTED ACTUAL
expect() {
    [ "$2" = "$3" ] || { printf '%s: expected\n%s\nbut got\n%s\n' "$@"; exit 1; }
}
