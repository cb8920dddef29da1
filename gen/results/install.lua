-- Finds a release's program, and installs it first if need be.
local lfs = require "lfs"
local lists = require "support.lists"
local shell = require "results.shell"

---@class Installed
---@field version string all that --version prints
---@field folder? string where its program is, if not on PATH

local install = {}

local APT = { "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=600" }

---@param release Release
---@param ... string[] commands
---@return string? problem
local function run_installer(release, ...)
  io.stderr:write(("results: installing %s\n"):format(table.concat(release.packages, " ")))
  for _, words in ipairs { ... } do
    local outcome = shell.run(words)
    if outcome.status ~= 0 then
      io.stderr:write(outcome.err)
      return ("%s could not be installed from %s"):format(table.concat(release.packages, " "), release.source)
    end
  end
end

---@param package string
---@return boolean
local function lacks_package(package)
  return shell.run { "dpkg-query", "--show", "--showformat=${db:Status-Status}", "--", package }.out ~= "installed"
end

---@param program string
---@param folder? string
---@return Installed?
local function find(program, folder)
  local outcome = shell.run { folder and folder .. "/" .. program or program, "--version" }
  return outcome.status == 0 and { version = outcome.out, folder = folder } or nil
end

---@param release Release
---@return Installed?, string? problem
local function from_debian(release)
  local missing = lists.filter(release.packages, lacks_package)
  local problem = missing[1] and run_installer(release, lists.append(lists.with(APT), { "update" }),
    lists.append(lists.append(lists.with(APT), { "install", "--no-install-recommends", "--" }), missing))
  return find(release.program), problem
end

---A program that does not start is taken for the remains of an interrupted installation.
---@param release Release
---@param build string
---@return Installed?, string? problem
local function from_conda_forge(release, build)
  local prefix = ("%s/compilers/%s"):format(build:find("^/") and build or lfs.currentdir() .. "/" .. build,
    release.name)
  local found = find(release.program, prefix .. "/bin")
  if found then return found end
  shell.remove(prefix)
  local problem = run_installer(release, lists.append({
    "micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
  }, release.packages))
  return find(release.program, prefix .. "/bin"), problem
end

local SOURCES = { debian = from_debian, ["conda-forge"] = from_conda_forge }

---@param release Release
---@param build string
---@return Installed?, string? problem
function install.ensure(release, build)
  local found, problem
  if release.source then found, problem = SOURCES[release.source](release, build) else found = find(release.program) end
  if found then return found end
  return nil, problem or release.program .. " is not installed"
end

return install
