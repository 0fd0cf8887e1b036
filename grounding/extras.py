"""Say which optional extra a feature needs."""

from importlib.util import find_spec

from grounding._inventory import InputError


def require_extra(extra: str, feature: str, *modules: str, otherwise: str = "") -> None:
    """Imports none of the `modules`. `otherwise` is a sentence on how to do without them."""
    if missing := [name for name in modules if not find_spec(name)]:
        raise InputError(
            f"{feature} needs the `{extra}` extra (missing: {', '.join(missing)}). "
            f'In the project\'s folder, run pip install ".[{extra}]". {otherwise}'.rstrip()
        )
