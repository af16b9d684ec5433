"""Hands out a plan's calls, one a turn, and keeps the record of requests."""

import threading
import time
from collections import deque

from tests.hostlab.session import Request
from tests.hostlab.turns import Call, ScriptError, Turn

SUMMARY = "<summary>HOSTLAB-SUMMARY</summary>"
# More than any model's context window, so that the host decides to compact.
FULL_CONTEXT = 2_000_000


class Agent:
    """What the main agent, or its subagents, have still to do."""

    def __init__(self, steps=()):
        self.steps = deque(steps)
        self.calls = deque()


class Script:
    def __init__(self, host, plan):
        self.host = host
        self.plan = plan
        self.requests = []
        self.errors = []
        self.agents = {"main": Agent(plan.steps), "subagent": Agent()}
        self.lock = threading.Lock()

    def answer(self, path, body):
        """Return a JSON body, a list of stream events, or None for an unknown path."""
        kind = self.host.classify(path, body)
        if kind is None:
            return {"input_tokens": 10, "totalTokens": 10} if "count" in path.lower() else None
        with self.lock:
            self.requests.append(Request(kind, path, time.time(), body))
            try:
                turn = self._next_turn(kind, body)
            except ScriptError as error:
                self.errors.append(str(error))
                turn = Turn(None, self.plan.final_text)
        return self.host.reply(path, body, turn)

    def faults(self):
        """Say why the script has not played to its end, if it has not."""
        faults = list(self.errors)
        for kind, agent in self.agents.items():
            if agent.steps or agent.calls:
                faults.append(f"the {kind} agent never got to {[*agent.calls, *agent.steps]}")
        wanted = sum(step.kind == "compact" for step in self.plan.steps)
        if sum(request.kind == "compaction" for request in self.requests) < wanted:
            faults.append("the host did not compact its context")
        return faults

    def _next_turn(self, kind, body):
        agent = self.agents.get(kind)
        if agent is None or self.errors or not (agent.calls or agent.steps):
            return Turn(None, SUMMARY if kind == "compaction" else self.plan.final_text)
        if not agent.calls:
            agent.calls.extend(self._calls(agent.steps.popleft(), body))
        call = agent.calls.popleft()
        if not agent.calls and agent.steps and agent.steps[0].kind == "compact":
            agent.steps.popleft()
            return Turn(call, "", FULL_CONTEXT)
        return Turn(call, "")

    def _calls(self, step, body):
        if step.kind == "compact":
            raise ScriptError("compact() has to follow a step that calls a tool")
        if step.kind == "tool":
            return [Call(step.target, step.args)]
        self.agents["subagent"].steps.extend(step.inner)
        return self.host.calls(self.plan, step, body)
