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
  const created = new Set();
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

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        const { id, parentID } = properties.info;
        created.add(id);
        if (parentID) roots.set(id, roots.get(parentID) ?? parentID);
      } else if (type === "session.compacted") {
        await send("session.start", properties, {}, { source: "compact" });
      } else if (type === "session.idle") {
        await send(type, properties, {});
      }
    },

    "chat.message": async (input, output) => {
      const { sessionID } = input;
      if (!started.has(sessionID)) {
        started.add(sessionID);
        await send("session.start", input, {}, { source: created.has(sessionID) ? "startup" : "resume" });
      }
      const parts = output.parts.filter((part) => part.type === "text");
      const { context } = await send("chat.message", input, { message: output.message, parts });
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
