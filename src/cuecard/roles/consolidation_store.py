"""The former home of `ConsolidationStore`."""

from cuecard.roles.consolidation import ConsolidationStore

__all__ = ["ConsolidationStore"]
