-- Made-up gfx942 code of any size, each shape hard for some rule. `make(count)` repeats its piece so many times, and
-- `errors(count)` and `notes(count)` say how many of each `check --advice` must then find.
local extremes = {}

extremes.TARGET = "gfx942"

local USE, DRAIN = "v_mov_b32 v253, v0\n", "s_waitcnt vmcnt(0) lgkmcnt(0)\n"
local TOSS = "s_bcnt1_i32_b32 s9, s9\n" -- leaves scc unknown
local OWN_SLOT, BARRIER = "v_and_b32 v1, 0x3ff, v0\nv_lshlrev_b32 v1, 2, v1\n", "s_waitcnt lgkmcnt(0)\ns_barrier\n"
local NEXT_SLOT = OWN_SLOT .. "v_xor_b32 v2, 0x100, v1\n"

local function load(number) return ("global_load_dword v%d, v[254:255], off\n"):format(number) end
local function write(row) return ("ds_write_b32 v1, v3 offset:%d\n"):format(row % 15 * 4096) end
local function read(row) return ("ds_read_b32 v4, v2 offset:%d\n"):format(row % 15 * 4096) end

-- A piece is a function of its number, or text in which that replaces each #.
local function repeated(count, piece)
  local parts = {}
  for index = 1, count do parts[index] = type(piece) == "string" and piece:gsub("#", index) or piece(index) end
  return table.concat(parts)
end

local function none() return 0 end
local function one() return 1 end
local function each(count) return count end

