-- Prints a unified diff that makes a copy of AMDGPUUsage agree with the tables. Exits 2 if there can be none.
-- usage: patch.lua TABLES FILE SPELLING EDITION [ERRATUM...]
-- SPELLING is FILE as the user gave it. EDITION may be empty.
local Draft = require "patch.draft"
local Job = require "patch.job"
local copy = require "manual.copy"
local lfs = require "lfs"
local lists = require "support.lists"
local model = require "model.model"
local overlay = require "overlay.overlay"
local tables = require "load.tables"

---The path from the top of the file's git checkout, so that `git apply` takes the patch there.
---@param path string
---@param spelling string
---@return string
local function name_in_headers(path, spelling)
  local whole = path:find("^/") and path or lfs.currentdir() .. "/" .. path
  for slash = #whole, 1, -1 do
    local folder = whole:sub(1, slash)
    if folder:find("/$") and lfs.attributes(folder .. ".git") then return whole:sub(slash + 1) end
  end
  return (spelling:find("^/") or spelling:find("%.%./")) and spelling:match("[^/]*$") or (spelling:gsub("^%./", ""))
end

---@param loaded Tables
---@param name string of an erratum, or a status, or all
---@param edition Row
---@param remarks Problems
---@return Row[]
local function errata_named(loaded, name, edition, remarks)
  local named, corrected = loaded.by_key.errata[name], lists.set(lists.pluck(loaded.corrections, "erratum"))
  local chosen = named and { named }
    or lists.filter(loaded.errata, function(row) return name == "all" or row.status == name end)
  if not chosen[1] and name ~= "all" then
    copy.refuse("unknown erratum '%s'; the choices are: %s; a status: %s; or all", name,
      table.concat(lists.pluck(loaded.errata, "erratum"), " "),
      table.concat(lists.unique(lists.pluck(loaded.errata, "status")), " "))
  end
  return lists.filter(chosen, function(row)
    local applies, can_mend = tables.in_edition(loaded, row, edition), corrected[row.erratum] or row.mend
    if named and not applies then remarks:add(row.place, "%s does not have the erratum %s", edition.edition, name) end
    if applies and not can_mend then remarks:add(row.place, "%s has no correction and no mend", row.erratum) end
    if named and not (applies and can_mend) then remarks:stop_if_any() end
    return applies and can_mend
  end)
end

-- The run is short, and a third of it would go on collecting garbage.
collectgarbage("incremental", 500)
overlay.open(arg[1]):print_notes()
local path, edition_name, names = arg[2], arg[4], { table.unpack(arg, 5) }
local _, bytes = copy.read(path)
if bytes:find("\r[^\n]") then copy.refuse("%s: has lines that end in CR alone, which a diff cannot hold", path) end
if copy.has_list_tables(bytes) then copy.refuse("%s: has list tables, which only drift can read", path) end
local built = model.load(arg[1])
local loaded, job = built.tables, Job.new(built, Draft.new(bytes), path)
local edition = edition_name ~= "" and copy.edition(loaded, edition_name) or job:closest_edition()
if edition_name == "" and edition ~= loaded.editions[#loaded.editions] then
  job.remarks:add(path, "taken as the edition %s, which it is closest to", edition.edition)
end
local taken = {}
for name in table.concat(names, ","):lower():gmatch("[^,]+") do
  lists.append(taken, errata_named(loaded, name, edition, job.remarks))
end
job:run(edition, lists.unique(taken))
if job.problems.messages[1] then job.problems:add(path, "no patch was made against %s", edition.edition) end
job.problems:stop_if_any()
local diff = job.draft:diff(name_in_headers(path, arg[3]))
if not diff then copy.refuse("the program diff has failed; install diffutils") end
for _, remark in ipairs(job.remarks.messages) do io.stderr:write(remark, "\n") end
if not (io.stdout:write(diff) and io.stdout:flush()) then copy.refuse("standard output: cannot be written") end
