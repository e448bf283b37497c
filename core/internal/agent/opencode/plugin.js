// Reports this process's turns to MAM. opencode calls every export as a plugin, so there is only one.
import { spawnSync } from "node:child_process"
import { readFileSync, writeFileSync } from "node:fs"

const settings = JSON.parse(readFileSync(new URL("mam.json", import.meta.url), "utf8"))

function isResident() {
  try {
    writeFileSync(settings.claim, String(process.pid), { flag: "wx" })
  } catch {} // claimed before, perhaps by this process
  return readFileSync(settings.claim, "utf8") === String(process.pid)
}

// Synchronous, so that reports keep their order.
function report(event) {
  const [program, ...args] = settings.hook
  spawnSync(program, args, { input: JSON.stringify(event), stdio: ["pipe", "ignore", "ignore"], timeout: 30_000 })
}

const begun = new Set()
const children = new Set()
const busyChildren = new Set()
const questions = new Map()
let current
// The turn that is under way in the current session, and the end of the last one while sub-agents work on.
let turn
let provisionalEnd

function open(id) {
  if (id !== current) report({ type: "opened", conversation: id, began: begun.has(id) })
  current = id
}

function begin(event) {
  turn = { texts: new Map() }
  provisionalEnd = undefined
  report({ ...event, conversation: current })
}

// The text of a step that another step follows is not the final message, but it may be the report.
function keepWhatWasSaid() {
  const text = [...turn.texts.values()].join("\n")
  if (text.trim()) report({ type: "said", conversation: current, text })
}

function outcome({ error, finish, texts }) {
  if (error && error.name !== "MessageAbortedError") {
    const status = error.name === "ProviderAuthError" ? 401 : error.data?.statusCode
    return { type: "failed", status, text: error.data?.message ?? error.name }
  }
  // A turn stops at its tool calls when a person rejects one.
  if (error || !finish || finish === "tool-calls") return { type: "interrupted" }
  return { type: "turn_ended", text: [...texts.values()].join("\n"), background: busyChildren.size > 0 }
}

function end() {
  const event = { ...outcome(turn), conversation: current }
  turn = undefined
  provisionalEnd = event.background ? event : undefined
  questions.forEach(clearTimeout)
  questions.clear()
  report(event)
}

// A sub-agent's result starts another turn, unless the sub-agent was cancelled.
function settle() {
  if (!provisionalEnd || busyChildren.size > 0) return
  report({ ...provisionalEnd, background: false })
  provisionalEnd = undefined
}

// Under --auto a permission is asked and granted at once, which is no question to a person.
function ask(id, text) {
  const tell = () => report({ type: "asked", conversation: current, text })
  questions.set(id, setTimeout(tell, 500))
}

function answered({ requestID }) {
  clearTimeout(questions.get(requestID))
  if (questions.delete(requestID) && questions.size === 0) report({ type: "working" })
}

const handlers = {
  "session.created"({ info }) {
    if (info.parentID) children.add(info.id)
    else if (!/\(fork #\d+\)$/.test(info.title)) begun.add(info.id) // a fork may be of a person's conversation
  },
  "session.status"({ sessionID, status }) {
    const idle = status.type === "idle"
    if (children.has(sessionID)) {
      if (!idle) return busyChildren.add(sessionID)
      busyChildren.delete(sessionID)
      setTimeout(settle, 3000)
    } else if (sessionID === current) {
      if (!idle && provisionalEnd) begin({ type: "working" })
      if (idle && turn) end()
      else if (turn) turn.running = true
    }
  },
  "session.error"({ sessionID, error }) {
    if (sessionID !== current || !turn) return
    turn.error = error
    if (!turn.running) end() // no idle follows an error before the turn's start
  },
  "message.part.updated"({ part }) {
    if (part.type === "step-finish") {
      const { input, output, reasoning, cache } = part.tokens
      const tokens = input + output + reasoning + cache.read + cache.write
      if (tokens > 0 && (turn || busyChildren.size > 0)) report({ type: "spent", tokens })
    }
    if (part.sessionID !== current || !turn) return
    if (part.type === "step-start") {
      keepWhatWasSaid()
      turn = { running: true, message: part.messageID, texts: new Map() }
    }
    if (part.type === "step-finish") turn.finish = part.reason
    if (part.type === "text" && part.messageID === turn.message) turn.texts.set(part.id, part.text)
  },
  "permission.asked": ({ id, permission, patterns }) => ask(id, `permission for ${permission} ${patterns.join(", ")}`),
  "question.asked": ({ id }) => ask(id, "a question"),
  "permission.replied": answered,
  "question.replied": answered,
  "question.rejected": answered,
}

export const Mam = async ({ client }) => {
  if (!isResident()) return {}
  const isStored = async (id) => Boolean((await client.session.get({ path: { id } })).data)
  const announce = async () => {
    if (settings.session && (await isStored(settings.session))) open(settings.session)
    report({ type: "ready" })
  }
  // Not awaited: the server answers no request until its plugins are loaded.
  if (!current) announce()
  return {
    event: async ({ event }) => handlers[event.type]?.(event.properties),
    "chat.message": async ({ sessionID }, { parts }) => {
      if (!begun.has(sessionID) && sessionID !== current && !children.has(sessionID)) {
        if ((await client.session.get({ path: { id: sessionID } })).data?.parentID) children.add(sessionID)
      }
      if (children.has(sessionID)) return
      const typed = parts.filter((part) => !part.synthetic)
      if (typed.length === 0 && sessionID !== current) return
      open(sessionID)
      const prompt = typed.map((part) => part.text).join("\n")
      begin(typed.length > 0 ? { type: "prompted", prompt } : { type: "working" })
    },
    // The agent's commands get the user's own values of what MAM had to set.
    "shell.env": async (_, { env }) => {
      for (const name of settings.restore) env[name] = process.env[`MAM_USER_${name}`] ?? ""
    },
  }
}
