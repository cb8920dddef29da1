-- The look of the HTML report.
local c = require "emit.c"

local style = {}

local CSS = [[
:root { color-scheme: light dark; --ink: #1c2330; --soft: #525d6e; --line: #c9d0db;
  --paper: #fff; --panel: #f3f5f9; --red: #fbd9d5; --amber: #ffe2a8; --yellow: #fbf4c4;
  --green: #d5f0dc; --blue: #dbe7fb }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf2; --soft: #b4bdcc;
  --line: #49536a; --paper: #14181f; --panel: #1e2430; --red: #68241f; --amber: #66430a;
  --yellow: #4a4616; --green: #17482b; --blue: #203a63 } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 80rem; margin: 0 auto; padding: 1rem 1.25rem }
h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.25rem; margin: 1.5rem 0 0 }
h3 { font-size: 1rem; margin: 0 } h4 { font-size: .8rem; margin: .5rem 0 .2rem }
p, summary { margin: .4rem 0 } p, small, .details, .untried { color: var(--soft) }
h2, h3, p, li, pre, summary { overflow-wrap: anywhere } summary { cursor: pointer }
b { padding: .05em .45em; border-radius: 4px; color: var(--ink); white-space: nowrap }
nav { overflow-x: auto; margin-top: 1rem } table { border-spacing: 4px }
th { text-align: left; padding: 0 .6rem; vertical-align: top; max-width: 16rem }
tbody th { vertical-align: middle; padding-left: 0 } thead th:first-child { padding: 0 }
td { padding: 0 } td.untried { padding: .4rem .6rem }
td a { display: block; min-width: 7rem; padding: .4rem .6rem; border-radius: 6px;
  color: inherit; font-weight: 600; text-decoration: none; white-space: nowrap }
td a:hover, td a:focus { outline: 2px solid var(--ink) }
small { display: block; font-weight: 400 }
.error, .fault { background: var(--red) } .unchecked { background: var(--amber) }
.warning { background: var(--yellow) } .pass, .due { background: var(--green) }
.accepted, .note { background: var(--blue) } .unsupported { background: var(--panel) }
@media screen { .closed:not(:target) { display: none } }
article { border: 1px solid var(--line); border-radius: 8px; padding: .8rem; margin: .8rem 0 }
code, pre { font: 13px/1.5 ui-monospace, monospace } pre { margin: 0; white-space: pre-wrap }
.pair { display: flex; flex-wrap: wrap; gap: 0 1rem; margin-bottom: .5rem }
.pair div { flex: 1 1 18rem; min-width: 0 }
.pair pre { background: var(--panel); border-radius: 6px; padding: .4rem 0 }
.pair span { display: block; padding: 0 .6rem } .due, .fault { font-weight: 700 }
]]

---@return string
function style.source()
  return c.file("gen/emit/style.lua", { ("const char html_style[] = %s;\n"):format(c.string(CSS)) })
end

return style
