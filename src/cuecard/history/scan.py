"""One pass over the transcripts: chooses the sessions, reads what is new, and keeps count."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from cuecard.core import Core
from cuecard.history.digest import Digest
from cuecard.history.finding import Finder, Locator, PastSession
from cuecard.history.pauses import paused_spans
from cuecard.history.reading import SessionReading
from cuecard.schema.cards import Card
from cuecard.schema.events import Event
from cuecard.schema.exchange import Remark
from cuecard.schema.history import Lesson, Scanned, ScanProgress
from cuecard.schema.projects import Workspace
from cuecard.shell.wrappers import own_wrappers

Chosen = list[tuple[PastSession, Workspace]]

_PAUSED = "The project is paused."
_GONE = "The folder is gone. Run `cuecard history scan --also FOLDER` in its project."


class Learner(Protocol):
    """What learns fixes and working commands from past events."""

    def learn_from(self, events: Iterable[Event], workspace: Workspace) -> list[Card]: ...

    def command_lines(self, workspace: Workspace) -> list[str]: ...

    def forget_history(self, project: str) -> list[Card]: ...


class Scan:
    def __init__(self, core: Core, finder: Finder, give_way: Callable[[], None]) -> None:
        """`give_way` is called between records. It pauses for hooks, and raises to stop."""
        self.result = Scanned()
        self._core = core
        self._finder = finder
        self._give_way = give_way
        self._locator = Locator(core, None)
        self._bytes_read = self._bytes_in_all = 0

    def progress(self) -> ScanProgress:
        share = min(self._bytes_read / max(self._bytes_in_all, 1), 1)
        return ScanProgress(running=True, share=share, sessions=self.result.sessions)

    def choose(
        self,
        folders: Iterable[tuple[str, str]],
        is_wanted: Callable[[str], bool],
        *,
        register: bool = False,
        here: Workspace | None = None,
        also: Sequence[str] = (),
    ) -> Chosen:
        """Return the sessions of the wanted projects. With `register`, unknown ones count too."""
        self._locator = Locator(self._core, here, also)
        chosen, left_out = [], Counter[tuple[str, str]]()
        for session in self._finder.sessions(folders, self.result.skipped, self._give_way):
            first = session.first
            workspace = self._locator.workspace(first.cwd, first.origin, register=register)
            if workspace is None:
                if self._may_be_wanted(first.cwd, None if register else here):
                    left_out[first.cwd, _GONE] += 1
            elif is_wanted(workspace.project):
                if self._core.settings.is_paused(workspace.project):
                    left_out[workspace.root, _PAUSED] += 1
                else:
                    chosen.append((session, workspace))
        self.result.skipped += [
            Remark(where=f"{folder} ({count} session{'s' * (count != 1)})", reason=reason)
            for (folder, reason), count in left_out.items()
        ]
        return chosen

    def read(self, chosen: Chosen, digest: Digest, learner: Learner) -> None:
        """Read the sessions that have changed. Each is stored as soon as it has been read."""
        changed = [
            (session, workspace)
            for session, workspace in chosen
            if not all(digest.bookmark(file.path).is_current(at) for file, at in session.files)
        ]
        self.result.unchanged = len(chosen) - len(changed)
        self._bytes_in_all = sum(session.size for session, _ in changed)
        for session, workspace in changed:
            done, project = self._bytes_read + session.size, workspace.project
            if digest.is_agreed(project) and not self._core.settings.is_paused(project):
                self._read_session(session, workspace, digest, learner)
            self._bytes_read = done

    def _read_session(
        self, session: PastSession, workspace: Workspace, digest: Digest, learner: Learner
    ) -> None:
        settings, result = self._core.settings.get(workspace.project), self.result
        reading = SessionReading(
            digest,
            session,
            workspace,
            pauses=paused_spans(self._core, workspace.project),
            is_paused=self._locator.is_paused,
            advance=self._advance,
        )
        events = reading.events()
        with own_wrappers(settings.commands.wrappers):
            cards = learner.learn_from(events, workspace)
        deque(events, maxlen=0)  # With capture off, it has read none of them.
        result.turns += digest.save(session.first, workspace.project, reading.news)
        result.sessions += 1
        result.hosts[session.first.host] = result.hosts.get(session.first.host, 0) + 1
        result.skipped += reading.skipped
        result.fixes += [Lesson(id=card.id, summary=card.summary) for card in cards]

    def _advance(self, size: int) -> None:
        self._bytes_read += size
        self._give_way()

    def _may_be_wanted(self, cwd: str, here: Workspace | None) -> bool:
        """Return True for a folder that is gone and, for one project, has that one's name in it."""
        is_ours = cwd.startswith(self._core.home.root)
        is_named = here is None or os.path.basename(here.root) in cwd
        return is_named and not is_ours and not os.path.isdir(cwd)
