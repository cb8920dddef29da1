-- Spells the rows of a table as C arrays that point back to their lines.
local c = require "emit.c"
local lists = require "support.lists"

local rows = {}

---An array and its NAME_count.
---@param type_name string
---@param name string
---@param items string[]
---@return string
function rows.counted_array(type_name, name, items)
  return c.array(("const %s %s"):format(type_name, name), items)
    .. ("const unsigned %s_count = %d;\n"):format(name, #items)
end

---@param from Row[]
---@param fields_of fun(row: Row): table
---@return string[]
function rows.structs(from, fields_of)
  return lists.map(from, function(row) return c.struct(fields_of(row)) .. " " .. c.comment(row.source) end)
end

---Fields that copy columns of the same names as text.
---@param row Row
---@param columns string[]
---@param fields table those that come before them
---@return table
function rows.text_fields(row, columns, fields)
  for _, column in ipairs(columns) do lists.append(fields, { column, c.string(row[column]) }) end
  return fields
end

---@param from Row[]
---@param columns string[] copied as text
---@param key? string the column that becomes `name`
---@return string[]
function rows.text_structs(from, columns, key)
  return rows.structs(from, function(row)
    return rows.text_fields(row, columns, { "name", c.string(key and row[key]) })
  end)
end

---The address of the element that a keyed table's row became, in the C array of the table's name.
---@param loaded Tables
---@param name string
---@param key? string
---@return string
function rows.pointer(loaded, name, key)
  return key and ("&%s[%d]"):format(c.identifier(name), loaded.by_key[name][key].index - 1) or "NULL"
end

---One bit for each of the keys; all of the table's when there are none.
---@param loaded Tables
---@param name string
---@param keys string[]
---@return string
function rows.mask(loaded, name, keys)
  local mask = #keys == 0 and (1 << #loaded[name]) - 1 or 0
  for _, key in ipairs(keys) do mask = mask | 1 << loaded.by_key[name][key].index - 1 end
  return ("0x%x"):format(mask)
end

return rows
