-- Small helpers over arrays and sets.
local lists = {}

---@generic T, U
---@param items T[]
---@param convert fun(item: T, index: integer): U?
---@return U[] converted without the nil results
function lists.map(items, convert)
  local converted = {}
  for index, item in ipairs(items) do
    converted[#converted + 1] = convert(item, index)
  end
  return converted
end

---@generic T
---@param items T[]
---@param keep fun(item: T): any
---@return T[]
function lists.filter(items, keep)
  return lists.map(items, function(item) return keep(item) and item or nil end)
end

---@generic T
---@param items T[]
---@param matches fun(item: T): any
---@return T?, integer?
function lists.find(items, matches)
  for index, item in ipairs(items) do
    if matches(item) then return item, index end
  end
end

---@param items any[]
---@param wanted any
---@return integer?
function lists.index_of(items, wanted)
  for index, item in ipairs(items) do
    if item == wanted then return index end
  end
end

---@generic T
---@param items T[]
---@param more T[]
---@return T[] items
function lists.append(items, more)
  return table.move(more, 1, #more, #items + 1, items)
end

---@param items any[]
---@return table<any, true>
function lists.set(items)
  local set = {}
  for _, item in ipairs(items) do set[item] = true end
  return set
end

---@generic T
---@param items T[]
---@return T[] unique in order of first appearance
function lists.unique(items)
  local seen = {}
  return lists.filter(items, function(item)
    local first = not seen[item]
    seen[item] = true
    return first
  end)
end

---@param items table[]
---@param field string
---@return any[]
function lists.pluck(items, field)
  return lists.map(items, function(item) return item[field] end)
end

---Groups items by a key. The groups keep the order of first appearance.
---@generic T
---@param items T[]
---@param key_of fun(item: T): any
---@return T[][] groups, table<any, T[]> by_key
function lists.group(items, key_of)
  local groups, by_key = {}, {}
  for _, item in ipairs(items) do
    local key = key_of(item)
    if not by_key[key] then
      by_key[key] = {}
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key], item)
  end
  return groups, by_key
end

---Keeps each distinct text once, at the end of a list.
---@param texts string[]
---@return fun(text: string): integer number_of its index from 0
function lists.numbering(texts)
  local known = {}
  return function(text)
    if not known[text] then known[text], texts[#texts + 1] = #texts, text end
    return known[text]
  end
end

---@param map table
---@return any[]
function lists.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

---@generic T: table
---@param original T
---@param changes? table
---@return T copy shallow, with the changes applied
function lists.with(original, changes)
  local copy = {}
  for key, value in pairs(original) do copy[key] = value end
  for key, value in pairs(changes or {}) do copy[key] = value end
  return copy
end

---@param text string
---@return string[]
function lists.words(text)
  local words = {}
  for word in text:gmatch("%S+") do words[#words + 1] = word end
  return words
end

return lists