local function shape(name, errors, body)
  local function make(count) return body(count) .. "s_endpgm\n" end
  extremes[#extremes + 1] = { name = name, errors = errors, notes = none, make = make }
  return extremes[#extremes]
end

local function sound_shape(name, notes, body)
  local made = shape(name, none, body)
  made.notes = notes
  return made
end

shape("loads under branches", one, function(count)
  return repeated(count, function(index)
    return ("%ss_cbranch_execz .L%d\n%s.L%d:\ns_waitcnt vmcnt(1)\nv_mov_b32 v253, v%d\n")
      :format(load(index % 2), index, load(2), index, (index + 1) % 2)
  end) .. USE
end)

shape("nested loops", one, function(count)
  return ".L1:\n" .. USE .. repeated(count - 1, function(index) return (".L%d:\ns_nop 0\n"):format(index + 1) end)
    .. load(0) .. repeated(count, function(index)
      return (TOSS .. "s_cbranch_scc0 .L%d\ns_cbranch_vccz .Lover%d\n%s.Lover%d:\n")
        :format(count + 1 - index, index, load(1 + index % 40), index)
    end)
end)

shape("blocks laid out backwards", one, function(count)
  return (".Lend:\ns_branch .L%d\n.L0:\n%ss_endpgm\n"):format(count, USE) .. repeated(count, function(index)
    return (".L%d:\n%ss_branch .L%d\n"):format(index, index == count and load(0) or "s_nop 0\n", index - 1)
  end)
end)

shape("every register in flight", one, function(count)
  return repeated(count, function(index)
    return ("s_cbranch_scc0 .L%d\n%s.L%d:\n"):format(index, load(index % 250), index)
  end) .. USE
end)

shape("an early use in every line", each, function(count) return repeated(count, load(0) .. USE) end)

shape("unawaited write-backs", each, function(count)
  return repeated(count, "buffer_wbl2 sc0 sc1\nglobal_store_dword v[254:255], v0, off sc0 sc1\n")
end)

extremes.FAULTY_FUNCTIONS = shape("tiny functions with a fault each", each, function(count)
  return repeated(count, ".type f#,@function\nf#:\n" .. DRAIN .. load(0) .. USE .. "s_setpc_b64 s[30:31]\n")
end)

-- Only the last barrier is needless.
sound_shape("needed barriers", one, function(count)
  return NEXT_SLOT .. repeated(count, write(0) .. BARRIER .. read(0) .. BARRIER)
end)

sound_shape("needless barriers", each, function(count)
  return OWN_SLOT .. repeated(count, function(index) return write(index) .. BARRIER end)
end)

sound_shape("writes pending at barriers", function() return 2 end, function(count)
  return NEXT_SLOT .. repeated(count, function(index)
    return read(index - 2) .. write(index) .. "s_waitcnt lgkmcnt(1)\ns_barrier\n"
  end)
end)

sound_shape("many accesses around one barrier", one, function(count)
  return NEXT_SLOT .. repeated(count, "v_add_u32 v1, 0x1000, v1\nds_write_b32 v1, v3\n") .. "s_barrier\n"
    .. repeated(count, "v_add_u32 v1, 0x1000, v1\nds_read_b32 v4, v1\n")
end)

-- The bounds of any two accesses meet, though each thread keeps to its own bytes.
sound_shape("interleaved accesses around one barrier", one, function(count)
  return "v_and_b32 v1, 0x3ff, v0\nv_lshlrev_b32 v1, 21, v1\nv_mov_b32 v2, v1\n"
    .. repeated(count, "v_add_u32 v1, 4, v1\nds_write_b32 v1, v3\n") .. BARRIER
    .. repeated(count, "v_add_u32 v2, 4, v2\nds_read_b32 v4, v2\n")
end)

sound_shape("barriers in loops", function(count) return 2 * count end, function(count)
  return NEXT_SLOT .. repeated(count, "s_mov_b32 s0, 0\n.L#:\n" .. write(0) .. "s_barrier\n" .. read(1) .. BARRIER
    .. "s_add_u32 s0, s0, 1\ns_cmp_lt_u32 s0, 8\ns_cbranch_scc1 .L#\n")
end)

-- Of the barriers between the writes and the reads, one is enough.
sound_shape("barriers in nested loops", function(count) return count - 1 end, function(count)
  return NEXT_SLOT .. repeated(count, ".L#:\n" .. write(0) .. BARRIER) .. repeated(count, function(index)
    return read(0) .. BARRIER
      .. ("s_add_u32 s0, s0, 1\ns_cmp_lt_u32 s0, s1\ns_cbranch_scc1 .L%d\n"):format(count + 1 - index)
  end)
end)

sound_shape("branches on lanes between barriers", one, function(count)
  return NEXT_SLOT .. repeated(count, "v_cmp_gt_u32 vcc, #, v1\ns_and_saveexec_b64 s[2:3], vcc\ns_cbranch_execz .L#\n"
    .. write(0) .. ".L#:\ns_or_b64 exec, exec, s[2:3]\n" .. DRAIN .. write(1)
    .. "s_barrier\n" .. read(0) .. BARRIER)
end)

-- All of them are pending at the first barrier, and only the second is needed.
sound_shape("conditional writes before one barrier", function() return 2 end, function(count)
  return NEXT_SLOT .. repeated(count, function(index)
    return ("s_cmp_eq_u32 s0, %d\ns_cbranch_scc0 .L%d\nds_write_b32 v1, v3 offset:%d\n.L%d:\n")
      :format(index, index, 4096 + 4 * (index % 8000), index)
  end) .. "s_barrier\n" .. read(0) .. BARRIER .. read(1) .. "s_barrier\n"
end).unproved_races = 2

-- Each arm leaves a write pending at its barrier, and the next trip reads what the last one wrote.
sound_shape("a barrier in each arm of a switch in a loop", one, function(count)
  return NEXT_SLOT .. ".Ltop:\ns_load_dword s2, s[0:1], 0\n" .. read(0) .. BARRIER
    .. repeated(count, "s_cmp_eq_u32 s2, #\ns_cbranch_scc1 .L#\n") .. "s_branch .Lend\n"
    .. repeated(count, function(index)
      return (".L%d:\n%s%ss_waitcnt lgkmcnt(1)\ns_barrier\n%ss_branch .Ltop\n")
        :format(index, write(0), write(1 + index % 7), read(8 + index % 7))
    end) .. ".Lend:\ns_barrier\n"
end)

-- A copy is read two turns later, so every other barrier is needless, as is the first wait.
sound_shape("copies into LDS", function(count) return count // 2 + 2 end, function(count)
  return NEXT_SLOT .. repeated(count, function(index)
    return ("s_mov_b32 m0, %d\nglobal_load_lds_dword v[254:255], off\ns_waitcnt vmcnt(1) lgkmcnt(0)\ns_barrier\n%s")
      :format(index % 15 * 4096, read(index - 2))
  end)
end).unproved_races = 1

return extremes
