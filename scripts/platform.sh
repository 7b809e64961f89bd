# shellcheck shell=sh disable=SC2034
# File names and link flags for $TARGET, or for this machine. CROSS is the prefix of its binary tools.
CROSS=${CROSS:-}
exe='' shared=libppfile.so versioned=libppfile.so.0 link_name=-Wl,-soname,libppfile.so.0 private_libs='-lpthread -ldl -lm'
case ${TARGET:-$(uname -s)} in
*windows* | MINGW*)
    system=windows exe=.exe shared=ppfile.dll versioned='' link_name=''
    private_libs='-lntdll -luserenv -lws2_32 -ldbghelp -lbcrypt'
    ;;
*darwin* | Darwin)
    system=macos shared=libppfile.dylib versioned=libppfile.0.dylib private_libs=-liconv
    link_name=-Wl,-install_name,@rpath/libppfile.0.dylib
    ;;
*emscripten*) system=emscripten shared='' versioned='' link_name='' private_libs=-fwasm-exceptions ;;
*) system=linux ;;
esac
