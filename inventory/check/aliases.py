"""Other names that people and models are likely to use for an item."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from ..items import Item
from ..names import normalise
from ..snapshot import Inventory
from .problem import Problem, command
from .similar import same_item_fix

# Their projects go by the bare name even when it is a common word. A vendor's "Monitor" does not.
_FOUNDATIONS = {"apache", "eclipse", "gnu", "mozilla"}
_VENDORS = {
    "adobe",
    "amazon",
    "atlassian",
    "autodesk",
    "aws",
    "google",
    "hashicorp",
    "ibm",
    "microsoft",
    "oracle",
}
_EDITIONS = {"beta", "cloud", "community", "edition", "enterprise", "free", "legacy", "open", "oss", "pro"}
_ITEMS_OF_A_VENDOR = 3
_RARE_ZIPF = 2.5
_BRACKETED = re.compile(r"(.*?\S) ?\(([^()]+)\)")
_FORMERLY = re.compile(r"(?i)(?:formerly|previously|aka|a\.k\.a\.|ex)(?: known as)?:? (.+)")


def likely_aliases(inventory: Inventory) -> Iterator[Problem]:
    """Pairs of items that may be one, then aliases for single items."""
    active = [item for item in inventory if item.active]
    first_words = Counter(item.name.split()[0].casefold() for item in active if " " in item.name)
    vendors = _VENDORS | {word for word, count in first_words.items() if count >= _ITEMS_OF_A_VENDOR}
    proposals: dict[str, dict[Item, str]] = defaultdict(dict)
    pairs: dict[frozenset[Item], tuple[Item, Item]] = {}
    by_words: dict[tuple[str, ...], Item] = {}
    for item in active:
        words = tuple(sorted(filter(None, map(normalise, re.split(r"[\s(),]+", item.name)))))
        others = [by_words.setdefault(words, item)] if len(words) > 1 else []
        for alias in _other_names(item.name, vendors):
            if owner := inventory.names.lookup(alias):
                others.append(owner)
            elif len(normalise(alias)) > 1:
                proposals[normalise(alias)][item] = alias
        for other in others:
            if other.active and normalise(other.name) != normalise(item.name) and other.id != item.id:
                pairs.setdefault(frozenset((item, other)), (other, item))
    for kept, other in pairs.values():
        yield Problem(
            kind="likely_duplicate",
            names=(kept.name, other.name),
            message=f"{kept.name!r} and {other.name!r} may be two names for one thing.",
            fix=same_item_fix(kept, other),
        )
    for claims in proposals.values():
        if len(claims) == 1:  # An alias that fits two items is no use to either.
            ((item, alias),) = claims.items()
            yield Problem(
                kind="likely_alias",
                names=(item.name,),
                message=f"{item.name!r} may also be called {alias!r}.",
                fix=command("alias", item.name, alias),
                alias=alias,
            )


def _other_names(name: str, vendors: Collection[str]) -> Iterator[str]:
    if bracketed := _BRACKETED.fullmatch(name):
        name, aside = bracketed[1], bracketed[2].strip()
        yield name
        if former := _FORMERLY.fullmatch(aside):
            yield former[1]
        elif _abbreviates(aside, name) or _abbreviates(name, aside):
            yield aside
        elif _is_maker(aside, name, vendors):
            yield f"{aside} {name}"
    first, _, rest = name.partition(" ")
    distinctive = 0 < len(rest.split()) <= 2 and rest[0].isupper() and _zipf(rest.split()[0]) < _RARE_ZIPF
    if first.casefold() in _FOUNDATIONS or (first.casefold() in vendors and distinctive and not bracketed):
        yield rest
    if " by " in name:
        product, _, maker = name.partition(" by ")
        if maker[:1].isupper():
            yield from (product, f"{maker} {product}")


def _is_maker(aside: str, product: str, vendors: Collection[str]) -> bool:
    """Tells "(TI)" and "(Texas Instruments)" from "(Beta)" and "(for students)"."""
    if aside.casefold() in vendors:
        return True
    words = aside.casefold().split()
    is_name = len(words) <= 2 and aside[:1].isupper() and not _EDITIONS.intersection(words)
    return is_name and not set(words).intersection(product.casefold().split())


def _abbreviates(short: str, long: str) -> bool:
    """Whether the capitals of `short` are those of `long`, leaving aside a maker's name in front."""
    capitals, initials = ("".join(filter(str.isupper, text)) for text in (short, long))
    if " " in short or len(capitals) < 2:
        return False
    words = "".join(word[0] for word in re.findall(r"\w+", long)).upper()
    return initials.endswith(capitals) or initials.startswith(capitals) or words.endswith(capitals)


def _zipf(word: str) -> float:
    from wordfreq import zipf_frequency

    return zipf_frequency(word, "en")
