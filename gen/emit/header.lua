-- The installable header: neutral macros that spell each address space for the language and the target at hand.
local c = require "emit.c"
local lists = require "support.lists"
local spaces = require "model.spaces"

local header = {}

local OPENING = [[
/* Address spaces by neutral names, for OpenCL C, HIP, CUDA, SYCL, OpenMP, C++ and C. For a space such as LOCAL:
 *
 *   FENCELINE_LOCAL            qualifies what a pointer points to: FENCELINE_LOCAL int *p
 *   FENCELINE_LOCAL_VARIABLE   opens the declaration of a variable that lives there
 *   FENCELINE_LOCAL_NUMBER     the number that such a pointer has in LLVM IR
 *   FENCELINE_LOCAL_BITS       the size of such a pointer
 *   FENCELINE_DEFAULT_NUMBER   the number of an unqualified pointer
 *
 * A space that the language or the target lacks has no macros, so #ifdef finds out. On a host, and with compilers
 * other than clang outside OpenCL, pointers have no spaces: the qualifiers are empty and there are no numbers. */
#ifndef FENCELINE_ADDRESS_SPACES_H
#define FENCELINE_ADDRESS_SPACES_H
]]

---@param space string
---@param suffix string
---@param value string|integer
---@return string
local function define(space, suffix, value)
  return (("#define FENCELINE_%s%s %s"):format(c.identifier(space):upper(), suffix, value):gsub(" $", ""))
end

---@param placed Placement[]
---@param space string
---@param use string
---@return Placement?
local function ruled(placed, space, use)
  return (lists.find(placed, function(placement)
    return placement.space.space == space and placement.standing == "ruled"
      and placement.spelling ~= nil and placement.spelling.notation.use == use
  end))
end

---The language's own qualifier for a space; else that of the space where the language puts it; else none at all,
---if it is the default.
---@param placed Placement[] the unqualified one first
---@param space string
---@return Placement?
local function qualifier_of(placed, space)
  local named = ruled(placed, space, "name")
  local is_default = placed[1].space.space == space
  return is_default and placed[1].number.space == "generic" and placed[1] or ruled(placed, space, "qualifier")
    or named and ruled(placed, named.number.space, "qualifier") or is_default and placed[1] or nil
end

---A space that no language has a word for goes by its number.
---@param built Model
---@param architecture Row
---@param space Row
---@return string? text, Row? number
local function by_number(built, architecture, space)
  local own = lists.filter(built.spaces.spellings, function(spelling)
    return spelling.space == space and spelling.notation.use == "qualifier"
  end)
  local number = #own == 1 and own[1].is_numbered and spaces.own_number(built.tables, architecture, space.space)
  if number then return own[1].written:gsub("{number}", number.number), number end
end

---@param built Model
---@param placed Placement[] of one language and architecture
---@param on_device boolean
---@return string
local function definitions(built, placed, on_device)
  local lines = { on_device and define("default", "_NUMBER", placed[1].number.number) or nil }
  for _, space in ipairs(built.tables.all_spaces) do
    local name = space.space
    local qualifier, variable = qualifier_of(placed, name), ruled(placed, name, "variable")
    local is_keyword = qualifier and qualifier.spelling and not qualifier.spelling.written:find("__attribute__")
    local text, number
    if qualifier then
      text = qualifier.spelling and (on_device or is_keyword) and qualifier.spelling.written or ""
      number = qualifier.number
    elseif on_device then
      text, number = by_number(built, placed[1].architecture, space)
    end
    lines[#lines + 1] = text and define(name, "", text)
    if lists.find(built.spaces.placements, function(other) return ruled({ other }, name, "variable") end) then
      lines[#lines + 1] = text and define(name, "_VARIABLE", variable and variable.spelling.written or text)
    end
    if number and on_device then
      lists.append(lines, { define(name, "_NUMBER", number.number), define(name, "_BITS", number.bits) })
    end
  end
  return table.concat(lines, "\n")
end

---@param branches { test: string, comment: string, body: string }[]
---@param otherwise? string
---@return string
local function chain(branches, otherwise)
  local lines = lists.map(branches, function(branch, index)
    return ("#%s %s %s\n%s"):format(index == 1 and "if" or "elif", branch.test, c.comment(branch.comment), branch.body)
  end)
  lines[#lines + 1] = otherwise and "#else\n" .. otherwise
  return table.concat(lines, "\n\n") .. "\n#endif"
end

---@param built Model
---@param own Placement[] of one language
---@return string
local function language_body(built, own)
  local groups = lists.group(own, function(placement) return placement.architecture end)
  return chain(lists.map(groups, function(placed)
    local architecture = placed[1].architecture
    return {
      test = ("defined(__clang__) && (%s)"):format(architecture.detect),
      comment = placed[1].language.language .. " on " .. architecture.architecture,
      body = definitions(built, placed, true),
    }
  end), definitions(built, groups[1], false))
end

---@param built Model
---@return string
function header.source(built)
  local groups = lists.group(built.spaces.placements, function(placement) return placement.language end)
  return c.file("tables/", { OPENING, chain(lists.map(groups, function(own)
    return { test = own[1].language.detect, comment = own[1].language.title, body = language_body(built, own) }
  end)), "\n#endif\n" })
end

return header
