-- The C data of one instruction set, in the shape of verifier/target/isa.h.
local c = require "emit.c"
local lists = require "support.lists"
local policies = require "model.policies"
local schema = require "load.schema"
local string_table = require "emit.string_table"

local emit_isa = {}

---@param items table[]
---@param bit_of fun(item: any): integer
---@return string
local function mask(items, bit_of)
  local value = 0
  for _, item in ipairs(items) do value = value | 1 << bit_of(item) end
  return ("0x%x"):format(value)
end

---@param item { id: integer }
---@return integer
local function id_of(item) return item.id end

---@param memories table<string, true>
---@return string?
function emit_isa.memories(memories)
  local names = lists.map(schema.MEMORIES, function(name) return memories[name] and "MEMORY_" .. name:upper() end)
  return names[1] and table.concat(names, " | ")
end

---@param feature? string
---@return string?
function emit_isa.feature(feature)
  return feature and "FEATURE_" .. c.identifier(feature):upper()
end

---@param rows table[] each with an `id`
---@param column string
---@param class Class
---@return string
local function naming(rows, column, class)
  return mask(lists.filter(rows, function(row) return lists.index_of(row[column], class.name) end), id_of)
end

---Stores and cache operations have no result, and their operands need not be read to find that out.
---@param class Class
---@return Queue[]
local function claiming_queues(class)
  return lists.filter(class.queues, function(queue)
    local has_no_result = class.effect == "store" or class.effect == "cache"
    return queue.claims[1] and not (has_no_result and lists.index_of(queue.claims, "result"))
  end)
end

---The class that a flat access has once it is known to be to global memory.
---@param isa Isa
---@param flat Class
---@return integer?
local function as_global(isa, flat)
  if not (flat.memories.global and flat.memories["local"]) then return nil end
  return (lists.find(isa.classes, function(class)
    return emit_isa.memories(class.memories) == "MEMORY_GLOBAL" and class.effect == flat.effect
      and class.traits.returns == flat.traits.returns
  end) or flat).id
end

---@param isa Isa
---@return string[]
local function classes(isa)
  local writes = lists.filter(isa.orders, function(row) return not row.bars end)
  local issues = lists.filter(isa.orders, function(row) return row.bars end)
  return lists.append({ c.struct { "name", c.string "unknown", "effect", "EFFECT_UNKNOWN" } },
    lists.map(isa.classes, function(class)
      local ends = class.traits.drains and mask(isa.queues, id_of) or naming(isa.queues, "ended_by", class)
      return c.struct {
        "name", c.string(class.name), "effect", "EFFECT_" .. class.effect:upper(),
        "memories", emit_isa.memories(class.memories), "returns", class.traits.returns,
        "stack", class.traits.stack and (isa.row.buffer_stack or not class.memories.global),
        "scalar", class.traits.scalar, "copies", class.traits.copies, "opaque", class.traits.opaque,
        "traps", class.traits.traps, "variant_bits", class.variant_bits,
        "variant", class.variant and isa.class_named[class.variant].id, "queues", mask(class.queues, id_of),
        "claims_in", mask(claiming_queues(class), id_of), "as_global", as_global(isa, class),
        "ends", ends, "only_computes", class.effect == "other" and #class.queues == 0 and ends == "0x0",
        "earlier_in", naming(isa.orders, "earlier", class), "later_in", naming(writes, "later", class),
        "barred_in", naming(issues, "later", class), "sets_windows", class.traits.windows,
        "reorders", class.traits.reorders, "names_hardware_register", class.traits.registers,
        "sets_float_mode", class.traits.floats,
        "has_stand_ins", lists.find(isa.stand_ins, function(entry) return entry.class == class end) ~= nil,
      } .. " " .. c.comment(class.source)
    end))
end

