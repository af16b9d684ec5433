// Written by `cuecard init` and removed by `cuecard uninstall`. It passes OpenCode's events to
// Cuecard's hook, and does nothing when the hook fails.
import { execFile } from "node:child_process";

const [program, ...args] = __HOOK__;

function runHook(payload) {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { timeout: 10000 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  });
}

export const Cuecard = async ({ directory, client }) => {
  const roots = new Map(); // A subagent's session -> the session that the user started.
  const created = new Map(); // A new session -> its title.
  const commands = new Map(); // A session -> the command whose template is its next message.
  const started = new Set();

  async function send(name, input, output, extra) {
    try {
      const root_session = roots.get(input.sessionID);
      const payload = { hook_event_name: name, cwd: directory, root_session, input, output };
      const reply = JSON.parse((await runHook({ ...payload, ...extra })) || "{}");
      if (reply.notice) {
        client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
      }
      return reply;
    } catch {
      return {};
    }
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
};
