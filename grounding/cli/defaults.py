"""Defaults for options, from `grounding.toml` and the environment. Typed options win over both."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from grounding._inventory import InputError

FILE_NAME = "grounding.toml"
_READING = ("column", "sheet", "table", "sql", "encoding", "decimal")
# These serve every command that has them, and each may also be a variable, such as GROUNDING_BASE_URL.
_SHARED = ("inventory", "model", "base_url", "timeout", "embedder", "profile", "where", *_READING)
_PATHS = ("inventory", "db", "profile", "queries", "evidence", "classifier", "signing_key", "public_key")
_OUTPUTS = ("receipts", "escalations", "log", "trace", "out")


def default_map(name: str, command: click.Command, typed: Sequence[str], file: Path | None) -> dict[str, Any]:
    """For click: the defaults of one command, or of each command in a group."""
    path = file or Path(FILE_NAME)
    settings = _read(path) if file or path.is_file() else {}
    tables = settings.pop("commands", {})
    if unknown := [key for key in settings if key not in _SHARED]:
        raise InputError(
            f"{path} has the key {unknown[0]!r} at its top, where only {', '.join(_SHARED)} may stand. "
            "Put other options in a table such as [commands.ask]."
        )
    from_environment = {
        key: value for key in _SHARED if (value := os.environ.get(f"GROUNDING_{key.upper()}"))
    }
    flags = {arg.partition("=")[0].removeprefix("--") for arg in typed}
    # A table's name or a server belongs to the inventory or model that stands beside it.
    if "inventory" in settings and ("inventory" in from_environment or flags & {"inventory", "design"}):
        settings = {key: value for key, value in settings.items() if key not in _READING}
    model = _typed_model(typed) or from_environment.get("model")
    shared = _located(settings, path) | from_environment
    if not str(model or shared.get("model")).startswith("openai:"):
        shared.pop("base_url", None)
    own = _table(tables, "commands", path).get(name, {})
    return _defaults(command, shared, set(from_environment), own, f"commands.{name}", path)


def _defaults(
    command: click.Command, shared: dict[str, Any], exported: set[str], given: Any, title: str, path: Path
) -> dict[str, Any]:
    own = _table(given, title, path)
    if isinstance(command, click.Group):
        if unknown := own.keys() - command.commands.keys():
            raise InputError(
                f"{path}: [{title}] holds only a table for each of its commands, not {min(unknown)!r}."
            )
        return {
            name: _defaults(each, shared, exported, own.get(name, {}), f"{title}.{name}", path)
            for name, each in command.commands.items()
        }
    options = {
        flag.removeprefix("--").replace("-", "_"): option
        for option in command.params
        if isinstance(option, click.Option)
        for flag in option.opts
    }
    own = _located({key.replace("-", "_"): value for key, value in own.items()}, path)
    if unknown := own.keys() - options.keys():
        raise InputError(
            f"{path}: [{title}] has the key {min(unknown)!r}, which is no option of that command."
        )
    if secret := own.keys() & {"api_key", "upstream_key"}:
        raise InputError(
            f"{path} holds a key. Remove it, and export GROUNDING_{min(secret).upper()} instead."
        )
    reads_inventory = "inventory" in options and "db" not in options
    usable = {key: value for key, value in shared.items() if reads_inventory or key not in _READING}
    chosen = usable | {key: value for key, value in own.items() if key not in exported}
    return {
        str(options[key].name): _for(options[key], value) for key, value in chosen.items() if key in options
    }


def _for(option: click.Option, value: Any) -> Any:
    if isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    if option.is_flag:
        return value
    values = [str(each) for each in (value if isinstance(value, list) else [value])]
    return values if option.multiple else ",".join(values)


def _located(settings: dict[str, Any], path: Path) -> dict[str, Any]:
    """Paths are relative to the settings file. "example" and URLs are no paths."""

    def located(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [located(key, each) for each in value]
        if (
            not isinstance(value, str)
            or key not in (*_PATHS, *_OUTPUTS)
            or "://" in value
            or value == "example"
        ):
            return value
        return str(path.parent / Path(value).expanduser())

    return {key: located(key, value) for key, value in settings.items()}


def _typed_model(typed: Sequence[str]) -> str | None:
    words = [word for arg in typed for word in (arg.split("=", 1) if arg.startswith("--") else [arg])]
    return next((words[at + 1] for at, word in enumerate(words[:-1]) if word == "--model"), None)


def _table(given: Any, title: str, path: Path) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{path}: write {title} as a table, [{title}].")
    return given


def _read(path: Path) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in read_toml(path).items()}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
