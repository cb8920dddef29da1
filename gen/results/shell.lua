-- Child processes. Words are quoted here, so that no caller builds a command line from text.
local files = require "support.files"
local lists = require "support.lists"

---@class Outcome
---@field status integer
---@field out string
---@field err string

local shell = {}

---@param words string[]
---@return string
function shell.quote(words)
  return table.concat(lists.map(words, function(word) return "'" .. word:gsub("'", "'\\''") .. "'" end), " ")
end

---@param words string[]
---@param folder? string searched for programs before the rest of PATH
---@return Outcome
function shell.run(words, folder)
  local errors = os.tmpname()
  local path = folder and ('PATH=%s:"$PATH"; '):format(shell.quote { folder }) or ""
  local pipe = assert(io.popen(("ulimit -c 0; %sexec %s </dev/null 2>%s"):format(path, shell.quote(words),
    shell.quote { errors })))
  local out = pipe:read("a")
  local _, how, code = pipe:close()
  local err = files.read(errors) or ""
  os.remove(errors)
  return { status = how == "exit" and code or 128 + code, out = out, err = err }
end

---@param outcome Outcome
---@return string complaint the last line of its messages
function shell.complaint(outcome)
  return outcome.err:match("([^\n]*%S)%s*$") or ("status %d"):format(outcome.status)
end

---@param path string
function shell.remove(path)
  local outcome = shell.run { "rm", "-rf", "--", path }
  assert(outcome.status == 0, outcome.err)
end

---@param path string
---@return string
function shell.digest(path)
  local outcome = shell.run { "sha256sum", "--", path }
  return (assert(outcome.out:match("%x+"), outcome.err))
end

return shell
