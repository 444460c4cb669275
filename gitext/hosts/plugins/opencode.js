// Passes OpenCode's events to gitext, which decides. Written by gitext; edits are overwritten.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";

const HOST = "opencode";
const TIMEOUT_MS = 30_000;
// `agents sync` turns this on where a trigger waits for a command.
const REPORTS_COMMANDS = false;

// V1 calls `server` and V2 calls `setup`.
export default { id: "gitext", server, setup };

async function server({ client, directory }) {
  const sessions = new Map();
  const lessons = new Map();

  const sessionOf = (id) => {
    if (!sessions.has(id)) sessions.set(id, { outcome: "completed" });
    return sessions.get(id);
  };
  const tell = (event, id, payload) => {
    const subagent = sessionOf(id).parent ? id : "";
    return ask(directory, event, { session: sessionOf(id).parent ?? id, subagent, ...payload });
  };

  async function settle(id) {
    const session = sessionOf(id);
    // A failed turn reports idle more than once.
    if (!session.busy) return;
    session.busy = false;
    const last = (await client.session.messages({ path: { id } })).data?.at(-1);
    const answer = textOf(last?.parts);
    const outcome = last?.info.role === "assistant" && !last.info.error ? session.outcome : "error";
    const reply = await tell("session.idle", id, { outcome, answer, continued: Boolean(session.continuation) });
    if (!reply.continue) return;
    session.continuation = reply.continue;
    const body = { agent: session.agent, model: session.model, parts: [{ type: "text", text: reply.continue }] };
    await client.session.prompt({ path: { id }, body });
  }

  return {
    "chat.message": async ({ sessionID, agent, model }, output) => {
      const session = Object.assign(sessionOf(sessionID), { agent, model, busy: true, outcome: "completed" });
      const isContinuation = output.parts.some((part) => part.text && part.text === session.continuation);
      if (!isContinuation) session.continuation = undefined;
      session.mail = (await tell("chat.message", sessionID)).context;
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return;
      const session = sessionOf(sessionID);
      session.briefing ??= tell("experimental.chat.system.transform", sessionID);
      output.system.push(...[(await session.briefing).context, session.mail].filter(Boolean));
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = callOf(tool, args);
      if (!call) return;
      const reply = await tell("tool.execute.before", sessionID, { ...call, tells_subagents_apart: true });
      if (reply.deny) throw new Error(reply.deny);
      if (reply.context) lessons.set(callID, reply.context);
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, output) => {
      const call = REPORTS_COMMANDS ? callOf(tool, args) : undefined;
      const ended = call?.command ? await tell("after-command", sessionID, { ...call, status: output.metadata?.exit }) : {};
      for (const text of [lessons.get(callID), ended.context].filter(Boolean)) output.output += `\n\n${text}`;
      lessons.delete(callID);
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" || type === "session.updated") {
        sessionOf(properties.info.id).parent = properties.info.parentID;
      }
      if (type === "session.error") sessionOf(properties.sessionID).outcome = "error";
      if (type === "session.deleted") sessions.delete(properties.info.id);
      if (type === "session.idle") await settle(properties.sessionID).catch(() => {});
    },
  };
}

async function setup(context) {
  const directory = context.location.directory;
  const sessions = new Map();
  const lessons = new Map();

  const sessionOf = (id) => {
    if (!sessions.has(id)) sessions.set(id, {});
    return sessions.get(id);
  };
  // A session can move to another folder, so it is looked up each time.
  const tell = async (event, sessionID, payload) => {
    const { parentID, location } = await context.session.get({ sessionID }).catch(() => ({}));
    const who = { session: parentID ?? sessionID, subagent: parentID ? sessionID : "" };
    return ask(directory, event, { ...who, cwd: location?.directory ?? directory, ...payload });
  };

  async function settle({ sessionID, background }) {
    const session = sessionOf(sessionID);
    const last = (await context.session.context({ sessionID })).findLast((message) => message.type === "assistant");
    const reply = await tell("experimental.idle", sessionID, {
      outcome: "completed",
      answer: textOf(last?.content),
      continued: session.continued,
      // A subagent's own background work does not wake this session.
      waiting: background.some((job) => job.sessionID === sessionID),
    });
    if (!reply.continue) return;
    session.continued = true;
    await context.session.synthetic({ sessionID, text: reply.continue });
  }

  await context.session.hook("prompt", async ({ sessionID }) => {
    Object.assign(sessionOf(sessionID), { continued: false, mail: (await tell("prompt", sessionID)).context });
  });
  await context.session.hook("context", async ({ sessionID, system }) => {
    const session = sessionOf(sessionID);
    session.briefing ??= tell("context", sessionID);
    system.push(...[(await session.briefing).context, session.mail].filter(Boolean).map(textPart));
  });
  await context.tool.hook("execute.before", async ({ tool, input, sessionID, id }) => {
    const call = callOf(tool, input);
    if (!call) return;
    const reply = await tell("execute.before", sessionID, { ...call, tells_subagents_apart: true });
    if (reply.deny) throw new Error(reply.deny);
    if (reply.context) lessons.set(id, reply.context);
  });
  await context.tool.hook("execute.after", async (event) => {
    const lesson = lessons.get(event.id);
    lessons.delete(event.id);
    if (event.status !== "completed") return;
    const call = REPORTS_COMMANDS ? callOf(event.tool, event.input) : undefined;
    const status = event.result?.metadata?.exit;
    const ended = call?.command ? await tell("after-command", event.sessionID, { ...call, status }) : {};
    const texts = [lesson, ended.context].filter(Boolean);
    if (texts.length === 0) return;
    const { content = [] } = event.result;
    const parts = typeof content === "string" ? [textPart(content)] : content;
    event.result = { ...event.result, content: [...parts, ...texts.map(textPart)] };
  });
  // It does not run after an abort or an error. An error thrown in it would fail the turn.
  await context.session.hook("experimental.idle", (event) => settle(event).catch(() => {}));
}

function textPart(text) {
  return { type: "text", text };
}

function textOf(parts = []) {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

function callOf(tool, input) {
  if (tool === "bash" || tool === "shell") return { command: input?.command, workdir: input?.workdir };
  if (tool === "write" || tool === "edit") return { paths: [input?.filePath ?? input?.path] };
  if (tool === "read") return { reads: [input?.filePath ?? input?.path] };
  if (tool === "grep") return { search: { pattern: input?.pattern, path: input?.path, glob: input?.include } };
  if (tool === "apply_patch" || tool === "patch") return { patch: input?.patchText };
  return undefined;
}

// A failure of any kind is no opinion: without gitext, or with a broken one, the agent works as usual.
async function ask(folder, event, payload) {
  const common = await run(folder, "git", ["rev-parse", "--path-format=absolute", "--git-common-dir"], "");
  const shim = `${common.replace(/\n$/, "")}/gitext/shims/agent`;
  if (!common || !existsSync(shim)) return {};
  try {
    return JSON.parse(await run(folder, "sh", [shim, HOST, event], JSON.stringify({ cwd: folder, ...payload })));
  } catch {
    return {};
  }
}

function run(folder, program, words, input) {
  return new Promise((resolve) => {
    const options = { cwd: folder, timeout: TIMEOUT_MS };
    const child = execFile(program, words, options, (error, output) => resolve(error ? "" : output));
    child.stdin.on("error", () => {});
    child.stdin.end(input);
  }).catch(() => "");
}
