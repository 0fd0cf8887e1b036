"""The three mechanisms, their eight combinations, and the guard against the one that only looks safe."""

from typing import NamedTuple

from grounding._inventory import InputError


class Config(NamedTuple):
    context: bool = False
    vocabulary: bool = False
    schema: bool = False

    @property
    def name(self) -> str:
        return next(name for name, config in CONFIGS.items() if config == self)

    @property
    def uses_inventory(self) -> bool:
        return self.context or self.vocabulary


CONFIGS = {
    "C0": Config(),
    "C1": Config(context=True),
    "C2": Config(vocabulary=True),
    "C3": Config(schema=True),
    "C4": Config(context=True, vocabulary=True),
    "C5": Config(context=True, vocabulary=True, schema=True),
    "C6": Config(context=True, schema=True),
    "C7": Config(vocabulary=True, schema=True),
}


def config_named(name: str) -> Config:
    try:
        return CONFIGS[name.strip().upper()]
    except KeyError:
        raise InputError(f"Unknown configuration {name!r}. Use one of {', '.join(CONFIGS)}.") from None


def refuse_schema_alone(config: Config) -> None:
    if config.schema and not config.uses_inventory:
        raise InputError(
            "C3 (a JSON schema with neither context nor vocabulary) is refused: the model fills the name fields "
            "from memory, so the answer looks checked while it is no more grounded than free text. Use C5, or "
            "allow it with --allow-c3 (allow_c3=True in Python)."
        )
