-- Chooses the inputs that a kernel runs on, and gives the traces that differ.
local lists = require "support.lists"
local wave = require "simulator.wave"

local inputs = {}

local MOST_TRIPS = 12
local EXTREMES = { 0xffffffff, 0x80000000, 0x7fffffff, 0x3f800000 }

-- Mostly counts of trips, and sizes of a few tiles. Some paths need many zeros at once, so each run has its own share.
local function draw(key, zeros)
  if math.random() < zeros then return 0 end
  local kind, tiles = math.random(100), math.random(6) << math.random(3, 8)
  if kind <= 70 and tostring(key):find("^s%d") then return 0 end
  return kind <= 40 and math.random(0, 3) or kind <= 52 and math.random(4, 17) or kind <= 85 and tiles
    or kind <= 95 and tiles + math.random(-1, 1) or EXTREMES[math.random(#EXTREMES)]
end

-- `values` gains what the run asks for. `keys` lists all of that in order.
local function run(kernel, values, number)
  local keys, asked, zeros = {}, {}, math.random(0, 2) * 0.4
  local trace = wave.run(kernel, function(key)
    if not asked[key] then asked[key], keys[#keys + 1], values[key] = true, key, values[key] or draw(key, zeros) end
    return values[key]
  end, number, MOST_TRIPS)
  trace.values, trace.keys = values, keys
  return trace
end

-- Whether the trace takes an edge a new number of times, or two edges that none took together.
local function is_new(trace, seen)
  local counts, found = {}, false
  for _, edge in ipairs(trace.edges) do counts[edge] = math.min((counts[edge] or 0) + 1, 4) end
  for edge, count in pairs(counts) do
    local with = seen[edge] or {}
    found, seen[edge], with[count] = found or not with[count], with, true
    for other in pairs(counts) do found, with[other] = found or not with[other], true end
  end
  return found
end

-- Coverage-guided fuzzing: most runs change a few inputs of an earlier run that found something new.
function inputs.search(kernel, runs)
  local traces, seen = {}, {}
  for attempt = 1, runs do
    local parent = attempt > 3 and math.random(5) > 1 and traces[math.max(math.random(#traces), math.random(#traces))]
    local values = parent and lists.with(parent.values) or {}
    for _ = 1, parent and parent.keys[1] and math.random(#parent.keys // 3 + 1) or 0 do
      values[parent.keys[math.random(#parent.keys)]] = nil
    end
    local trace = run(kernel, values, math.random(0, kernel.waves - 1))
    traces[#traces + 1] = (is_new(trace, seen) or attempt == 1) and trace or nil
  end
  return traces
end

-- The traces of these first waves of a group, on one set of values.
local function run_group(kernel, values, waves)
  local group, shared = {}, lists.with(values)
  for number = 0, waves - 1 do group[number + 1] = run(kernel, shared, number) end
  return group
end

local function uses_lds(trace) return next(trace.accesses) end

-- Runs the whole group on the values of some of these traces, from the shortest to the longest.
function inputs.groups(kernel, traces, count)
  local groups, chosen = {}, lists.filter(traces, uses_lds)
  table.sort(chosen, function(a, b) return #a.steps < #b.steps end)
  for index = 1, math.min(count, #chosen) do
    groups[index] = run_group(kernel, chosen[index * #chosen // math.min(count, #chosen)].values, kernel.waves)
  end
  return groups
end

-- Runs the first waves on each of these sets of values. Gives the traces that differ, and the groups that use LDS.
function inputs.enumerate(kernel, assignments, waves)
  local traces, groups, seen = {}, {}, {}
  for _, values in ipairs(assignments) do
    local group, keys = run_group(kernel, values, waves), {}
    for index, trace in ipairs(group) do
      keys[index] = table.concat(trace.edges, " ") .. "/" .. table.concat(lists.unique(trace.lanes), " ")
      traces[#traces + 1], seen[keys[index]] = not seen[keys[index]] and trace or nil, true
    end
    local key = table.concat(keys, ",")
    groups[#groups + 1], seen[key] = not seen[key] and lists.find(group, uses_lds) and group or nil, true
  end
  return traces, groups
end

-- Such as "wave 1, [0x48] = 3". Every other input is 0.
function inputs.describe(trace)
  return table.concat(lists.append({ "wave " .. trace.wave }, lists.map(trace.keys, function(key)
    local name = math.type(key) and ("[0x%x]"):format(key) or key
    return trace.values[key] ~= 0 and ("%s = %d"):format(name, trace.values[key]) or nil
  end)), ", ")
end

return inputs
