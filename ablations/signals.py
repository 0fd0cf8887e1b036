"""Arms such as `full+claims+vote`: the full pipeline with optional signals switched on."""

from collections.abc import Sequence
from typing import Any

from grounding import Grounder, InputError, Settings
from grounding.checks import Check

CHECKS = ("claims", "flags", "classifier")
SIGNALS = (*CHECKS, "critic", "vote", "consensus")
_DEFAULT_LEAD, _DEFAULT_RISK = 2, 0.5


def signals_of(config: str) -> list[str]:
    return config.split("+")[1:] if config.startswith("full+") else []


def is_full(config: str) -> bool:
    return config.partition("+")[0] == "full"


class Signals:
    """What the arms with signals share. Each arm gets only the parts that its name asks for."""

    def __init__(self, grounder: Grounder, settings: Settings, checks: Any, critic: Any, panel: Any) -> None:
        loaded = grounder.with_options(checks=checks, critic=critic, panel=panel)
        self._checks: dict[str, Check | str] = {"claims": "claims", "flags": "flags"}
        self._checks |= {check.name: check for check in loaded.checks}
        self._loaded, self._settings = loaded, settings

    def options(self, config: str) -> dict[str, Any]:
        """For `Grounder.with_options`."""
        wanted, loaded, settings = signals_of(config), self._loaded, self._settings
        needs = {
            "classifier": self._checks.get("classifier"),
            "critic": loaded.critic,
            "consensus": loaded.panel,
        }
        if missing := [name for name in wanted if name in needs and not needs[name]]:
            option = "panel" if missing[0] == "consensus" else missing[0]
            raise InputError(f"The arm {config} needs a {option}. Give it with --{option}.")
        risk = _DEFAULT_RISK if settings.max_risk is None else settings.max_risk
        return {
            "checks": [self._checks[name] for name in wanted if name in CHECKS],
            "critic": loaded.critic if "critic" in wanted else None,
            "vote": settings.vote or _DEFAULT_LEAD if "vote" in wanted else None,
            "panel": loaded.panel if "consensus" in wanted else (),
            "max_risk": risk if "consensus" in wanted else None,
        }

    def refuse_unused(self, configs: Sequence[str]) -> None:
        loaded = self._loaded
        given = {"vote": self._settings.vote, "critic": loaded.critic, "consensus": loaded.panel}
        named = [*(check.name for check in loaded.checks), *(name for name, part in given.items() if part)]
        used = {signal for config in configs for signal in signals_of(config)}
        if "classifier" in used:  # It sends the answers that it is unsure of to the claims check.
            used.add("claims")
        if unused := [name for name in named if name not in used]:
            raise InputError(f"No arm uses the options for {unused[0]}. Add full+{unused[0]} to --configs.")

    def identity(self, config: str) -> dict[str, Any]:
        """What decides the arm's responses besides the settings, so that a resumed run can be held to it."""
        made = self._loaded.with_options(**self.options(config))
        models = [each.name for each in (made.critic, *made.panel) if each]
        return {"checks": [check.options for check in made.checks], "models": models}
