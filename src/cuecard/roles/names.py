"""The former home of the checks on a role's name."""

from cuecard.roles.validation import is_role_id, role_id
from cuecard.roles.validation import normalise_name as composed

__all__ = ["composed", "is_role_id", "role_id"]
