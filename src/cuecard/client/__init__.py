"""`cuecard.Client`: the CLI's operations, typed, for Python programs."""

from cuecard.client.cards import CardCalls
from cuecard.client.console import ConsoleCalls
from cuecard.client.context import ContextCalls
from cuecard.client.exchange import ExchangeCalls
from cuecard.client.knowledge import KnowledgeCalls
from cuecard.client.projects import ProjectCalls
from cuecard.client.reactions import ReactionCalls
from cuecard.client.review import ReviewCalls
from cuecard.client.roles import RoleCalls
from cuecard.client.runs import RunCalls
from cuecard.client.service import ServiceCalls
from cuecard.client.team import TeamCalls


class Client(
    CardCalls,
    ConsoleCalls,
    ContextCalls,
    ExchangeCalls,
    ProjectCalls,
    ReactionCalls,
    ReviewCalls,
    RoleCalls,
    KnowledgeCalls,
    RunCalls,
    ServiceCalls,
    TeamCalls,
):
    """Talks to the manager, and starts it when needed. Failures raise `CuecardError`."""
