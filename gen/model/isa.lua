-- One instruction set: its classes, counters, queues, waits, cache operations and policies.
local Modifiers = require "model.modifiers"
local lists = require "support.lists"
local policies = require "model.policies"
local schema = require "load.schema"
local tables = require "load.tables"

---@class Class
---@field id integer its index in C, where 0 is the unknown instruction
---@field name string
---@field effect string
---@field memories table<string, true>
---@field traits table<string, true>
---@field queues Queue[]
---@field variant? string
---@field variant_bits integer
---@field source string

---@class Queue
---@field id integer
---@field counter Row
---@field ordered boolean
---@field claims string[]
---@field ended_by string[]
---@field source string

---@class StandIn
---@field class Class
---@field stand_in Class
---@field mnemonic? string
---@field row Row of stand-ins.csv or of export-targets.csv

---@class Wait
---@field class Class
---@field fields { counter: Row, row: Row }[]

---@class CacheOperation
---@field id integer
---@field row Row
---@field class Class
---@field bits integer
---@field mask integer
---@field text string
---@field description string
---@field satisfies CacheOperation[]

---@class Isa
---@field name string
---@field row Row
---@field modifiers Modifiers
---@field classes Class[] a wait or a cache operation is a class of its own, named by its mnemonic
---@field class_named table<string, Class>
---@field counters Row[] each with its `id`
---@field counter_named table<string, Row>
---@field queues Queue[]
---@field orders Row[] of write-order.csv, then of issue-order.csv; each with its `id`, and the latter with `bars`
---@field stand_ins StandIn[]
---@field return_address? integer
---@field waits Wait[]
---@field cache_operations CacheOperation[]
---@field policies table<string, Policies> by kind of access
---@field patterns { pattern: string, class: Class, source: string }[] the first match wins
---@field examples table<string, string> by class
---@field marker string the mnemonic that brackets the operation of a probe

local isa_model = {}

-- The widths of the masks in verifier/target/isa.h.
local LIMITS = { counters = 8, queues = 16, orders = 8, cache_operations = 32, classes = 255, stand_ins = 255 }

---@param isa Isa
---@param class table
---@return Class
local function add_class(isa, class)
  class = lists.with({ memories = {}, traits = {}, queues = {}, variant_bits = 0 }, class)
  table.insert(isa.classes, class)
  class.id, isa.class_named[class.name] = #isa.classes, class
  return class
end

---@param isa Isa
---@param rows Row[]
local function add_classes(isa, rows)
  for _, row in ipairs(rows) do
    local variant_bits = 0
    for _, word in ipairs(row.with) do
      variant_bits = variant_bits | (isa.modifiers.by_word[word] or { bits = 0 }).bits
    end
    add_class(isa, {
      name = row.class, effect = row.effect, memories = lists.set(row.memories), traits = lists.set(row.traits),
      queues = {}, variant = row.variant, variant_bits = row.variant and variant_bits or 0, source = row.source,
    })
  end
end

---@param isa Isa
---@param name string
---@param place string
---@param problems Problems
---@return Row?
function isa_model.counter(isa, name, place, problems)
  return isa.counter_named[name] or problems:add(place, "%s has no counter '%s'", isa.name, name)
end

---@param isa Isa
---@param rows Row[]
---@param problems Problems
local function add_counters(isa, rows, problems)
  for index, row in ipairs(rows) do
    local earlier = isa.counter_named[row.counter]
    if earlier then problems:add(row.place, "%s already has '%s' at %s", isa.name, row.counter, earlier.place) end
    isa.counters[index] = lists.with(row, { id = index - 1 })
    isa.counter_named[row.counter] = isa.counters[index]
  end
  for _, row in ipairs(rows) do
    for _, name in ipairs(row.implied_by) do isa_model.counter(isa, name, row.place, problems) end
  end
end

