-- The atomics of source languages, in the shape of verifier/target/atomics.h.
local c = require "emit.c"
local lists = require "support.lists"
local rows = require "emit.rows"

local emit = {}

---@param built Model
---@return string
function emit.source(built)
  local loaded = built.tables
  return c.file("tables/", {
    '#include "target/atomics.h"\n',
    c.array("static const AtomicApi atomic_apis", rows.structs(loaded["atomic-apis"], function(row)
      return rows.text_fields(row, { "type", "header" }, {
        "name", c.string(row.api), "languages", rows.mask(loaded, "languages", row.languages),
        "architectures", rows.mask(loaded, "architectures", row.architectures),
      })
    end)),
    c.array("const AtomicCall atomic_calls", rows.structs(loaded["atomic-calls"], function(row)
      return rows.text_fields(row, { "statement" }, {
        "api", rows.pointer(loaded, "atomic-apis", row.api), "name", c.string(row.call),
      })
    end)),
    c.array("const char *const atomic_words",
      lists.append({ '""' }, lists.map(lists.pluck(loaded["atomic-words"], "spelling"), c.string))),
    rows.counted_array("SourceCell", "source_cells", lists.map(built.source_cells, function(source)
      return c.struct {
        "cell", source.cell - 1, "call", source.call.index - 1, "order", source.order.index,
        "failure", source.failure and source.failure.index, "scope", source.scope and source.scope.index,
      }
    end)),
  })
end

return emit
