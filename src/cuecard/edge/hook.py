"""The hook stub: sends a host's raw event to the manager and prints the reply. It fails open."""

import sys
import time

from . import __version__, wire
from .endpoint import Endpoint, explicit, is_newer, published

# Importing `os` would add a tenth to every hook, so the usual path uses the module beneath it.
if sys.platform == "win32":
    import nt as system
else:
    import posix as system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_EVENT_BYTES = 16 * 1024 * 1024
PROMPT_EVENTS = (
    "UserPromptSubmit",
    "BeforeAgent",
    "beforeSubmitPrompt",
    "userPromptSubmitted",
    "chat.message",
)
START_EVENTS = ("SessionStart", "sessionStart", "session.start", "CuecardProbe")
_CALLER_VARIABLES = ("COPILOT_CLI", "GEMINI_SESSION_ID", "CURSOR_VERSION")
# Of each deadline, this share is left for the interpreter's start and for giving up.
_SPARE = 0.12


class _LateError(BaseException):
    """The deadline has passed. It is no Exception, so that nothing on the way up swallows it."""


def main(root: str, arguments: list[str]) -> None:
    _print_and_exit(lambda: _answer(root, *arguments[:2]))


def _print_and_exit(make_reply: "Callable[[], bytes]") -> None:
    try:
        reply = make_reply()
        while reply:
            reply = reply[system.write(1, reply) :]
    finally:
        system._exit(0)


def revive_manager(root: str, _: list[str]) -> None:
    from .home import Home
    from .lifecycle import revive

    revive(Home(root))


def _answer(root: str, host: str, name: str = "") -> bytes:
    began = time.time()
    _set_deadline(began, 1, bytes)
    event = _read_event()
    if not event.strip() or _is_on("CUECARD_DISABLE"):
        return b""
    known_name = name or _event_name(event)
    is_prompt = known_name in PROMPT_EVENTS
    has_marker = is_prompt and (b"[cue:" in event.lower() or b"[rabi:" in event.lower())
    seconds = 5 if has_marker or known_name in START_EVENTS else 3 if is_prompt else 1

    def unanswered() -> bytes:
        if not has_marker:
            return b""
        from .outage import marker_diagnostic

        return marker_diagnostic(host, known_name, event)

    def late() -> bytes:
        from .home import Home
        from .spawn import spawn_reviver

        if not _is_on("CUECARD_URL"):
            spawn_reviver(Home(root))
        return unanswered()

    try:
        headers = {
            "X-Cuecard-Deadline": str(_set_deadline(began, seconds, late)),
            "X-Cuecard-Parent": str(system.getppid()),
            "X-Cuecard-Markers": ",".join(filter(_is_on, _CALLER_VARIABLES)),
        }
        if known_name in START_EVENTS and not _is_on("CUECARD_URL"):
            from .shell_variables import HEADER, pack

            headers[HEADER] = pack(_variable)
        path = f"/v1/hooks/{wire.encode(host)}?event={wire.encode(name)}"
        status, reply = _send(root, path, event, headers)
        _clear_deadline()
        if status == 200:
            return reply
    except _LateError:
        return late()
    except Exception:
        _clear_deadline()
    return unanswered()


def _send(root: str, path: str, event: bytes, headers: dict[str, str]) -> tuple[int, bytes]:
    def post(endpoint: Endpoint) -> tuple[int, bytes]:
        return wire.request(endpoint, "POST", path, event, headers)

    endpoint = None if _is_on("CUECARD_URL") else published(root)
    if endpoint and not is_newer(__version__, endpoint.version):
        try:
            return post(endpoint)
        except (FileNotFoundError, ConnectionError):
            pass
    from .home import Home
    from .lifecycle import ensure

    home = Home(root)
    return post(explicit(home) or ensure(home, for_hook=True))


def _is_on(name: str) -> bool:
    return _variable(name) not in ("", "0")


def _variable(name: str) -> str:
    if sys.platform == "win32":
        return system.environ.get(name) or system.environ.get(name.title(), "")  # As in `Path`.
    return system.environ.get(name.encode(), b"").decode("utf-8", "surrogateescape")


def _read_event() -> bytes:
    """Read the event. One that is too large is read and dropped, so the host's write succeeds."""
    chunks, size = [], 0
    while chunk := system.read(0, 1 << 20):
        size += len(chunk)
        if size <= MAX_EVENT_BYTES:
            chunks.append(chunk)
    return b"".join(chunks) if size <= MAX_EVENT_BYTES else b""


def _event_name(event: bytes) -> str:
    """Find the event's name without parsing. Inside a JSON string its quotes would be escaped."""
    start = event.find(b'"hook_event_name"')
    parts = event[start : start + 80].split(b'"')
    return parts[3].decode("utf-8", "replace") if start >= 0 and len(parts) > 3 else ""


if sys.platform == "win32":
    import _thread

    # Windows has no alarm that interrupts a call, so a thread answers in the late one's place.
    _deadlines: "list[tuple[float, Callable[[], bytes]]]" = []

    def _watch() -> None:
        while time.time() < _deadlines[-1][0]:
            time.sleep(0.02)
        _print_and_exit(_deadlines[-1][1])

    def _set_deadline(began: float, seconds: float, late: "Callable[[], bytes]") -> float:
        _deadlines.append((began + seconds * (1 - _SPARE), late))
        if len(_deadlines) == 1:
            _thread.start_new_thread(_watch, ())
        return _deadlines[-1][0]

    def _clear_deadline() -> None:
        _deadlines.append((time.time() + 1, bytes))

else:
    import _signal  # type: ignore[import-not-found]

    def _expire(*_: object) -> None:
        raise _LateError

    def _set_deadline(began: float, seconds: float, late: "Callable[[], bytes]") -> float:
        deadline = began + seconds * (1 - _SPARE)
        _signal.signal(_signal.SIGALRM, _expire)
        _signal.setitimer(_signal.ITIMER_REAL, max(deadline - time.time(), 0.001))
        return deadline

    def _clear_deadline() -> None:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
