"""The one line that tells the agent how to save a learning."""

from cuecard.context.blocks import Block, Gathering, Item

_LINE = (
    "Cuecard: when you find something that a later session should know, save it with the `learn`"
    ' tool of the cuecard MCP server (or else `cuecard learn "SUMMARY"`).'
)


def reminder(gathering: Gathering) -> Block:
    return Block("", gathering.unseen([Item([_LINE], "cuecard:reminder")]), kept=True)
