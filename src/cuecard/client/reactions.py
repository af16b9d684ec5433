from collections.abc import Callable, Sequence
from pathlib import Path

from cuecard.client.connection import Connection, StrPath
from cuecard.errors import UnavailableError
from cuecard.reactions.scoring import evaluate, read_pairs
from cuecard.schema.reactions import (
    Audience,
    AudienceList,
    Evaluation,
    KeyPlace,
    Persona,
    Reaction,
    ReactionList,
    Votes,
)

_FAILURES_TO_GIVE_UP = 5


class ReactionCalls(Connection):
    def ask(
        self, artifact: str, *, audience: str = "", goal: str = "", versus: str | None = None
    ) -> Reaction:
        body = {"artifact": artifact, "audience": audience, "goal": goal, "versus": versus}
        return self._call(Reaction, "POST", "/v1/ask", body)

    def reactions(self, *, limit: int = 50) -> ReactionList:
        return self._call(ReactionList, "GET", "/v1/reactions", limit=limit)

    def audience_list(self) -> AudienceList:
        return self._call(AudienceList, "GET", "/v1/audiences")

    def audience_show(self, name: str) -> Audience:
        return self._call(Audience, "GET", "/v1/audience", name=name)

    def audience_edit(
        self,
        name: str,
        *,
        description: str | None = None,
        files: Sequence[str] | None = None,
        personas: Sequence[Persona] | None = None,
    ) -> Audience:
        """A list replaces the whole list. With `personas=[]` the model builds them again."""
        body = {"name": name, "description": description, "files": files, "personas": personas}
        return self._call(Audience, "PATCH", "/v1/audience", body)

    def audience_build(self, name: str) -> Audience:
        return self._call(Audience, "POST", "/v1/audience/build", {"name": name})

    def audience_remove(self, name: str) -> AudienceList:
        return self._call(AudienceList, "DELETE", "/v1/audience", name=name)

    def audience_eval(
        self,
        path: StrPath,
        *,
        limit: int | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Evaluation:
        """Each pair costs twelve model calls. `progress` gets the pairs done and their total."""
        pairs = read_pairs(Path(self.cwd, path))[:limit]
        votes: list[Votes] = []
        for pair in pairs:
            votes.append(self._call(Votes, "POST", "/v1/reactions/judge", pair.model_dump()))
            if len(votes) == _FAILURES_TO_GIVE_UP and all(vote.error for vote in votes):
                raise UnavailableError(
                    f"The model judged none of the first pairs. {votes[0].error}"
                )
            if progress:
                progress(len(votes), len(pairs))
        return evaluate(pairs, votes)

    def save_key(self, provider: str, key: str, *, base_url: str = "") -> KeyPlace:
        """The key is for the server at `base_url`, or else for the provider's own."""
        body = {"provider": provider, "key": key, "base_url": base_url}
        return self._call(KeyPlace, "PUT", "/v1/reactions/key", body)

    def forget_keys(self) -> KeyPlace:
        return self._call(KeyPlace, "DELETE", "/v1/reactions/key")
