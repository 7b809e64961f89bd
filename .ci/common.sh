# shellcheck shell=bash
# What the scripts in this folder share. They run from the project's root.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
tools=${XDG_CACHE_HOME:-$HOME/.cache}/ppfile-ci
mkdir -p "$tools"
export CARGO=${CARGO:-cargo} PATH=$tools/python/bin:$PATH PYTHONDONTWRITEBYTECODE=1

# Scripts run side by side, so whatever installs into $tools holds this lock.
while_locked() {
    flock "$tools/install.lock" "$@"
}

pip_install() {
    [ -x "$tools/python/bin/pip" ] || while_locked python3 -m venv "$tools/python"
    while_locked "$tools/python/bin/pip" install -q --disable-pip-version-check "$@"
}

# conda_install DIRECTORY ARGUMENT...: installs packages from conda-forge in $tools/DIRECTORY, once
conda_install() {
    local prefix=$tools/$1
    shift
    if [ -f "$prefix/complete" ]; then return; fi
    while_locked micromamba create -qy -p "$prefix" -c conda-forge "$@" >/dev/null
    touch "$prefix/complete"
}

# Makes Cargo, and so Clippy, build the standard library from its source.
use_std_source() {
    local version sysroot toolchain
    version=$(rustc -V | cut -d' ' -f2)
    sysroot=$(rustc --print sysroot)
    toolchain=$tools/rust-$version
    export CARGO_UNSTABLE_BUILD_STD=std RUSTC_BOOTSTRAP=1
    if [ -d "$sysroot/lib/rustlib/src" ]; then return; fi
    if ! [ -d "$toolchain" ]; then
        if while_locked timeout 120 rustup component add rust-src 2>/dev/null; then return; fi
        # Without rustup, the source goes into a copy of the toolchain.
        conda_install "rust-src-$version" --no-deps "rust-src=$version"
        local copy
        copy=$(mktemp -d "$toolchain.XXXXXX")
        cp -a "$sysroot"/{bin,lib,libexec} "$copy"
        cp -a "$tools/rust-src-$version/lib/rustlib/src" "$copy/lib/rustlib"
        mv -T "$copy" "$toolchain" 2>/dev/null || rm -r "$copy"
    fi
    PATH=$toolchain/bin:$PATH
}

# Sets TARGET, and makes sure that there is a standard library for it.
use_target() {
    export TARGET=$1 OUT=target/$1/release
    if [ -d "$(rustc --print sysroot)/lib/rustlib/$1" ]; then return; fi
    while_locked timeout 120 rustup target add "$1" 2>/dev/null || use_std_source
}

# Installs `python-zig`, whose C compiler has the headers of musl, macOS and FreeBSD.
use_zig() {
    pip_install ziglang==0.15.2 cargo-zigbuild==0.24.1
}

# Sets ucrt_tools to the prefix of MinGW tools for the Universal C Runtime. Debian's are for msvcrt.dll.
use_ucrt_gcc() {
    conda_install ucrt gcc_impl_win-64=14.3.0
    # shellcheck disable=SC2034
    ucrt_tools=$tools/ucrt/bin/x86_64-w64-mingw32-
}

# Starts Wine without a network, and sets `wine` to the command that runs a program. It sets the EXIT trap; a script
# that sets its own afterwards calls stop_wine there.
use_wine() {
    .ci/setup gcc-mingw-w64-x86-64-win32 wine wine64
    export WINEPREFIX=$tools/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
    # shellcheck disable=SC2034
    wine=(unshare -n wine)
    # One script at a time has the prefix, until it ends.
    exec 8>"$tools/wine.lock"
    flock 8
    trap stop_wine EXIT
    mkdir -p "$WINEPREFIX"
    unshare -n wineserver -p 600 8>&- </dev/null >/dev/null 2>&1 || true
    unshare -n wineboot -i 8>&- </dev/null >/dev/null 2>&1
    # Wine 8 lacks the DLL from which Rust takes random numbers.
    local random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    [ -f "$random" ] || x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -shared -o "$random" .ci/bcryptprimitives.c
}

stop_wine() {
    wineserver -k || true
}

# expect WHAT EXPECTED ACTUAL
expect() {
    if [ "$2" != "$3" ]; then
        printf '%s: expected\n%s\nbut got\n%s\n' "$@"
        exit 1
    fi
}

# quietly COMMAND...: shows what the command printed only if it fails
quietly() {
    local output
    if ! output=$("$@" 2>&1); then
        printf '%s\nfailed: %s\n' "$output" "$*"
        return 1
    fi
}

# run_cases TOPIC FUNCTION...: runs each function in a shell of its own, which ends at its first failure
run_cases() {
    local topic=$1 name status cases_failed=0
    shift
    for name; do
        echo "-- $name"
        set +e
        (
            set -e
            "$name"
        )
        status=$?
        set -e
        if [ $status -ne 0 ]; then
            echo "FAILED: $name"
            cases_failed=$((cases_failed + 1))
        fi
    done
    echo "$topic: $(($# - cases_failed)) passed, $cases_failed failed"
    [ $cases_failed -eq 0 ]
}
