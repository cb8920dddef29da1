-- Runs two waves, each through its trace, in every order that the counters and the barriers allow.
-- A step is a barrier, a wait { queue, count }, or an operation { queue, writes, cells }.
-- An operation takes effect at some time after it is issued, in the order of its queue, which is 1 or 2.
-- One that `reorders` finishes in that order, but may take effect as soon as it is issued.
local interleavings = {}

local function conflict(a, b)
  if not (a.writes or b.writes) then return false end
  for cell in pairs(a.cells) do
    if b.cells[cell] then return true end
  end
  return false
end

local function is_barrier(step) return step and step.barrier and not step.removed end

-- For each place: how many operations of each queue, and how many barriers, come before it.
local function new_wave(trace)
  local issued, queues, barriers = { { 0, 0 } }, { {}, {} }, { 0 }
  for place, step in ipairs(trace) do
    if step.cells then table.insert(queues[step.queue], place) end
    issued[place + 1] = { #queues[1], #queues[2] }
    barriers[place + 1] = barriers[place] + (is_barrier(step) and 1 or 0)
  end
  return { trace = trace, issued = issued, queues = queues, barriers = barriers, fewest = {}, fewest_at_issue = {} }
end

-- A wave that has ended, with nothing outstanding, holds nobody back.
local function arrivals(wave, place, done1, done2)
  if not wave.trace[place] and done1 + done2 == #wave.queues[1] + #wave.queues[2] then return math.huge end
  return wave.barriers[place] + (is_barrier(wave.trace[place]) and 1 or 0)
end

-- Sets each wave's `fewest`, by place: the fewest operations of each queue that it and the other wave can have finished
-- when that one takes effect.
local function explore(first, second)
  local seen = {}
  local function visit(wave, place, done1, done2, other, other1, other2)
    local key = ((((place * 64 + done1) * 64 + done2) * 256 + other) * 64 + other1) * 64 + other2
    key = wave == first and key or -key
    if seen[key] then return end
    seen[key] = true
    local other_wave, issued = wave == first and second or first, wave.issued[place]
    visit(other_wave, other, other1, other2, place, done1, done2)
    for queue = 1, 2 do
      local done = queue == 1 and done1 or done2
      if done < issued[queue] then
        local finishing = wave.queues[queue][done + 1]
        local least = wave.fewest[finishing] or { 64, 64, 64, 64 }
        least[1], least[2] = math.min(least[1], done1), math.min(least[2], done2)
        least[3], least[4] = math.min(least[3], other1), math.min(least[4], other2)
        wave.fewest[finishing] = least
        visit(wave, place, done1 + 2 - queue, done2 + queue - 1, other, other1, other2)
      end
    end
    local step = wave.trace[place]
    if step and step.reorders then
      wave.fewest_at_issue[place] = math.min(wave.fewest_at_issue[place] or 64, step.queue == 1 and done1 or done2)
    end
    local is_held = not step or (step.count and issued[step.queue] - (step.queue == 1 and done1 or done2) > step.count)
      or (is_barrier(step) and arrivals(other_wave, other, other1, other2) <= wave.barriers[place])
    if not is_held then visit(wave, place + 1, done1, done2, other, other1, other2) end
  end
  visit(first, 1, 0, 0, 1, 0, 0)
  for _, wave in ipairs { first, second } do
    for place, done in pairs(wave.fewest_at_issue) do wave.fewest[place][wave.trace[place].queue] = done end
  end
end

-- The conflicting pairs of which the later can take effect first, by a key that names their waves and places.
function interleavings.inversions(traces)
  local waves, found = { new_wave(traces[1]), new_wave(traces[2]) }, {}
  explore(waves[1], waves[2])
  for pair = 0, 3 do
    local first, second = waves[pair // 2 + 1], waves[pair % 2 + 1]
    for later, fewest in pairs(second.fewest) do
      for earlier, a in ipairs(first.trace) do
        local across_barrier = first ~= second and first.barriers[earlier] < second.barriers[later]
        if a.cells and (earlier < later or across_barrier) and conflict(a, second.trace[later])
          and fewest[(first == second and 0 or 2) + a.queue] < first.issued[earlier + 1][a.queue] then
          found[("%d %d %d"):format(pair, earlier, later)] = {
            within_wave = first == second, across_barrier = across_barrier,
          }
        end
      end
    end
  end
  return found
end

-- Whether two conflicting operations of different waves can each take effect before the other.
function interleavings.has_race(traces)
  local waves = { new_wave(traces[1]), new_wave(traces[2]) }
  explore(waves[1], waves[2])
  local function can_lead(wave, place, other, other_place)
    local queue = other.trace[other_place].queue
    return wave.fewest[place][2 + queue] < other.issued[other_place + 1][queue]
  end
  for first in pairs(waves[1].fewest) do
    for second in pairs(waves[2].fewest) do
      if conflict(traces[1][first], traces[2][second]) and can_lead(waves[1], first, waves[2], second)
        and can_lead(waves[2], second, waves[1], first) then return true end
    end
  end
  return false
end

return interleavings
