"""One module per host. Each provides:

prepare(plan, url, env)   write trust records and settings; return the variables to add to `env`
command(plan)             the command line of a headless session
classify(path, body)      the kind of a request, or None if it is not one to the model
calls(plan, step, body)   the tool calls, one a turn, that carry out a step
reply(path, body, turn)   the turn as a JSON body or a list of stream events
"""

from tests.hostlab.hosts import claude, codex, copilot, gemini, opencode, opencode2

HOSTS = {
    "claude": claude,
    "codex": codex,
    "gemini": gemini,
    "copilot": copilot,
    "opencode": opencode,
    "opencode2": opencode2,
}
