"""Every setting, with its default."""

from datetime import timedelta

from pydantic import Field, field_validator

from cuecard.masking.private import compile_pattern
from cuecard.schema.base import Request
from cuecard.schema.capture import CaptureSettings
from cuecard.schema.history import HistorySettings
from cuecard.schema.reactions import ReactionSettings
from cuecard.schema.recall import RecallSettings
from cuecard.schema.roles import RoleSettings


class ManagerSettings(Request):
    idle_minutes: float = Field(30, ge=0)
    port: int = Field(0, ge=0, le=65535)
    rabi_without_token: bool = False


class BriefingSettings(Request):
    commands: bool = True
    learnings: bool = True
    molecule: bool = True
    git: bool = True
    github: bool = True


class ActivitySettings(Request):
    days: float = Field(14, ge=0)

    @property
    def records_kept(self) -> timedelta:
        """Return how long records last: at least the hour that `why` and reactions need."""
        return max(timedelta(days=self.days), timedelta(hours=1))


class CommandSettings(Request):
    wrappers: list[str] = Field(default_factory=list)


class TrailSettings(Request):
    enabled: bool = True
    hours: float = Field(48, gt=0)


class PrivacySettings(Request):
    patterns: list[str] = Field(default_factory=list, max_length=100)

    @field_validator("patterns")
    @classmethod
    def _compile(cls, patterns: list[str]) -> list[str]:

        for pattern in patterns:
            compile_pattern(pattern)
        return patterns


class Settings(Request):
    paused: bool = False
    manager: ManagerSettings = Field(default_factory=ManagerSettings)
    briefing: BriefingSettings = Field(default_factory=BriefingSettings)
    recall: RecallSettings = Field(default_factory=RecallSettings)
    roles: RoleSettings = Field(default_factory=RoleSettings)
    capture: CaptureSettings = Field(default_factory=CaptureSettings)
    history: HistorySettings = Field(default_factory=HistorySettings)
    reactions: ReactionSettings = Field(default_factory=ReactionSettings)
    activity: ActivitySettings = Field(default_factory=ActivitySettings)
    commands: CommandSettings = Field(default_factory=CommandSettings)
    trail: TrailSettings = Field(default_factory=TrailSettings)
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
