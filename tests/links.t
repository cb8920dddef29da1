-- What README, docs/ and spec/ point to exists: files, headings, and paths of the checkout.
local lfs = require "lfs"
local lists = require "support.lists"
local tap = require "tap"

tap.skip_when_sanitized()

local function without_code_blocks(text)
  return (text:gsub("\n```.-\n```", ""):gsub("\n    [^\n]*", ""))
end

-- As GitHub names them. A heading that is repeated gets a number.
local function anchors_of(text)
  local anchors, seen = {}, {}
  for heading in ("\n" .. without_code_blocks(text)):gmatch("\n#+ ([^\n]*)") do
    local anchor = heading:gsub("%]%b()", ""):lower():gsub("[^%w _-]", ""):gsub(" ", "-")
    anchors[seen[anchor] and anchor .. "-" .. seen[anchor] or anchor], seen[anchor] = true, (seen[anchor] or 0) + 1
  end
  return anchors
end

local anchors = setmetatable({}, { __index = function(cache, path)
  cache[path] = anchors_of(tap.read(path))
  return cache[path]
end })

local function broken_links(page)
  local broken, count = {}, 0
  for link in without_code_blocks(tap.read(page)):gsub("`[^`\n]*`", ""):gmatch("[^\\]%]%(([^)]*)%)") do
    local file, anchor = link:match("^([^#]*)#?(.*)")
    local path = file == "" and page or page:gsub("[^/]*$", "") .. file
    local is_sound = link:find("^%a+://") or lfs.attributes(path) and (anchor == "" or anchors[path][anchor])
    broken[#broken + 1], count = not is_sound and page .. ": " .. link or nil, count + 1
  end
  return broken, count
end

local sample = tap.write(tap.scratch("sample.md"),
  "# A `b`, c\n[1](#a-b-c) [2](#a-b) [3](sample.md#a-b-c) [4](gone.md) `[5](code)`\n")
tap.is(table.concat(broken_links(sample), " "), ("%s: #a-b %s: gone.md"):format(sample, sample),
  "a lost heading and a lost file are noticed")

local broken, links = {}, 0
for _, page in ipairs(lists.words(tap.output("find README.md docs spec -name '*.md'"))) do
  local found, count = broken_links(page)
  broken, links = lists.append(broken, found), links + count
end
tap.ok(links > 1000 and not broken[1], "every link resolves", table.concat(broken, "\n"))

local function all_exist(name, command)
  local paths = lists.unique(lists.words(tap.output(command):gsub("`", "")))
  tap.is(table.concat(lists.filter(paths, function(path) return not lfs.attributes(path) end), " "), "", name)
end

-- A name in capitals stands for any. The changelog also speaks of what is gone.
all_exist("each path that the manual names exists",
  "grep -rohE --exclude=changelog.md '`(tables|tests|verifier|gen|spec)/[a-z0-9_./-]*`' README.md docs")
all_exist("and each page that the code names",
  [[grep -rohIE '\b(docs|spec)/[a-z-]+\.md' build.sh gen tables verifier]])

local function all_named(name, page, folder, pattern, wording)
  local text, files = tap.read(page), lists.words(tap.output { "ls", folder })
  local names = lists.map(files, function(file) return file:match(pattern) end)
  local unnamed = lists.filter(names, function(each) return not text:find(wording:format(each), 1, true) end)
  tap.ok(names[1] and not unnamed[1], name, table.concat(unnamed, " "))
end

all_named("README lists every page", "README.md", "docs", "(.*)%.md$", "](docs/%s.md) |")
all_named("the testing page lists every fuzzer", "docs/testing.md", "tests/fuzz", "(.*)%.c$", "\n| `%s` |")
tap.done()
