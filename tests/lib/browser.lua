-- Opens a page in headless Chromium.
local cjson = require "cjson"
local tap = require "tap"

local browser = {}

-- `script` is the body of an async function that runs in the page, and what it returns comes back.
function browser.evaluate(page, script)
  local driven = tap.write(tap.scratch("driven.html"), page .. ([[<script>
(async () => { %s })().then(result => { document.body.textContent = encodeURIComponent(JSON.stringify(result)); },
  error => console.error(error.stack));
</script>]]):format(script))
  local command = { "timeout", "120", "chromium", "--headless", "--disable-gpu", "--disable-background-networking",
    "--virtual-time-budget=60000", "--enable-logging=stderr",
    "--window-size=1200,900", "--user-data-dir=" .. tap.scratch("profile"), "--dump-dom", driven }
  -- Chromium's sandbox does not start as root.
  if tap.run("id -u").out == "0\n" then table.insert(command, "--no-sandbox") end
  local run = tap.run(command)
  local encoded = assert(run.out:match("<body>([^<%s]+)%s*</body>"), run.err)
  return cjson.decode((encoded:gsub("%%(%x%x)", function(byte) return string.char(tonumber(byte, 16)) end)))
end

return browser
