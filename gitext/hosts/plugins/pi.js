// Passes Pi's events to gitext, which decides. Written by gitext; edits are overwritten.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const HOST = "pi";
const TIMEOUT_MS = 30_000;
// `agents sync` turns this on where a trigger waits for a command.
const REPORTS_COMMANDS = false;

export default function gitext(pi) {
  const lessons = new Map();
  let briefing;
  let answer = "";
  let continued = false;

  const tell = (event, context, payload) =>
    ask(context.cwd, event, { session: context.sessionManager?.getSessionId(), ...payload });

  pi.on("session_start", async (_event, context) => {
    briefing = (await tell("session_start", context)).context;
  });

  pi.on("before_agent_start", async (_event, context) => {
    const mail = (await tell("before_agent_start", context)).context;
    const content = [briefing, mail].filter(Boolean).join("\n\n");
    briefing = undefined;
    answer = "";
    return content ? { message: { customType: "gitext", content, display: false } } : undefined;
  });

  pi.on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    const call = callOf(toolName, input);
    if (!call) return undefined;
    const reply = await tell("tool_call", context, call);
    if (reply.context) lessons.set(toolCallId, reply.context);
    return reply.deny ? { block: true, reason: reply.deny } : undefined;
  });

  pi.on("tool_result", async ({ toolName, toolCallId, input, isError, content, structuredContent }, context) => {
    const call = REPORTS_COMMANDS ? callOf(toolName, input) : undefined;
    const ended = call?.command ? await tell("after-command", context, { ...call, status: isError ? 1 : 0 }) : {};
    const text = [lessons.get(toolCallId), ended.context].filter(Boolean).join("\n\n");
    lessons.delete(toolCallId);
    // Pi drops the structured result, which its scripts read, unless it comes back with the new content.
    return text ? { content: [...content, { type: "text", text }], structuredContent } : undefined;
  });

  pi.on("agent_end", async ({ messages }) => {
    const parts = messages.findLast((message) => message.role === "assistant")?.content ?? [];
    answer = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
  });

  pi.on("agent_before_settle", async ({ outcome, entries }, context) => {
    const reply = await tell("agent_before_settle", context, { outcome, answer, continued });
    if (!reply.continue) return undefined;
    continued = true;
    const entry = { type: "custom_message", customType: "gitext", content: reply.continue, display: false };
    return { entries: [...entries, entry], continue: true };
  });

  pi.on("agent_settled", async () => {
    continued = false;
  });
}

function callOf(tool, input) {
  if (tool === "bash") return { command: input?.command };
  if (tool === "write" || tool === "edit") return { paths: [pathOf(input?.path)] };
  if (tool === "read") return { reads: [pathOf(input?.path)] };
  if (tool === "grep") {
    const { pattern, path, glob, literal, ignoreCase } = input ?? {};
    return { search: { pattern, path: pathOf(path), glob, literal, ignore_case: ignoreCase } };
  }
  return undefined;
}

// Pi's file tools also take a file URL. Any other text, even one that starts with @, is the path itself.
function pathOf(given) {
  try {
    return given.startsWith("file://") ? fileURLToPath(given) : given;
  } catch {
    return undefined;
  }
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
