-- Listings and PTX give the same findings however they were saved, commented or named.
local checking = require "checking"
local lists = require "support.lists"
local samples = require "samples"
local tap = require "tap"

tap.needs("clang-22", "llc-22", "llvm-objdump-22")

-- Comments that look like whatever the readers search for.
local DECOYS = {
  "see kernel <name>: below", "a /* b", 'it"s', ".amdhsa_workgroup_processor_mode 0", ".amdhsa_tg_split 1", "sc0 sc1 }",
  ".amdhsa_group_segment_fixed_size 0", ".end_amdhsa_kernel", ".amdhsa_wavefront_size32 0", "s_waitcnt 0",
  "function, ax",
}

-- Changes each line but those of the metadata, which is YAML, and of block comments.
local function each_line(change)
  return function(text)
    local number, is_kept = 0, false
    return (text:gsub("[^\n]+", function(line)
      number = number + 1
      is_kept = is_kept or line:find "%.amdgpu_metadata" or line:find "/%*"
      local new = not is_kept and change(line, DECOYS[number % #DECOYS + 1]) or line
      is_kept = is_kept and not (line:find "%.end_amdgpu_metadata" or line:find "%*/")
      return new
    end))
  end
end

-- A label keeps its case, and so does an operand that may name one.
local function upper_case(line)
  local blank, mnemonic, rest = line:match "^(%s+)(%l[%w_.]*)(.*)"
  if not mnemonic or rest:find "^%s*[=:]" and not rest:find "^::" then return line end
  return blank .. mnemonic:upper() .. ((rest:find "[@$.<]" or rest:find "L%d") and rest or rest:upper())
end

local WAYS = {
  { "CRLF", function(text) return (text:gsub("\n", "\r\n")) end },
  { "a byte-order mark", function(text) return "\239\187\191" .. text end },
  { "no final newline", function(text) return (text:gsub("%s+$", "")) end },
  { "a final zero byte", function(text) return text .. "\0" end },
  { "upper-case instructions", each_line(upper_case) },
  { "// comments after lines", each_line(function(line, decoy)
    return (line:find "file format" or line:find "^Disassembly") and line or line .. " // " .. decoy
  end) },
  { "// comments between lines", each_line(function(line, decoy) return "// " .. decoy .. "\n" .. line end) },
  { "an odd name in the heading", function(text) return (text:gsub("in%.o:", ' ;/* "<a>: b.o:')) end },
}

local TARGETS = { "gfx942", "gfx1030", "gfx1200" }
local all = lists.append(samples.assembly(TARGETS), samples.ptx())
local targets = lists.unique(lists.map(all, function(sample) return sample.target or "all" end))

-- All that `check` and `explain` say of the samples, less the places and the quoted text.
local function verdicts(change)
  local said = {}
  for _, target in ipairs(targets) do
    local paths = lists.map(lists.filter(all, function(sample) return (sample.target or "all") == target end),
      function(sample) return tap.write(tap.scratch("saved-" .. sample.name), change(sample.bytes)) end)
    local result = tap.fenceline_json("check", "--advice", "--target", target, table.unpack(paths))
    local summary = result.json.summary
    said[#said + 1] = ("%s: %d functions, %d instructions %s"):format(target, summary.functions, summary.instructions,
      result.err)
    for _, finding in ipairs(result.json.findings) do
      said[#said + 1] = ("%s %s %s %s"):format(finding.file, finding["function"], finding.rule, finding.mode)
    end
    for mode in tap.run { tap.FENCELINE, "explain", "--format", "json", "--target", target, table.unpack(paths) }.out
      :gmatch '"mode": *"(%w+)"' do said[#said + 1] = mode end
  end
  return said
end

local clean = verdicts(function(text) return text end)
tap.ok(#clean > 50 and not table.concat(clean):find "fenceline:", "the clean samples are read, and have findings",
  table.concat(clean, "\n"))
for _, way in ipairs(WAYS) do
  local changed, first = verdicts(way[2]), 1
  while clean[first] and clean[first] == changed[first] do first = first + 1 end
  tap.is(changed[first], clean[first], way[1])
end

local FAULT = tap.read(tap.scratch("gfx942-publish.s"))
local NAMES = { "a b.s", "-dash", "new\nline", "q\"u'o<t>&e", "\255\254 no UTF-8", "%s%n", "#; é", ("x"):rep(255) }
for _, name in ipairs(NAMES) do
  local path, statuses = tap.write(tap.scratch(name), FAULT), ""
  for _, format in ipairs { "text", "tap", "sarif", "junit", "html" } do
    local result = tap.run(("cd %s && %s check --format %s -- %s"):format(tap.scratch(),
      tap.quote(tap.absolute(tap.FENCELINE)), format, tap.quote(name)))
    statuses = statuses .. (utf8.len(result.out) and result.status or "not UTF-8")
  end
  tap.is(checking.verdict(path) .. " " .. statuses, "error:writeback-not-awaited 11111",
    "a file named " .. name:gsub("[^ -~]", "?"):sub(1, 20))
end
tap.done()
