-- Compilers, languages and architectures, in the shape of verifier/target/toolchain.h.
local c = require "emit.c"
local lists = require "support.lists"
local rows = require "emit.rows"

local toolchain = {}

---@param list? string[] none stands for any
---@param format? string
---@return string
local function patterns(list, format)
  return c.string(list and list[1] and table.concat(lists.map(list, function(word)
    return (format or "%s"):format(word)
  end), "/") or "*")
end

---The kinds of compiler that check can give IR to share one back end, and so its faults.
---@param loaded Tables
---@return string[]
local function known_faults(loaded)
  local lowering = lists.set(lists.pluck(lists.filter(loaded["compiler-steps"], function(step)
    return step.product == "program-assembly"
  end), "compiler"))
  return rows.structs(lists.filter(loaded["compiler-faults"], function(row)
    return not row.kinds[1] or lists.find(row.kinds, function(kind) return lowering[kind] end)
  end), function(row)
    return {
      "name", c.string(row.fault), "title", c.string(row.title), "first", row.first or 0, "last", row.last or 0,
      "is_of_target", row.verdict == "unfinished", "targets", patterns(row.targets), "rules", patterns(row.rules),
      "probes", patterns(row.probes), "says", patterns(row.says, "*%s*"),
    }
  end)
end

---@param built Model
---@return string
function toolchain.source(built)
  local loaded = built.tables
  return c.file("tables/", {
    '#include "target/toolchain.h"\n',
    rows.counted_array("Architecture", "architectures", rows.structs(loaded.architectures, function(row)
      return { "name", c.string(row.architecture), "triple", c.string(row.triple), "is_amdgpu", row.amdgpu }
    end)),
    rows.counted_array("KnownFault", "known_faults", known_faults(loaded)),
    rows.counted_array("Language", "languages", rows.text_structs(loaded.languages,
      { "title", "extension", "function", "kernel", "opening", "closing" }, "language")),
    rows.counted_array("CompilerKind", "compilers", rows.text_structs(loaded.compilers,
      { "version_says", "helper", "list_targets", "renames", "feature", "refusals", "overrides" }, "compiler")),
    rows.counted_array("CompilerInput", "compiler_inputs", rows.structs(loaded["compiler-inputs"], function(row)
      return {
        "kind", rows.pointer(loaded, "compilers", row.compiler),
        "language", rows.pointer(loaded, "languages", row.language),
        "architectures", rows.mask(loaded, "architectures", row.architectures),
        "suites", c.string(row.suites[1] and table.concat(row.suites, " ")), "arguments", c.string(row.arguments),
      }
    end)),
    rows.counted_array("CompilerStep", "compiler_steps", rows.structs(loaded["compiler-steps"], function(row)
      return rows.text_fields(row, { "product", "command" },
        { "kind", rows.pointer(loaded, "compilers", row.compiler) })
    end)),
  })
end

return toolchain
