-- Uses files in each of the ways that Lua has. It must print the same from an archive as from loose files.
package.path = "./?.lua;data/?/init.lua;data/?.lua"
print(require("module").name, dofile("data/module.lua").name, dofile("data/compiled.luac"))
print(pcall(require, "absent") or io.open("data/absent"))
for line in io.lines("data/numbers.txt") do print(line) end

local file = assert(io.open("data/numbers.txt", "rb"))
print(file:read("*n", "*n", "*n"))
print(file:seek("cur"), file:read(4), file:seek("end"), file:read(0), file:seek("set", 3), file:read("*l"))
print(file:write("x"))
file:close()

file = assert(io.open("data/save.txt", "w"))
file:write("level ", 3, "\n")
file:close()
print(io.open("data/save.txt"):read("*a"), io.popen("echo piped"):read("*l"))
