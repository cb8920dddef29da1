-- Debian's copies of the manual, and every single edit that can be made to a row of one.
local lists = require "support.lists"
local tap = require "tap"

local manuals = {}

manuals.EDITIONS = { "llvm-13", "llvm-14", "llvm-16", "llvm-19", "llvm-22" }

function manuals.path(edition)
  return ("/usr/share/doc/%s-doc/html/_sources/AMDGPUUsage.rst.txt"):format(edition)
end

-- One that Debian 12 lacks may be unpacked in the folder that MANUALS names.
function manuals.find(edition)
  local path = (os.getenv("MANUALS") or "") .. manuals.path(edition)
  return require("lfs").attributes(path) and path or nil
end

-- The path, or nil after skipping the test of that name. Under CI only one that Debian 12 lacks may be missing.
function manuals.need(edition, name)
  if lists.index_of(manuals.EDITIONS, edition) then
    return tap.can(name, manuals.path(edition)) and manuals.path(edition) or nil
  end
  local path = manuals.find(edition)
  if not path then tap.skip(name, ("MANUALS names no folder that %s-doc is unpacked in"):format(edition)) end
  return path
end

function manuals.lines(text)
  local lines = {}
  for line in text:gmatch("([^\n]*)\n") do lines[#lines + 1] = line end
  return lines
end

-- The memory model's tables, found without the importer: their lines, and where each row and column starts.
function manuals.tables(lines)
  local found, open = {}, nil
  for number, line in ipairs(lines) do
    if line:find("table:: AMDHSA Memory Model Code Sequences") then
      open = { first = number, borders = 0, rows = {}, is_scopes = line:find("Scopes$") }
      found[#found + 1] = open
    elseif open and line:find("^ +====") then
      open.borders, open.columns = open.borders + 1, {}
      for start in line:gmatch("()=+") do table.insert(open.columns, start) end
      open[open.borders == 2 and "header_end" or "last"] = number
      open = open.borders < 3 and open or nil
    elseif open and open.borders == 2 and line:find("^     %S") then
      table.insert(open.rows, { first = number, last = number, is_heading = line:find("^     [*-][*-]") })
    elseif open and open.borders == 2 then
      open.rows[#open.rows].last = number
    end
  end
  return found
end

local REPLACEMENTS = {
  { "(0)", "(1)" }, { "0x0", "0x1" }, { "=1", "=0" }, { "vmcnt", "lgkmcnt" }, { "lgkmcnt", "vmcnt" },
  { "vscnt", "vmcnt" }, { "loadcnt", "storecnt" }, { "storecnt", "kmcnt" }, { "dscnt", "loadcnt" },
  { "samplecnt", "expcnt" }, { "bvhcnt", "kmcnt" }, { "xcnt", "kmcnt" }, { "glc", "slc" }, { "slc", "dlc" },
  { "dlc", "glc" }, { "sc0", "sc1" }, { "sc1", "nt" }, { "nt=", "sc1=" }, { "glc=1", "" }, { "sc0=1", "" },
  { "sc1=1", "" }, { "_SE", "_DEV" }, { "_SYS", "_DEV" }, { "_NT", "_HT" }, { "_RETURN", "_NT" }, { "_load", "_store" },
  { "_store", "_load" }, { "_atomic", "_store" }, { "buffer/", "" }, { "ds_", "flat_" }, { "gl0", "gl1" },
  { "gl1", "gl0" }, { "_vol", "" }, { "wbl2", "invl2" }, { "invl2", "wbl2" }, { "_inv", "_wb" }, { "_wb", "_inv" },
  { "OpenCL", "volatile" }, { "CU ", "WGP " }, { "TgSplit", "CU wavefront" }, { "not ", "" }, { "If ", "If not " },
  { "local", "global" }, { "generic", "global" }, { "global ", "flat " }, { "omit", "keep" }, { "agent", "system" },
  { "OpenCL and", "OpenCL or" }, { "no-return", "return" }, { "!", "" }, { " & n", " & !n" }, { "- vol", "- !vol" },
  { "GFX10", "GFX11" }, { "GFX11", "GFX10" }, { "GFX942", "GFX940" }, { "acquire", "monotonic" },
  { "release", "acq_rel" }, { "acq_rel", "acquire" }, { "non-atomic", "monotonic atomic" }, { "-scopes-", "-" },
  { "*none*", "s_waitcnt vmcnt(0)" }, { "cannot", "can" }, { "all but", "" },
}
local IN_EXPLANATIONS = { { "(0)", "(1)" }, { "0x0", "0x1" }, { "happen before", "happen after" } }
local HIDDEN_CONDITIONS = {
  "Not needed for OpenCL.", "This holds in tgsplit alone.", "Unless volatile.", "Leave it out on GFX11.",
  "Also set glc=1.", "Can be dropped at agent scope.", "Does not apply to local.", "Ignored for atomics that return.",
}
local OTHER_WORD = {
  load = "store", store = "load", atomicrmw = "fence", fence = "atomicrmw", unordered = "acquire",
  monotonic = "release",
  acquire = "acq_rel", release = "acquire", acq_rel = "release", seq_cst = "acq_rel", singlethread = "agent",
  wavefront = "system", workgroup = "agent", cluster = "system", agent = "cluster", system = "cluster",
  global = "local", generic = "private", ["local"] = "global", private = "local", constant = "local",
  ["*any*"] = "*none*", ["*none*"] = "*any*", ["one-as"] = "agent",
}

-- The paragraphs of a row's last column. One that is not plainly prose says something about the code.
local function paragraphs_of(row, column)
  local paragraphs, open = {}, nil
  for index, line in ipairs(row) do
    local text = line:sub(column):match("^%s*(.*)")
    if text == "" or text:find("^%d+%.? ") or text:find("^%- ") then open = nil end
    if text ~= "" and not open then
      local prose = text:match("^%- `*(%a+)")
      open = { first = index, is_step = text:find("^%d"), is_note = text:find("^%- ") }
      open.is_prose = prose and not (" If Use Only Apply volatile "):find(" " .. prose .. " ")
      paragraphs[#paragraphs + 1] = open
    end
    if open then open.last = index end
  end
  return paragraphs
end

-- Calls `try(name, lines)` with each edited copy of a row's lines.
function manuals.each_edit(row, found, try)
  local column = found.columns[#found.columns]
  local unused_axis = table.concat(row):find("nontemporal") and "OpenCL" or "nontemporal"
  local function padded(line) return line .. (" "):rep(column - 1 - #line) end
  local function with_line(index, line) return lists.with(row, { [index] = line }) end
  -- Puts other lines in place of some of the last column's, and leaves the other columns as they are.
  local function with_code(first, last, new)
    local code = lists.map(row, function(line) return line:sub(column) end)
    code = lists.append(lists.append({ table.unpack(code, 1, first - 1) }, new), { table.unpack(code, last + 1) })
    local edited = {}
    for index = 1, math.max(#row, #code) do
      edited[index] = padded(row[index] or ""):sub(1, column - 1) .. (code[index] or "")
    end
    return edited
  end
  local function replace_each(index, from, replacements)
    for _, pair in ipairs(replacements) do
      for at in row[index]:gmatch("()" .. pair[1]:gsub("%p", "%%%0"), from) do
        try(("line +%d: '%s' becomes '%s'"):format(index - 1, pair[1], pair[2]),
          with_line(index, row[index]:sub(1, at - 1) .. pair[2] .. row[index]:sub(at + #pair[1])))
      end
    end
  end

  try("the row is deleted", {})
  for index, line in ipairs(row) do
    for at, word in line:sub(1, found.is_scopes and -1 or column - 1):gmatch("()([%w_*][%w_*-]*)") do
      local others = {
        "", OTHER_WORD[word] or word:find("^SCOPE") and (word == "SCOPE_SYS" and "SCOPE_DEV" or "SCOPE_SYS"),
      }
      for _, other in ipairs(word == "1" and {} or others) do
        local width = math.max(#word, other and #other or 0)
        if other then
          try(("line +%d: '%s' becomes '%s'"):format(index - 1, word, other),
            with_line(index, line:sub(1, at - 1) .. ("%-" .. width .. "s"):format(other) .. line:sub(at + width)))
        end
      end
    end
  end
  for number, paragraph in ipairs(found.is_scopes and {} or paragraphs_of(row, column)) do
    local first, last = paragraph.first, paragraph.last
    local at = ("line +%d: "):format(first - 1)
    for index = first, last do replace_each(index, column, paragraph.is_prose and IN_EXPLANATIONS or REPLACEMENTS) end
    if paragraph.is_prose then
      local hidden = HIDDEN_CONDITIONS[(number + #row) % #HIDDEN_CONDITIONS + 1]
      try(at .. "the explanation gains '" .. hidden .. "'", with_code(last + 1, last, { "     " .. hidden }))
    else
      try(at .. "the paragraph is deleted", with_code(first, last, {}))
    end
    if paragraph.is_step then
      try(at .. "a step is put before it", with_code(first, first - 1, { "9. s_waitcnt expcnt(0)", "" }))
      local note = ("  - If %s, omit."):format(unused_axis)
      try(at .. "the step gains a note", with_code(last + 1, last, { "", note, "" }))
      for index = first + 1, last do
        try(("line +%d: the line is deleted"):format(index - 1), with_code(index, index, {}))
      end
    end
  end
end

return manuals
