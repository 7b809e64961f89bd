# shellcheck shell=sh disable=SC2034
# File names and link flags for $TARGET, or for this machine.
#
#     CROSS         the prefix of the target's binary tools, such as x86_64-w64-mingw32-
#     system        linux, windows, macos, emscripten, or bsd
#     libc          glibc, or else empty
#     shared        the shared library's file name, and `versioned` the name that programs record
#     link_flags    what linking the shared library adds
#     private_libs  what a program that links the static library needs
CROSS=${CROSS:-}
libc=''
exe=''
shared=libppfile.so
versioned=libppfile.so.0
# dlclose must not unmap the library: the C library still holds its fork handlers and stream callbacks.
link_flags=-Wl,-soname,libppfile.so.0,-z,nodelete
private_libs='-lpthread -ldl -lm'

case ${TARGET:-$(uname -s)} in
*windows* | MINGW*)
    system=windows
    exe=.exe
    shared=ppfile.dll
    versioned=''
    link_flags=''
    private_libs='-lntdll -luserenv -lws2_32 -ldbghelp -lbcrypt'
    ;;
*darwin* | Darwin)
    system=macos
    shared=libppfile.dylib
    versioned=libppfile.0.dylib
    link_flags=-Wl,-install_name,@rpath/libppfile.0.dylib
    private_libs=-liconv
    ;;
*emscripten*)
    system=emscripten
    shared=''
    versioned=''
    link_flags=''
    private_libs=-fwasm-exceptions
    ;;
*bsd* | *BSD)
    system=bsd
    private_libs='-lpthread -lm -lexecinfo'
    ;;
*android*)
    system=linux
    private_libs='-ldl -lm -llog -lunwind'
    ;;
*linux-gnu*)
    system=linux
    libc=glibc
    ;;
*)
    system=linux
    if [ -z "${TARGET:-}" ] && getconf GNU_LIBC_VERSION >/dev/null 2>&1; then libc=glibc; fi
    ;;
esac
