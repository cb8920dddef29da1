-- Whole-file reads and writes.
local lfs = require "lfs"

local files = {}

---@param path string
---@return string? bytes, string? cause
function files.read_bytes(path)
  local file, cause = io.open(path, "rb")
  if not file then return nil, cause and cause:sub(#path + 3) end
  local bytes, read_cause = file:read("a")
  file:close()
  return bytes, read_cause
end

---@param bytes string
---@return string text without a byte-order mark, and with line ends as "\n"
function files.as_text(bytes)
  return (bytes:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"))
end

---@param path string
---@return string? text, string? cause
function files.read(path)
  local bytes, cause = files.read_bytes(path)
  if not bytes then return nil, cause end
  return files.as_text(bytes)
end

---@param path string
local function make_parents(path)
  for slash in path:gmatch(".()/") do lfs.mkdir(path:sub(1, slash - 1)) end
end

---Replaces a file in one step. An unchanged file keeps its date, so that make skips it.
---@param path string
---@param text string
function files.write(path, text)
  if files.read(path) == text then return end
  make_parents(path)
  local draft = path .. ".new"
  local file = assert(io.open(draft, "wb"))
  assert(file:write(text))
  assert(file:close())
  assert(os.rename(draft, path))
end

---@param from string
---@param to string
function files.move(from, to)
  make_parents(to)
  assert(os.rename(from, to))
end

---Makes a folder hold these files and no others.
---@param folder string
---@param texts table<string, string> by file name
function files.replace_folder(folder, texts)
  for name, text in pairs(texts) do files.write(folder .. "/" .. name, text) end
  for name in lfs.dir(folder) do
    local path = folder .. "/" .. name
    if not texts[name] and lfs.attributes(path, "mode") == "file" then assert(os.remove(path)) end
  end
end

return files
