-- Random programs for two waves, each as assembly and as the pairs of traces that its waves can run.
local lists = require "support.lists"

local programs = {}

local LDS, MEMORY = 1, 2 -- the queues
local MOST_OPERATIONS = 16 -- in both waves; the interleavings grow with a high power of it

programs.TARGETS = {
  gfx942 = {
    wave = 64, add = "v_add_u32", read = "ds_read_b32 v9, v1 offset:%d", write = "ds_write_b32 v1, v0 offset:%d",
    waits = { "s_waitcnt lgkmcnt(%d)", "s_waitcnt vmcnt(%d)" }, barrier = { "s_barrier" },
    load = "global_load_dword v9, v[6:7], off", store = "global_store_dword v[6:7], v0, off", copies_by_lane = true,
    copy = { "v_readfirstlane_b32 s9, v1", "s_mov_b32 m0, s9", "global_load_lds_dword v[6:7], off offset:%d" },
  },
  gfx1250 = {
    copies_reorder = true,
    wave = 32, add = "v_add_nc_u32", read = "ds_load_b32 v9, v1 offset:%d", write = "ds_store_b32 v1, v0 offset:%d",
    waits = { "s_wait_dscnt %d", "s_wait_asynccnt %d" }, barrier = { "s_barrier_signal -1", "s_barrier_wait -1" },
    copy = { "global_load_async_to_lds_b32 v1, v[6:7], off offset:%d" },
  },
}

