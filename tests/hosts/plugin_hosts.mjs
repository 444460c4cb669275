// Makes a host's documented calls to a plug-in, and prints what came of each: plugin_hosts.mjs HOST PLUGIN
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";

const [host, path] = process.argv.slice(2);
const plugin = (await import(path)).default;
const directory = process.cwd();
const file = ".worktrees/work/src/price.py";
const seen = { continuations: [] };
const thrown = (promise) => promise.then(() => null, (error) => error.message);
const work = () => execFileSync("sh", ["-c", `mkdir -p .worktrees/work/src && echo hi >${file}`]);
const TURNS = [["aborted", "Done."], ["completed", "Shall I go on?"], ["completed", "Done."]];

async function opencodeV1() {
  let last;
  const prompt = (text) => hooks["chat.message"]({ sessionID: "s" }, { parts: [{ type: "text", text }] });
  const idle = () => hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } });
  const session = {
    messages: async () => ({ data: [last] }),
    prompt: async ({ body }) => {
      seen.continuations.push(body.parts[0].text);
      await prompt(body.parts[0].text);
      await idle();
    },
  };
  const hooks = await plugin.server({ client: { session }, directory });
  const call = (tool, args) => hooks["tool.execute.before"]({ tool, sessionID: "s", callID: tool }, { args });

  await prompt("go");
  const system = [];
  await hooks["experimental.chat.system.transform"]({ sessionID: "s" }, { system });
  seen.start = system.join("\n");
  seen.denial = await thrown(call("bash", { command: "git reset --hard" }));
  await call("write", { filePath: file });
  const result = { output: "" };
  await hooks["tool.execute.after"]({ tool: "write", sessionID: "s", callID: "write" }, result);
  seen.lesson = result.output;
  work();
  for (const [outcome, text] of TURNS) {
    const error = outcome === "aborted" ? { name: "MessageAbortedError" } : undefined;
    last = { info: { role: "assistant", error }, parts: [{ type: "text", text }] };
    await prompt("go");
    await idle();
  }
}

async function opencodeV2() {
  const hooks = {};
  let last;
  const hook = async (name, handler) => (hooks[name] = handler);
  const idle = (sessionID, background = []) => hooks["experimental.idle"]({ sessionID, background });
  const session = {
    hook,
    get: async ({ sessionID }) => ({ parentID: sessionID === "child" ? "v2" : undefined, location: { directory } }),
    context: async () => [{ type: "assistant", content: [{ type: "text", text: last }] }],
    synthetic: async ({ sessionID, text }) => {
      seen.continuations.push(text);
      await idle(sessionID);
    },
  };
  await plugin.setup({ location: { directory }, tool: { hook }, session });
  const call = (tool, input) => hooks["execute.before"]({ tool, input, sessionID: "v2", id: tool });

  // A subagent that comes first must not take the inbox.
  await hooks.prompt({ sessionID: "child" });
  await hooks.prompt({ sessionID: "v2" });
  const system = [];
  await hooks.context({ sessionID: "v2", system });
  seen.start = system.map((part) => part.text).join("\n");
  seen.denial = await thrown(call("shell", { command: "git reset --hard" }));
  await call("write", { path: file });
  const after = { id: "write", status: "completed", result: { content: [] } };
  await hooks["execute.after"](after);
  seen.lesson = after.result.content[0]?.text ?? "";
  work();
  const turn = async (sessionID, text, background) => {
    last = text;
    await hooks.prompt({ sessionID });
    await idle(sessionID, background);
  };
  await turn("child", "Done.");
  await turn("v2", "Shall I go on?");
  await turn("v2", "Done.", [{ kind: "shell", sessionID: "v2" }]);
  await turn("v2", "Done.", [{ kind: "shell", sessionID: "child" }]);
}

async function pi() {
  const handlers = {};
  plugin({ on: (name, handler) => (handlers[name] = handler) });
  const fire = (name, event) => handlers[name](event, { cwd: directory, sessionManager: { getSessionId: () => "s" } });

  await fire("session_start", {});
  seen.start = (await fire("before_agent_start", { prompt: "go" }))?.message.content ?? "";
  const denial = await fire("tool_call", { toolName: "bash", toolCallId: "1", input: { command: "git reset --hard" } });
  // Pi keeps the @, so this is a new folder in the main checkout.
  const scoped = await fire("tool_call", { toolName: "write", toolCallId: "3", input: { path: `@${file}` } });
  seen.denial = denial?.block && scoped?.block ? denial.reason : null;
  await fire("tool_call", { toolName: "write", toolCallId: "2", input: { path: pathToFileURL(file).href } });
  const result = await fire("tool_result", { toolCallId: "2", content: [], structuredContent: { bytes: 3 } });
  if (result) assert.deepEqual(result.structuredContent, { bytes: 3 });
  seen.lesson = result?.content[0].text ?? "";
  work();
  for (const [outcome, text] of TURNS) {
    await fire("before_agent_start", { prompt: "go" });
    for (let round = 0; round < 3; round++) {
      await fire("agent_end", { messages: [{ role: "assistant", content: [{ type: "text", text }] }] });
      const reply = await fire("agent_before_settle", { outcome, entries: [] });
      if (!reply?.continue) break;
      seen.continuations.push(reply.entries.at(-1).content);
    }
    await fire("agent_settled", {});
  }
}

await { "opencode-v1": opencodeV1, "opencode-v2": opencodeV2, pi }[host]();
console.log(JSON.stringify(seen));
