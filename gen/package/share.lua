-- Writes what is installed under share/, but for the generated reference pages.
-- usage: share.lua PROGRAM TABLES SHARE PREFIX
local bash = require "package.bash"
local choices = require "package.choices"
local files = require "support.files"
local help = require "package.help"
local man = require "package.man"
local overlay = require "overlay.overlay"
local zsh = require "package.zsh"

local program, tables, share, prefix = table.unpack(arg)
local top, commands = help.read(program)
local grammars = choices.grammars(commands, program, tables)

files.write(share .. "/man/man1/fenceline.1", man.page(top, commands, {
  version = help.run(program, "--version"), documents = prefix:gsub("/$", "") .. "/share/doc/fenceline",
  date = os.date("!%F", tonumber(os.getenv("SOURCE_DATE_EPOCH") or "")) --[[@as string]],
}))
files.write(share .. "/bash-completion/completions/fenceline", bash.script(grammars))
files.write(share .. "/zsh/site-functions/_fenceline", zsh.script(grammars))
for name, text in pairs(overlay.open(tables):texts()) do
  files.write(share .. "/doc/fenceline/tables/" .. name, text)
end
