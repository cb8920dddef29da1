-- Runs two waves through one trace in every order that the counters and the barriers allow.
-- A step is a barrier, a wait { queue, count }, or an operation { queue, writes, cells = one set for each wave }.
-- An operation takes effect at some time after it is issued, in the order of its queue, which is 1 or 2.
-- One that `reorders` finishes in that order, but may take effect as soon as it is issued.
local interleavings = {}

local function conflict(a, wave_a, b, wave_b)
  if not (a.writes or b.writes) then return false end
  for cell in pairs(a.cells[wave_a]) do
    if b.cells[wave_b][cell] then return true end
  end
  return false
end

-- For each place: how many operations of each queue, and how many barriers, come before it.
local function count_before(trace)
  local issued, queues, barriers = { { 0, 0 } }, { {}, {} }, { 0 }
  for place, step in ipairs(trace) do
    if step.cells then table.insert(queues[step.queue], place) end
    issued[place + 1] = { #queues[1], #queues[2] }
    barriers[place + 1] = barriers[place] + (step.barrier and not step.removed and 1 or 0)
  end
  return issued, queues, barriers
end

-- By place: the fewest operations of each queue that its own wave and the other can have finished when it takes effect.
-- The waves are alike in all but their cells, so one wave's view serves for both.
local function explore(trace)
  local issued, queues, barriers = count_before(trace)
  local fewest, seen, fewest_at_issue = {}, {}, {}
  local function visit(place, done1, done2, other, other1, other2)
    local key = ((((place * 64 + done1) * 64 + done2) * 256 + other) * 64 + other1) * 64 + other2
    if seen[key] then return end
    seen[key] = true
    visit(other, other1, other2, place, done1, done2)
    for queue = 1, 2 do
      local done = queue == 1 and done1 or done2
      if done < issued[place][queue] then
        local finishing = queues[queue][done + 1]
        local least = fewest[finishing] or { 64, 64, 64, 64 }
        least[1], least[2] = math.min(least[1], done1), math.min(least[2], done2)
        least[3], least[4] = math.min(least[3], other1), math.min(least[4], other2)
        fewest[finishing] = least
        visit(place, done1 + 2 - queue, done2 + queue - 1, other, other1, other2)
      end
    end
    local step = trace[place]
    if step and step.reorders then
      fewest_at_issue[place] = math.min(fewest_at_issue[place] or 64, step.queue == 1 and done1 or done2)
    end
    local is_held = not step
      or (step.count and issued[place][step.queue] - (step.queue == 1 and done1 or done2) > step.count)
      or (step.barrier and not step.removed and other < place)
    if not is_held then visit(place + 1, done1, done2, other, other1, other2) end
  end
  visit(1, 0, 0, 1, 0, 0)
  for place, done in pairs(fewest_at_issue) do fewest[place][trace[place].queue] = done end
  return fewest, issued, barriers
end

-- The conflicting pairs of which the later can take effect first, by a key that names the two places.
function interleavings.inversions(trace)
  local fewest, issued, barriers = explore(trace)
  local found = {}
  for later, b in ipairs(trace) do
    for earlier = 1, b.cells and later - 1 or 0 do
      local a = trace[earlier]
      local number = a.cells and issued[earlier + 1][a.queue]
      if number and fewest[later][a.queue] < number and (conflict(a, 1, b, 1) or conflict(a, 2, b, 2)) then
        found[earlier .. " " .. later] = { first = a, within_wave = true }
      end
      if number and fewest[later][2 + a.queue] < number and (conflict(a, 1, b, 2) or conflict(a, 2, b, 1)) then
        found[earlier .. "|" .. later] = { first = a, across_barrier = barriers[earlier] < barriers[later] }
      end
    end
  end
  return found
end

return interleavings
