"""Find the keys within two typing errors of a text, without comparing it with each.

A key's signature has a bit for "holds an e", another for "holds a second e", and so on. Adding or dropping a
character flips at most one bit, changing one flips two, and a swap flips none. So one pass over the signatures
of keys of about the right length leaves a few hundred to compare, and loses none.
"""

import numpy as np
from numpy.typing import NDArray

from .texts import Arrays, Texts

_MOST_EDITS = 2
# Each time that a character stands here, it gets a bit. Common letters get more.
_BITS = "eeeeaaaatttrrroooiiisssnnnlllcccddppmmuuhhggbbfykwvxjzq"
_WIDTH = 64
_MOST_REPEATS = 4


def _bit_table() -> NDArray[np.uint64]:
    """The bit of a character, by its code modulo 128 and by how often it came before."""
    table = np.zeros((128, _MOST_REPEATS + 1), np.uint64)
    # Other characters share what is left, which can only make two keys look closer than they are.
    table[:, 0] = [1 << (len(_BITS) + code % (_WIDTH - len(_BITS))) for code in range(128)]
    for bit, letter in enumerate(_BITS):
        table[ord(letter), _BITS.count(letter, 0, bit)] = 1 << bit
    return table


_TABLE = _bit_table()
_TABLE_AS_LISTS = _TABLE.tolist()


def signature(key: str) -> int:
    seen, bits = [0] * 128, 0
    for character in key:
        code = ord(character) % 128
        bits |= _TABLE_AS_LISTS[code][min(seen[code], _MOST_REPEATS)]
        seen[code] += 1
    return bits


def build_near(keys: Texts) -> Arrays:
    """The keys in order of length, as UTF-32 so that those of one length form an array."""
    ordered = sorted(keys, key=len)
    lengths = np.fromiter(map(len, ordered), np.int64, len(ordered))
    steps = np.arange(lengths.max(initial=0) + 2)
    firsts = np.searchsorted(lengths, steps)
    return {
        "signatures": np.fromiter(map(signature, ordered), np.uint64, len(ordered)),
        "characters": np.frombuffer("".join(ordered).encode("utf-32-le"), "<u4"),
        "firsts": firsts,
        "offsets": np.concatenate([[0], np.cumsum(np.diff(firsts) * steps[:-1])]),
    }


def near_keys(arrays: Arrays, key: str, cutoff: float) -> list[str]:
    """Every key within two edits whose `fuzz.ratio` reaches the cutoff, among others."""
    firsts, offsets = arrays["firsts"].data, arrays["offsets"].data
    own = np.uint64(signature(key))
    found: list[str] = []
    for length in range(max(1, len(key) - _MOST_EDITS), min(len(key) + _MOST_EDITS + 1, len(firsts) - 1)):
        gap = abs(length - len(key))
        # The ratio counts characters added and dropped, of which there are `gap` and an even number more.
        affordable = int((length + len(key)) * (100 - cutoff) / 100 + 1e-9)
        if (most := min(2 * _MOST_EDITS - gap, affordable - (affordable - gap) % 2)) >= gap:
            flipped = np.bitwise_count(arrays["signatures"][firsts[length] : firsts[length + 1]] ^ own)
            keys = arrays["characters"][offsets[length] : offsets[length + 1]].view(f"<U{length}")
            found += keys[(flipped <= most).nonzero()[0]].tolist()
    return found
