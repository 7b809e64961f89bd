/* Runs one Lua script. It knows nothing of ppfile. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();
    int failed;
    luaL_openlibs(lua);
    failed = argc != 2 || luaL_dofile(lua, argv[1]);
    if (failed) fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return failed;
}
