// Written by `cuecard init` and removed by `cuecard uninstall`. It passes OpenCode's events to
// Cuecard's hook, and does nothing when the hook fails.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";

const [program, ...args] = __HOOK__.map((word) =>
  word.startsWith("~/") ? join(homedir(), word.slice(2)) : word,
);

function runHook(payload) {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { timeout: 10000 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

async function ask(payload) {
  try {
    return JSON.parse((await runHook(payload)) || "{}");
  } catch {
    return {};
  }
}

// OpenCode 1.
async function server({ directory, client }) {
  const roots = new Map(); // A subagent's session -> the session that the user started.
  const created = new Map(); // A new session -> its title.
  const commands = new Map(); // A session -> the command whose template is its next message.
  const started = new Set();

  async function send(name, input, output, extra) {
    const root_session = roots.get(input.sessionID);
    const payload = { hook_event_name: name, cwd: directory, root_session, input, output };
    const reply = await ask({ ...payload, ...extra });
    if (reply.notice) {
      client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
    }
    return reply;
  }

  // Only its title marks a fork: the parent's, with "(fork #1)" added or that number raised.
  async function startOf(id) {
    if (!created.has(id)) return { source: "resume" };
    const [, base, number] = created.get(id).match(/^(.*) \(fork #(\d+)\)$/) ?? [];
    if (!number) return { source: "startup" };
    const title = number === "1" ? base : `${base} (fork #${number - 1})`;
    const { data } = await client.session.list().catch(() => ({}));
    return { source: "fork", forked_from: data?.find((session) => session.title === title)?.id };
  }

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        const { id, parentID, title } = properties.info;
        created.set(id, title ?? "");
        if (parentID) roots.set(id, roots.get(parentID) ?? parentID);
      } else if (type === "session.compacted") {
        await send("session.start", properties, {}, { source: "compact" });
      } else if (type === "session.idle") {
        await send(type, properties, {});
      }
    },

    "command.execute.before": async (input) => {
      commands.set(input.sessionID, input);
    },

    "chat.message": async (input, output) => {
      const { sessionID } = input;
      const command = commands.get(sessionID);
      commands.delete(sessionID);
      if (!started.has(sessionID)) {
        started.add(sessionID);
        await send("session.start", input, {}, await startOf(sessionID));
      }
      const parts = output.parts.filter((part) => part.type === "text");
      const { context } = await send("chat.message", input, { message: output.message, parts }, { command });
      if (!context) return;
      // Parts are ordered by id, and a second copy of this plugin gets no context.
      const id = `${output.parts.at(-1)?.id ?? `prt_${output.message.id}`}c`;
      const messageID = output.message.id;
      output.parts.push({ id, sessionID, messageID, type: "text", text: context, synthetic: true });
    },

    "tool.execute.before": async (input, output) => {
      const { denial } = await send("tool.execute.before", input, output);
      if (denial) throw new Error(denial);
    },

    "tool.execute.after": async (input, output) => {
      const { context } = await send("tool.execute.after", input, output);
      if (!context || !output) return;
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context });
      else output.output = `${output.output ?? ""}\n\n${context}`;
    },
  };
}

// OpenCode 2. Its events are sent in the shape of version 1.
async function setup({ location, session, tool, event }) {
  const roots = new Map();
  const started = new Set();
  const config = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const user_settings = process.env.OPENCODE_CONFIG_DIR || join(config, "opencode");
  const describe = (sessionID) => session.get({ sessionID }).catch(() => ({}));

  function send(name, input, output, extra) {
    const root_session = roots.get(input.sessionID);
    const cwd = location.directory;
    return ask({ hook_event_name: name, cwd, root_session, input, output, ...extra });
  }

  async function start(sessionID) {
    started.add(sessionID);
    const { parentID, fork, time } = await describe(sessionID);
    if (parentID) roots.set(sessionID, roots.get(parentID) ?? parentID);
    const source = time?.busy ? "resume" : fork ? "fork" : "startup";
    await send("session.start", { sessionID }, {}, { source, forked_from: fork?.sessionID });
  }

  await session.hook("prompt", async ({ sessionID, messageID, prompt }) => {
    if (!started.has(sessionID)) await start(sessionID);
    const output = { message: { id: messageID }, parts: [{ text: prompt.text }] };
    const { context } = await send("chat.message", { sessionID }, output, { user_settings });
    if (context) await session.synthetic({ sessionID, text: context, resume: false }).catch(() => {});
  });

  await tool.hook("execute.before", async ({ sessionID, tool, id, input }) => {
    const call = { sessionID, tool, callID: id, args: input };
    const { denial } = await send("tool.execute.before", call, {});
    if (denial) throw new Error(denial);
  });

  await tool.hook("execute.after", async (done) => {
    const { sessionID, tool, id, input, result, error } = done;
    const call = { sessionID, tool, callID: id, args: input };
    const content = typeof result?.content === "string" ? [{ type: "text", text: result.content }] : result?.content;
    const output = { output: result?.output?.output ?? error?.message, metadata: result?.metadata, content, isError: !result };
    const { context } = await send("tool.execute.after", call, output);
    if (!context) return;
    if (result) done.result = { ...result, content: [...(content ?? []), { type: "text", text: context }] };
    else await session.synthetic({ sessionID, text: context, resume: false }).catch(() => {});
  });

  await session.hook("experimental.idle", async ({ sessionID }) => {
    await send("session.idle", { sessionID }, {});
  });

  const ended = new AbortController();
  (async () => {
    for await (const { type, data } of event.subscribe({ signal: ended.signal })) {
      if (type === "session.compaction.ended" && started.has(data.sessionID)) {
        await send("session.start", { sessionID: data.sessionID }, {}, { source: "compact" });
      }
    }
  })().catch(() => {});
  return () => ended.abort();
}

export default { id: "cuecard", server, setup };
