"""What all records have in common."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


class Record(BaseModel):
    """Stored or returned data. Unknown fields are ignored, so old clients read new replies."""

    # Built on first use, which keeps the CLI's and the manager's start short.
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class Request(Record):
    """Input. Unknown fields are refused, so that a misspelt one is never silently lost."""

    model_config = ConfigDict(extra="forbid")


def _in_utc(moment: datetime) -> datetime:
    # Times at the calendar's ends overflow when they are converted or compared.
    if not 1 < moment.year < 9999:
        return datetime(min(max(moment.year, 2), 9998), 1, 1, tzinfo=UTC)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Time = Annotated[datetime, AfterValidator(_in_utc)]
