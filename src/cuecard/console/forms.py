"""The fields of a posted form."""

from starlette.datastructures import ImmutableMultiDict

Form = ImmutableMultiDict[str, str]
