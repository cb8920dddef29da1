-- Compilers, languages and architectures, in the shape of verifier/target/toolchain.h.
local c = require "emit.c"
local rows = require "emit.rows"

local toolchain = {}

---@param built Model
---@return string
function toolchain.source(built)
  local loaded = built.tables
  return c.file("tables/", {
    '#include "target/toolchain.h"\n',
    rows.counted_array("Architecture", "architectures", rows.structs(loaded.architectures, function(row)
      return { "name", c.string(row.architecture), "triple", c.string(row.triple), "is_amdgpu", row.amdgpu }
    end)),
    rows.counted_array("Language", "languages", rows.text_structs(loaded.languages,
      { "title", "extension", "function", "kernel", "opening", "closing" }, "language")),
    rows.counted_array("CompilerKind", "compilers", rows.text_structs(loaded.compilers,
      { "version_says", "helper", "list_targets", "renames", "feature", "refusals" }, "compiler")),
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
