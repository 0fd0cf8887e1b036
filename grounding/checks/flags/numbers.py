"""Counts, in digits or words."""

_WORDS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty""".split()  # noqa: SIM905

NUMBER = rf"(?:\d{{1,3}}(?:,\d{{3}}){{1,2}}|\d{{1,7}}|{'|'.join(reversed(_WORDS))})"


def value_of(number: str) -> int:
    """Of a match of `NUMBER`, whose letters may be in any case that a pattern ignores."""
    if number[0].isdigit():
        return int(number.replace(",", ""))
    return _WORDS.index(number.replace("İ", "i").replace("ı", "i").casefold()) + 1
