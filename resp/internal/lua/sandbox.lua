-- Builds the environments of scripts. Its arguments are the names of the libraries.
-- This chunk runs in the interpreter's own globals, which scripts cannot reach.

local error, pcall, type = error, pcall, type
local READ_ONLY = "Attempt to modify a readonly table"

-- A view is an empty table that reads from its contents and refuses writes.
local contentsOf = {}

local function refuseWrite()
  error(READ_ONLY, 2)
end

local function newView(contents)
  local view = setmetatable({}, {__index = contents, __newindex = refuseWrite, __metatable = false})
  contentsOf[view] = contents
  return view
end

-- Returns the results of a pcall, or raises its error as if the script had made the call.
local function forwardResults(name, ok, ...)
  if ok then
    return ...
  end
  error((string.gsub(..., "'%?'", "'" .. name .. "'")), 3)
end

-- Wraps a function that bypasses the metatable of its first argument.
local function wrapRawFunction(name, rawFunction, callOnView)
  return function(...)
    if contentsOf[(...)] then
      return callOnView(...)
    end
    return forwardResults(name, pcall(rawFunction, ...))
  end
end

local function wrapWriter(name, rawFunction)
  return wrapRawFunction(name, rawFunction, function() error(READ_ONLY, 0) end)
end

local function wrapReader(name, rawFunction)
  return wrapRawFunction(name, rawFunction, function(view, key) return rawFunction(contentsOf[view], key) end)
end

-- Redis's pcall turns an error reply into its text.
local function unwrapError(ok, ...)
  if not ok and type((...)) == "table" then
    local text = (...).err
    if type(text) == "string" or type(text) == "number" then
      return false, text
    end
  end
  return ok, ...
end

local globals = {
  next = wrapReader("next", next),
  rawget = wrapReader("rawget", rawget),
  rawset = wrapWriter("rawset", rawset),
  setmetatable = wrapWriter("setmetatable", setmetatable),
  pcall = function(...) return unwrapError(pcall(...)) end,
}
globals.pairs = wrapRawFunction("pairs", pairs, function(view) return globals.next, view, nil end)
table.insert = wrapWriter("insert", table.insert)

-- The memory limit depends on the collector, so scripts cannot stop or tune it.
local collectorResults = {stop = 0, restart = 0, setpause = 200, setstepmul = 200}
function globals.collectgarbage(option)
  if type(option) == "string" then
    option = string.match(option, "^%Z*")
  end
  return collectorResults[option] or forwardResults("collectgarbage", pcall(collectgarbage, option))
end

for name in string.gmatch([[
  _VERSION assert error gcinfo getmetatable ipairs load loadstring rawequal select tonumber tostring type unpack xpcall
]], "%S+") do
  globals[name] = _G[name]
end
globals._G = newView(globals)

-- A read through a view is slow, so scripts that provably write to no global run without views.
local directGlobals = {}
for name, value in pairs(globals) do
  directGlobals[name] = value
end
for _, name in ipairs({...}) do
  globals[name], directGlobals[name] = newView(_G[name]), _G[name]
end

setmetatable(globals, {
  __index = function(_, name)
    if type(name) ~= "string" and type(name) ~= "number" then
      error("Second argument to luaProtectedTableError must be a string or number", 2)
    end
    error("Script attempted to access nonexistent global variable '" .. name .. "'", 2)
  end,
})
setmetatable(directGlobals, getmetatable(globals))

-- Package syntax inserts ("")[true] into long chains of concatenations.
local concatCheckpoint = newproxy(true)
getmetatable(concatCheckpoint).__concat = function(_, right)
  local _ = "" .. ""
  return right
end
getmetatable(concatCheckpoint).__metatable = false

local stringMethods = {[true] = concatCheckpoint}
for name, method in pairs(string) do
  stringMethods[name] = method
end
getmetatable("").__index = stringMethods
getmetatable("").__metatable = newView({__index = globals.string})

-- Each collection finalizes one unreachable copy of this global, which makes the next.
collectionSentinel = newproxy(true)
getmetatable(collectionSentinel).__gc = function()
  collectgarbage("setpause", checkHeap())
  newproxy(collectionSentinel)
end
newproxy(collectionSentinel)

return globals, globals._G, directGlobals
