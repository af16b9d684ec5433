"""The classes of all commands and groups. They load their help and wording only when needed."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from cuecard.errors import CuecardError


class _Pages:
    def get_help(self, ctx: Any) -> str:
        from cuecard.cli.help import page

        return page(ctx)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        from cuecard.cli.help import usage

        return [usage(self)]


class Command(_Pages, TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except CuecardError as error:
            from cuecard.cli.refusals import in_words_of

            raise type(error)(in_words_of(self.params, str(error))) from None


class Group(_Pages, TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        word = args[0]
        if word in self.commands or word.startswith("-") or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        if word == "help":
            return self.resolve_command(ctx, [*args[1:], "--help"])
        from cuecard.cli.help import suggestions

        meant = " or ".join(f"`cuecard {name}`" for name in suggestions(ctx, word))
        question = f" Did you mean {meant}?" if meant else ""
        return ctx.fail(f"There is no command {word[:60]!r}.{question}")


class Commands(typer.Typer):
    def command(self, name: str | None = None, **options: Any) -> Any:
        return super().command(name, cls=Command, **options)