local function pick(list) return list[math.random(#list)] end

-- Steps from a thread's id, in v1, to its slot. s8 goes on to the next buffer each time round a loop.
local function address_steps(target)
  local wave, add = target.wave, target.add
  return {
    { ("v_xor_b32 v1, %d, v1"):format(wave), function(slot) return slot ~ wave end },
    { "v_xor_b32 v1, 1, v1", function(slot) return slot ~ 1 end },
    { ("v_and_b32 v1, %d, v1"):format(wave - 1), function(slot) return slot & wave - 1 end },
    { add .. " v1, 1, v1", function(slot) return slot + 1 end },
    { "v_lshrrev_b32 v1, 1, v1", function(slot) return slot >> 1 end },
    { "v_mad_u32_u24 v1, v1, 2, 1", function(slot) return slot * 2 + 1 end },
    { "v_lshlrev_b32 v1, 1, v1", function(slot) return slot * 2 end },
    { add .. " v1, s8, v1", function(slot, turn) return slot + turn end },
    { "v_xor_b32 v1, s8, v1", function(slot, turn) return slot ~ turn end },
  }
end

local function random_access(target, kind)
  local access = { kind = kind, offset = pick { 0, 0, 1024, 2048 }, steps = {} }
  for index = 1, math.random(0, 2) do access.steps[index] = pick(address_steps(target)) end
  return access
end

local function random_block(target, options, size, is_nested)
  local block = {}
  for _ = 1, size do
    local kind = pick(options.kinds)
    if kind == "barrier" and math.random() < options.fenced then
      block[#block + 1] = { kind = "wait", queue = LDS, count = 0 }
      block[#block + 1] = { kind = "wait", queue = MEMORY, count = 0 }
    end
    if kind == "wait" then
      block[#block + 1] = { kind = kind, queue = math.random(2), count = pick { 0, 0, 1 } }
    elseif kind == "branch" or kind == "loop" then
      block[#block + 1] = not is_nested and not options.has[kind]
        and { kind = kind, body = random_block(target, options, math.random(2, 4), true) } or nil
      options.has[kind] = options.has[kind] or not is_nested
    elseif kind == "arms" then -- one for each wave, which may both be loops
      local loops = not options.has.loop and math.random(2) == 1
      local function arm()
        local body = random_block(target, options, math.random(1, 4), true)
        return loops and { { kind = "loop", body = body } } or body
      end
      if not is_nested and not options.has.arms then
        options.has.arms, options.has.loop = true, options.has.loop or loops
        block[#block + 1] = { kind = kind, arm(), arm() }
      end
    elseif target[kind] then
      block[#block + 1] = random_access(target, kind)
    end
  end
  return block
end

local function emit(target, block, lines, buffers)
  local function add(line, ...) lines[#lines + 1] = line:format(...) end
  for _, statement in ipairs(block) do
    local kind = statement.kind
    if kind == "wait" then
      add(target.waits[statement.queue], statement.count)
    elseif kind == "branch" then
      add("s_cmp_eq_u32 s0, 0") add("s_cbranch_scc1 @skip")
      emit(target, statement.body, lines, buffers) add("@skip:")
    elseif kind == "arms" then
      add("v_readfirstlane_b32 s10, v0") add("s_cmp_eq_u32 s10, 0") add("s_cbranch_scc0 @other")
      emit(target, statement[1], lines, buffers) add("s_branch @both") add("@other:")
      emit(target, statement[2], lines, buffers) add("@both:")
    elseif kind == "loop" then
      local top = #lines
      add("@top%d:", top) emit(target, statement.body, lines, buffers)
      add("s_add_u32 s8, s8, 256") add("s_cmp_eq_u32 s8, %d", 256 * buffers) add("s_cselect_b32 s8, 0, s8")
      add("s_sub_u32 s1, s1, 1") add("s_cbranch_scc0 @top%d", top)
    else
      if kind == "read" or kind == "write" or kind == "copy" then
        add("v_mov_b32 v1, v0")
        for _, step in ipairs(statement.steps) do add(step[1]) end
        add("v_lshlrev_b32 v1, 2, v1")
      end
      statement.line = #lines + 1
      for _, line in ipairs(type(target[kind]) == "table" and target[kind] or { target[kind] }) do
        add(line, statement.offset)
      end
      statement.line = kind == "barrier" and statement.line or #lines
    end
  end
  return lines
end

local function cells_of(target, access, wave, turn)
  local cells, first = {}, nil
  for lane = 0, target.wave - 1 do
    local slot = wave * target.wave + lane
    for _, step in ipairs(access.steps) do slot = step[2](slot, turn) end
    first = first or slot
    cells[access.offset // 4 + (access.kind == "copy" and target.copies_by_lane and first + lane or slot)] = true
  end
  return cells
end

local function unfold(target, block, run, trace)
  for _, statement in ipairs(block) do
    local kind = statement.kind
    if kind == "arms" then
      unfold(target, statement[run.wave + 1], run, trace)
    elseif statement.body then
      for _ = 1, run[kind] do
        unfold(target, statement.body, run, trace)
        run.turn = kind == "loop" and (run.turn + 256) % (256 * run.buffers) or run.turn
      end
    elseif kind == "wait" or kind == "barrier" then
      trace[#trace + 1] = kind == "wait" and statement or { barrier = true, line = statement.line }
    elseif kind == "load" or kind == "store" then
      trace[#trace + 1] = { queue = MEMORY, writes = kind == "store", cells = { global = true } }
    else
      trace[#trace + 1] = {
        queue = kind == "copy" and MEMORY or LDS, writes = kind ~= "read", line = statement.line,
        cells = cells_of(target, statement, run.wave, run.turn), reorders = kind == "copy" and target.copies_reorder,
      }
    end
  end
  return trace
end

-- options.kinds: the statements to draw from. options.fenced: the share of barriers that wait for everything.
function programs.random(target, options)
  options.has = {}
  local block = random_block(target, options, math.random(4, 7))
  local buffers = math.random(2, 3)
  local program = {
    lines = emit(target, block, { "s_mov_b32 s8, 0" }, buffers), threads = 2 * target.wave, runs = {},
    has = options.has,
  }
  table.insert(program.lines, "s_endpgm")
  for branch = 0, options.has.branch and 1 or 0 do
    for loop = 1, options.has.loop and buffers + 2 or 1 do
      table.insert(program.runs, lists.map({ 0, 1 }, function(wave)
        return unfold(target, block, { branch = branch, loop = loop, turn = 0, wave = wave, buffers = buffers }, {})
      end))
    end
  end
  local longest = program.runs[#program.runs]
  local function operations(trace) return #lists.filter(trace, function(step) return step.cells end) end
  if operations(longest[1]) + operations(longest[2]) > MOST_OPERATIONS then return programs.random(target, options) end
  return program
end

return programs