---@param isa Isa
---@return string[]
local function stand_ins(isa)
  return lists.map(isa.stand_ins, function(entry)
    local row = entry.row
    return c.struct {
      "class_id", entry.class.id, "stand_in", entry.stand_in.id, "feature", emit_isa.feature(row.feature),
      "mode", c.string(row.mode), "mnemonic", c.string(entry.mnemonic), "target_prefix", c.string(row.prefix),
      "first_target", row.first, "last_target", row.last,
    } .. " " .. c.comment(row.source)
  end)
end

---@param isa Isa
---@return string[]
local function orders(isa)
  return lists.map(isa.orders, function(row)
    return c.struct { "feature", emit_isa.feature(row.feature), "row", c.string(row.source) }
  end)
end

---@param isa Isa
---@return string[]
local function counters(isa)
  return lists.map(isa.counters, function(counter)
    local operand_at, count_at = counter.drain:match("^%S+() .*()0")
    local before_count = count_at and counter.drain:sub(count_at - 1, count_at - 1)
    return c.struct {
      "name", c.string(counter.counter), "wait", c.string(counter.drain), "maximum", (1 << counter.width) - 1,
      "count_at", count_at and count_at - 1, "is_hexadecimal", before_count == "x",
      "named_at", before_count == "(" and operand_at - 1,
    } .. " " .. c.comment(counter.source)
  end)
end

---@param isa Isa
---@return string[]
local function queues(isa)
  return lists.map(isa.queues, function(queue)
    local counter = queue.counter
    local draining = lists.append({ counter.counter }, counter.implied_by)
    local claims = lists.map(queue.claims, function(word) return "CLAIM_" .. c.identifier(word):upper() end)
    local own_orders = lists.filter(isa.orders, function(row) return row.counter == counter.counter end)
    return c.struct {
      "counter", counter.id, "ordered", queue.ordered, "pending_at_entry", counter.at_entry,
      "pending_after_call", counter.after_call, "claims", claims[1] and table.concat(claims, " | "),
      "orders", mask(own_orders, id_of), "row", c.string(queue.source),
      "drained_by", mask(draining, function(name) return isa.counter_named[name].id end),
    } .. " " .. c.comment(queue.source)
  end)
end

---@param isa Isa
---@return string[]
local function waits(isa)
  return lists.map(isa.waits, function(wait)
    local fields = lists.map(wait.fields, function(field)
      local row, width = field.row, field.row.position and field.counter.width or 0
      return c.struct {
        "counter", field.counter.id, "shift", row.position, "width", row.low_width or width,
        "high_shift", row.high_position, "high_width", row.low_width and width - row.low_width,
      }
    end)
    return c.struct {
      "mnemonic", c.string(wait.class.name), "class_id", wait.class.id, "field_count", #fields,
      "fields", "{" .. table.concat(fields, ", ") .. "}",
    } .. " " .. c.comment(wait.class.source)
  end)
end

---The modifiers of other instruction sets are listed too, fitting nothing, so that they are seen as invalid.
---@param isa Isa
---@param all_rows Row[]
---@return string[]
local function modifiers(isa, all_rows)
  local own = lists.map(isa.modifiers.rows, function(row)
    local effects = lists.map(row.on, function(on)
      return on == "scalar" and "ON_SCALAR" or "1 << EFFECT_" .. on:upper()
    end)
    return c.struct {
      "spelling", c.string(row.modifier), "mask", row.mask, "value", row.bits, "effects", table.concat(effects, " | "),
    } .. " " .. c.comment(row.source)
  end)
  return lists.append(own, lists.map(lists.unique(lists.pluck(all_rows, "modifier")), function(spelling)
    return not isa.modifiers.by_word[spelling:lower()] and c.struct { "spelling", c.string(spelling) } or nil
  end))
end

---@param isa Isa
---@return string[]
local function cache_operations(isa)
  return lists.map(isa.cache_operations, function(operation)
    local actions = lists.set(operation.row.actions)
    return c.struct {
      "text", c.string(operation.text), "description", c.string(operation.description), "class_id", operation.class.id,
      "mask", operation.mask, "bits", operation.bits, "invalidates", actions.invalidate,
      "writes_back", actions.writeback,
      "satisfies", mask(operation.satisfies, id_of),
    } .. " " .. c.comment(operation.row.source)
  end)
