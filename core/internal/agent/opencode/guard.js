// Keeps opencode's file tools, which run outside the sandbox, to the sandbox's rules. opencode's own patterns
// cannot: they do not follow links, and do not see what a search passes through.
import { existsSync, lstatSync, readFileSync, readlinkSync, realpathSync } from "node:fs"
import { basename, dirname, join, resolve } from "node:path"

const { sandboxed, allowed, paths } = JSON.parse(readFileSync(new URL("guard.json", import.meta.url), "utf8"))

// Resolves the links in as much of the path as exists. A write follows a link whose target is missing, too.
function realPath(path) {
  try {
    return realpathSync(path)
  } catch (error) {
    if (error.code !== "ENOENT") throw error
  }
  const folder = realPath(dirname(path))
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
  return isLink ? realPath(resolve(folder, readlinkSync(path))) : join(folder, basename(path))
}

// The longest listed path that holds a file decides.
function accessTo(path) {
  const access = Object.keys(paths).find((name) => paths[name]?.includes(path))
  return access ?? (path === "/" ? "readOnly" : accessTo(dirname(path)))
}

function checkRead(path) {
  if (accessTo(path) === "secret") throw new Error(`${path} may hold credentials, so you may not read it.`)
}

function checkSearch(folder) {
  checkRead(folder)
  const inside = paths.secret.find((path) => path.startsWith(join(folder, "/")) && existsSync(path))
  if (inside) throw new Error(`You may not read ${inside}. Search a folder that does not hold it.`)
}

function checkWrite(path) {
  if (accessTo(path) !== "writable") throw new Error(`${path} is outside the folders that you may write in.`)
}

// opencode judges the programs in a command line, and lets a redirection such as `> file` pass without one.
function checkRedirections(line) {
  if (sandboxed || allowed?.includes(line.trim()) || !/[<>]/.test(line.replace(/2>&1(?=\s|$)/g, ""))) return
  throw new Error("There is no sandbox here, so a command may not hold < or >.")
}

const patchedFile = /^\s*\*\*\* (?:Add File|Update File|Delete File|Move to):(.*)$/gm

// Nobody is there to answer, so what the user's settings would ask about is refused.
function refuseAsking(rules) {
  for (const [key, rule] of Object.entries(rules ?? {})) {
    if (rule === "ask") rules[key] = "deny"
    else if (typeof rule === "object") refuseAsking(rule)
  }
}

export const MamGuard = async ({ directory }) => ({
  config: async (config) => {
    for (const { permission } of [config, ...Object.values(config.agent ?? {})]) refuseAsking(permission)
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    const real = (path) => realPath(resolve(directory, path ?? ""))
    if (tool === "bash") checkRedirections(args.command)
    if (tool === "read") checkRead(real(args.filePath))
    if (tool === "grep") checkSearch(real(args.path))
    if (tool === "glob") checkRead(real(args.path))
    if (tool === "edit" || tool === "write") checkWrite(real(args.filePath))
    for (const [, path] of args.patchText?.matchAll(patchedFile) ?? []) checkWrite(real(path.trim()))
  },
})