---@param isa Isa
---@param rows Row[]
---@param problems Problems
local function add_queues(isa, rows, problems)
  for _, row in ipairs(rows) do
    local counter = isa_model.counter(isa, row.counter, row.place, problems)
    local queue = {
      id = #isa.queues, counter = counter, ordered = row.ordered, claims = row.claims, ended_by = row.ended_by,
      source = row.source,
    }
    local claims = lists.set(row.claims)
    if claims.result and (claims.data or claims.address or claims.scalars or claims.exec) then
      problems:add(row.place, "a row claims either the result or what is read, not both")
    end
    isa.queues[#isa.queues + 1] = counter and queue
    for _, name in ipairs(counter and row.classes or {}) do
      local queues = isa.class_named[name].queues
      local earlier = lists.find(queues, function(other) return other.counter == counter end)
      if earlier then problems:add(row.place, "'%s' already counts in %s at %s", name, row.counter, earlier.source) end
      table.insert(queues, queue)
    end
  end
end

---@param isa Isa
---@param rows Row[]
---@param bars boolean
---@param problems Problems
local function add_orders(isa, rows, bars, problems)
  for _, row in ipairs(rows) do
    isa_model.counter(isa, row.counter, row.place, problems)
    table.insert(isa.orders, lists.with(row, { id = #isa.orders, bars = bars }))
  end
end

---@param isa Isa
---@param rows Row[]
---@param modes Row[]
---@param problems Problems
local function add_stand_ins(isa, rows, modes, problems)
  for _, row in ipairs(rows) do
    if row.mode and not lists.find(modes, function(mode)
      return mode.mode == row.mode and lists.index_of(mode.families, isa.row.family)
    end) then problems:add(row.place, "%s has no mode '%s'", isa.name, row.mode) end
    if #row.classes ~= #row.stand_ins then problems:add(row.place, "each class needs one stand-in") end
    for index, name in ipairs(row.classes) do
      local stand_in = isa.class_named[row.stand_ins[index] or name]
      local entry = { class = isa.class_named[name], stand_in = stand_in, row = row }
      if #row.mnemonics == 0 then table.insert(isa.stand_ins, entry) end
      for _, mnemonic in ipairs(row.mnemonics) do
        table.insert(isa.stand_ins, lists.with(entry, { mnemonic = mnemonic }))
      end
    end
  end
end

---A kind that counts nowhere is one that the instruction set lacks.
---@param isa Isa
---@param rows Row[]
local function add_export_targets(isa, rows)
  for _, row in ipairs(rows) do
    local stand_in = isa.class_named[row.stand_in]
    if stand_in.queues[1] then
      table.insert(isa.stand_ins, { class = isa.class_named[row.class], stand_in = stand_in, row = row })
    end
  end
end

---@param isa Isa
---@param rows Row[]
---@param problems Problems
local function add_waits(isa, rows, problems)
  for _, group in ipairs((lists.group(rows, function(row) return row.mnemonic end))) do
    local wait = {
      class = add_class(isa, { name = group[1].mnemonic, effect = "wait", source = group[1].source }), fields = {},
    }
    for _, row in ipairs(group) do
      if (row.position or 0) >> 4 ~= 0 or (row.high_position or 0) >> 4 ~= 0 then
        problems:add(row.place, "a position must lie in the 16-bit immediate")
      end
      for _, name in ipairs(row.counters) do
        local counter = isa_model.counter(isa, name, row.place, problems)
        wait.fields[#wait.fields + 1] = counter and { counter = counter, row = row }
      end
    end
    table.insert(isa.waits, wait)
  end
end

---@param larger string[]
---@param smaller string[]
---@return boolean
local function includes(larger, smaller)
  return not lists.find(smaller, function(word) return not lists.index_of(larger, word) end)
end

---@param row Row
---@return string
local function describe_cache_operation(row)
  if #row.caches == 0 then return "Touches no cache." end
  local verbs = lists.map(row.actions, function(action)
    return action == "invalidate" and "invalidates" or "writes back"
  end)
  local text = ("%s %s."):format(table.concat(verbs, " and "), table.concat(row.caches, ", "))
  if #row.bits > 0 then text = ("%s Reaches %s scope."):format(text, row.scope) end
  return (text:gsub("^%l", string.upper):gsub("%f[%w]l%d", string.upper))
end

---@param isa Isa
---@param rows Row[]
---@param scopes table<string, Row>
---@param problems Problems
local function add_cache_operations(isa, rows, scopes, problems)
  local mask = 0
  for index, row in ipairs(rows) do
    local class = isa.class_named[row.mnemonic]
      or add_class(isa, lists.with(isa.class_named[row.class], { name = row.mnemonic, source = row.source }))
    local bits, own_mask = isa.modifiers:encode(row.bits, "cache", row.place, problems)
    local text = table.concat(lists.append({ row.mnemonic }, isa.modifiers:spell(bits, "cache")), " ")
    mask = mask | own_mask
    isa.cache_operations[index] = {
      id = index - 1, row = row, class = class, bits = bits, mask = 0, text = text,
      description = describe_cache_operation(row), satisfies = {},
    }
  end
  for _, operation in ipairs(isa.cache_operations) do
    local row = operation.row
    operation.mask = mask
    operation.satisfies = lists.filter(isa.cache_operations, function(other)
      return includes(row.actions, other.row.actions) and includes(row.caches, other.row.caches)
        and scopes[row.scope].index >= scopes[other.row.scope].index
    end)
  end
end

---The bits by which an atomic asks for the old value.
---@param isa Isa
---@return integer
function isa_model.return_bits(isa)
  local bits = 0
  for _, class in ipairs(isa.classes) do
    if class.variant and isa.class_named[class.variant].traits.returns then bits = bits | class.variant_bits end
  end
  return bits
end

---@param isa Isa
---@param rows Row[]
---@param scopes table<string, Row>
---@param problems Problems
local function add_policies(isa, rows, scopes, problems)
  for _, row in ipairs(rows) do
    if row.coherent and row.coherent ~= "never" and not scopes[row.coherent] then
      problems:add(row.place, "column 'coherent' holds '%s': a scope or 'never' is expected", row.coherent)
    end
  end
  for _, access in ipairs(schema.ACCESSES) do
    local own = lists.filter(rows, function(row) return lists.index_of(row.accesses, access) end)
    if #own == 0 then problems:add(isa.row.place, "cache-policies.csv has no row for a %s on %s", access, isa.name) end
    local ignored = access == "atomic" and isa_model.return_bits(isa) or 0
    isa.policies[access] = policies.build(own, access, isa.modifiers, ignored, problems)
  end
end

---@param isa Isa
---@param rows Row[]
local function add_patterns(isa, rows)
  local own_classes = lists.append(lists.pluck(isa.waits, "class"), lists.pluck(isa.cache_operations, "class"))
  for _, class in ipairs(lists.unique(own_classes)) do
    table.insert(isa.patterns, { pattern = class.name, class = class, source = class.source })
  end
  for _, row in ipairs(rows) do
    for _, pattern in ipairs(row.mnemonics) do
      table.insert(isa.patterns, { pattern = pattern, class = isa.class_named[row.class], source = row.source })
    end
  end
end

---@param loaded Tables
---@param row Row of isas.csv
---@param problems Problems
---@return Isa
function isa_model.build(loaded, row, problems)
  ---@param name string
  ---@return Row[]
  local function own(name)
    return tables.of_isa(loaded[name], row.isa)
  end
  local isa = {
    name = row.isa, row = row, modifiers = Modifiers.new(row.isa, own "modifiers", problems), classes = {},
    class_named = {}, counters = {}, counter_named = {}, queues = {}, waits = {}, cache_operations = {}, policies = {},
    patterns = {}, examples = {}, orders = {}, stand_ins = {},
    return_address = (own "conventions"[1] or {}).return_address,
  }
  add_classes(isa, loaded.classes)
  add_counters(isa, own "counters", problems)
  add_queues(isa, own "queues", problems)
  add_orders(isa, own "write-order", false, problems)
  add_orders(isa, own "issue-order", true, problems)
  add_stand_ins(isa, own "stand-ins", loaded.modes, problems)
  add_export_targets(isa, loaded["export-targets"])
  add_waits(isa, own "waits", problems)
  add_cache_operations(isa, own "cache-operations", loaded.by_key.scopes, problems)
  add_policies(isa, own "cache-policies", loaded.by_key.scopes, problems)
  add_patterns(isa, own "instructions")
  for _, example in ipairs(own "examples") do
    isa.examples[example.class] = example.instruction
    if isa.class_named[example.class].effect == "marker" then isa.marker = example.instruction end
  end
  if not isa.marker then problems:add(row.place, "examples.csv has no marker for %s", row.isa) end
  for _, list in ipairs(lists.sorted_keys(LIMITS)) do
    if #isa[list] > LIMITS[list] then problems:add(row.place, "%s has more than %d %s", row.isa, LIMITS[list], list) end
  end
  return isa
end

return isa_model