end

---@param set Policies
---@param scopes table<string, Row>
---@return string[]
local function policy_list(set, scopes)
  local list = {}
  for bits = 0, set.mask do
    local policy = set.by_bits[bits]
    list[#list + 1] = c.struct(policy and {
      "description", string_table.id(policies.describe(policy)),
      "row", string_table.id(policies.main_row(policy).source), "valid", true,
      "coherent", policy.coherent ~= nil, "scope", policy.coherent and scopes[policy.coherent].index - 1,
      "satisfies", mask(lists.sorted_keys(policy.satisfies), function(other) return other end) .. "U",
    } or {})
  end
  return list
end

---@param isa Isa
---@return string
function emit_isa.symbol(isa)
  return "isa_" .. c.identifier(isa.name)
end

---@param isa Isa
---@param loaded Tables
---@return string
function emit_isa.source(isa, loaded)
  local prefix, parts, fields = emit_isa.symbol(isa) .. "_", {}, { "name", c.string(isa.name) }
  ---@param type_name string
  ---@param field string
  ---@param count_field? string
  ---@param items string[]
  local function add_list(type_name, field, count_field, items)
    parts[#parts + 1] = c.array(("static const %s %s%s"):format(type_name, prefix, field), items)
    lists.append(fields, { field, prefix .. field })
    lists.append(fields, count_field and { count_field, #items } or {})
  end
  add_list("InstructionClass", "classes", "class_count", classes(isa))
  add_list("Counter", "counters", "counter_count", counters(isa))
  add_list("Queue", "queues", "queue_count", queues(isa))
  add_list("Order", "orders", nil, orders(isa))
  add_list("StandIn", "stand_ins", "stand_in_count", stand_ins(isa))
  add_list("WaitLayout", "waits", "wait_count", waits(isa))
  add_list("Modifier", "modifiers", "modifier_count", modifiers(isa, loaded.modifiers))
  add_list("CacheOperation", "cache_operations", "cache_operation_count", cache_operations(isa))
  for _, access in ipairs(schema.ACCESSES) do
    local name, index = prefix .. access .. "_policies", "[EFFECT_" .. access:upper() .. "]"
    parts[#parts + 1] = c.array("static const Policy " .. name, policy_list(isa.policies[access], loaded.by_key.scopes))
    lists.append(fields, { "policies" .. index, name, "policy_masks" .. index, isa.policies[access].mask })
  end
  local has_windows = lists.find(isa.patterns, function(row) return row.class.traits.windows end) ~= nil
  lists.append(fields, { "return_address", isa.return_address or -1, "has_windows", has_windows })
  local late = lists.filter(isa.queues, function(queue) return not lists.index_of(queue.claims, "result") end)
  local replayed = lists.filter(isa.queues, function(queue) return lists.index_of(queue.claims, "replay") end)
  lists.append(fields, { "late_queues", mask(late, id_of), "replay_queues", mask(replayed, id_of) })
  local function queues_joined_by(is_wanted)
    return mask(lists.filter(isa.queues, function(queue)
      return lists.find(isa.classes, function(class)
        return is_wanted(class) and lists.index_of(class.queues, queue)
      end)
    end), id_of)
  end
  lists.append(fields, {
    "scalar_queues", queues_joined_by(function(class) return class.traits.scalar and class.effect == "load" end),
    "shared_queues", queues_joined_by(function(class) return class.memories.global or class.memories["local"] end),
  })
  lists.append(fields, { "invalid_bit", isa.modifiers.invalid_bit, "marker", c.string(isa.marker) })
  for _, flag in ipairs { "packed_ids", "flat_for_global", "gives_wave_id", "scales_offsets" } do
    lists.append(fields, { flag, isa.row[flag] or false })
  end
  parts[#parts + 1] = ("const Isa %s = %s;\n"):format(emit_isa.symbol(isa), c.struct(fields))
  return table.concat(parts, "\n")
end

return emit_isa
