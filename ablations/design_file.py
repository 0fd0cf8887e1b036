"""A design as a TOML file, whose keys are the options of `grounding ablate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from grounding import InputError
from grounding.cli.defaults import read_toml

_PATHS = ("inventory", "queries", "out")
_SPELLINGS = {"agents": "agent", "efforts": "effort", "columns": "column"}


class CommandWithDesign(click.Command):
    """Reads the file of `--design` as options that come before the typed ones, which therefore win."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = self.make_parser(ctx).parse_args(list(args))[0]
        if not isinstance(path := typed.get("design"), str):
            return super().parse_args(ctx, args)
        design = read_toml(Path(path))
        models = design.pop("models", [])
        if "--model" not in {arg.partition("=")[0] for arg in args}:
            listed = models if isinstance(models, list) else [models]
            if listed and ctx.default_map:  # The design's models replace the default one.
                ctx.default_map.pop("models", None)
            ctx.meta["models"] = [each if isinstance(each, dict) else {"model": each} for each in listed]
        else:
            design.pop("model", None)
        return super().parse_args(ctx, [*self._as_options(design, Path(path)), *args])

    def _as_options(self, design: dict[str, Any], path: Path) -> Iterator[str]:
        options = {
            name: option for option in self.params if isinstance(option, click.Option) for name in option.opts
        }
        for key, value in design.items():
            flag = "--" + _SPELLINGS.get(key, key).replace("_", "-")
            if flag not in options or key == "design":
                raise InputError(
                    f"{path} has an unknown key {key!r}. The keys are `models` and the command's options."
                )
            if key in _PATHS and isinstance(value, str) and (key == "out" or (path.parent / value).exists()):
                value = path.parent / Path(value).expanduser()
            if isinstance(value, dict):
                value = [f"{name}={each}" for name, each in value.items()]
            values = [str(each) for each in (value if isinstance(value, list) else [value])]
            if options[flag].is_flag:
                yield from [flag] * (value is True)
            else:
                yield from (
                    f"{flag}={each}" for each in (values if options[flag].multiple else [",".join(values)])
                )
