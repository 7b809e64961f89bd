-- ppfile for LuaJIT, through its FFI. Files behave as those of io.open do, for reading.
--
--   local ppfile = require "ppfile"
--   for line in assert(ppfile.open("data/story.txt")):lines() do print(line) end
local ffi = require "ffi"

ffi.cdef [[
typedef struct ppFile ppFile;
ppFile *ppfopen(const char *path, const char *mode);
int ppfclose(ppFile *stream);
size_t ppfread(void *buffer, size_t size, size_t count, ppFile *stream);
ptrdiff_t ppgetline(char **line, size_t *capacity, ppFile *stream);
int ppfseeko(ppFile *stream, int64_t offset, int whence);
int64_t ppftello(ppFile *stream);
int ppferror(ppFile *stream);
int ppf_mount(const char *archive, const char *dir);
const char *ppf_last_error(void);
]]

local LIBRARY_NAMES = { Windows = "ppfile", OSX = "libppfile.0.dylib" }
local WHENCE = { set = 0, cur = 1, ["end"] = 2 }
local CHUNK = 2 ^ 18
local NEWLINE = string.byte("\n")

local C = ffi.load(LIBRARY_NAMES[ffi.os] or "libppfile.so.0")

-- All files share these buffers.
local chunk = ffi.new("char[?]", CHUNK)
local line = ffi.new("char *[1]")
local capacity = ffi.new("size_t[1]")

local function failure()
  local errno = ffi.errno()
  return nil, ffi.string(C.ppf_last_error()), errno
end

local File = {}
File.__index = File

local function read_bytes(stream, wanted)
  local parts = {}
  repeat
    local asked = math.min(wanted, CHUNK)
    local got = tonumber(C.ppfread(chunk, 1, asked, stream))
    parts[#parts + 1] = ffi.string(chunk, got)
    wanted = wanted - got
  until got < asked or wanted == 0
  if #parts == 1 then return parts[1] end
  return table.concat(parts)
end

local function read_line(stream)
  local length = C.ppgetline(line, capacity, stream)
  if length <= 0 then return nil end
  if line[0][length - 1] == NEWLINE then length = length - 1 end
  return ffi.string(line[0], length)
end

-- `what` is a count of bytes, "*a" for all, or "*l" for a line.
function File:read(what)
  local stream = assert(self.stream, "attempt to use a closed file")
  local text
  if what == nil or what == "*l" then
    text = read_line(stream)
  elseif what == "*a" then
    text = read_bytes(stream, math.huge)
  else
    text = read_bytes(stream, what)
    if text == "" and what ~= 0 then text = nil end
  end
  if C.ppferror(stream) ~= 0 then return failure() end
  return text
end

function File:lines()
  return function()
    local text, message = self:read()
    if message then error(message) end
    return text
  end
end

function File:seek(whence, offset)
  if C.ppfseeko(self.stream, offset or 0, WHENCE[whence or "cur"]) ~= 0 then return failure() end
  return tonumber(C.ppftello(self.stream))
end

function File:close()
  local stream = assert(self.stream, "attempt to use a closed file")
  ffi.gc(stream, nil)
  C.ppfclose(stream)
  self.stream = nil
  return true
end

local ppfile = {}

function ppfile.open(path)
  local stream = C.ppfopen(path, "rb")
  if stream == nil then return failure() end
  return setmetatable({ stream = ffi.gc(stream, C.ppfclose) }, File)
end

function ppfile.mount(archive, directory)
  if C.ppf_mount(archive, directory) ~= 0 then return failure() end
  return true
end

return ppfile
