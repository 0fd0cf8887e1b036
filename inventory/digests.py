"""The digest of an inventory. Receipts and stores hold these, so the recipe must stay the same in every release.

Up to 10,000 items, it is SHA-256 over their canonical JSON in order of id. Above, it is SHA-256 over the sorted
SHA-256 of each item, its *leaf*, so that an edit or an import need not hold or sort the items themselves.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .items import Item

if TYPE_CHECKING:
    from numpy.typing import NDArray

MOST_HASHED_WHOLE = 10_000
LEAF = "V32"
"""The numpy type of a leaf."""


def uses_leaves(count: int) -> bool:
    return count > MOST_HASHED_WHOLE


def digest_of(items: Collection[Item], marks: Mapping[str, str]) -> str:
    if uses_leaves(len(items)):
        return digest_of_leaves(leaves_of(item.canonical_json() for item in items), marks)
    lines = (item.canonical_json().encode() + b"\n" for item in sorted(items, key=lambda item: item.id))
    return _finish(hashlib.sha256(b"".join(lines)), marks)


def leaves_of(canonical: Iterable[str]) -> "NDArray[Any]":
    import numpy as np

    hashes = map(hashlib.sha256, map(str.encode, canonical))
    return np.frombuffer(b"".join(map(type(hashlib.sha256()).digest, hashes)), LEAF)


def replace_leaves(leaves: "NDArray[Any]", gone: "NDArray[Any]", new: "NDArray[Any]") -> "NDArray[Any]":
    import numpy as np

    unwanted = set(gone.tolist())
    suspects = np.flatnonzero(np.isin(leaves.view(np.uint64)[::4], gone.view(np.uint64)[::4]))
    return np.concatenate([np.delete(leaves, [at for at in suspects if bytes(leaves[at]) in unwanted]), new])


def digest_of_leaves(leaves: "NDArray[Any]", marks: Mapping[str, str]) -> str:
    import numpy as np

    # Numbers sort far faster than bytes, and the first eight bytes nearly always decide.
    heads = leaves.view(">u8")[::4].astype(np.uint64)
    order = heads.argsort()
    ordered = leaves[order] if np.diff(heads[order]).all() else np.sort(leaves)
    # The other recipe never begins with a digit, and the count says where the leaves end.
    digest = hashlib.sha256(f"{len(leaves)} leaves\n".encode())
    digest.update(ordered.view(np.uint8).data)
    return _finish(digest, marks)


def _finish(digest: "hashlib._Hash", marks: Mapping[str, str]) -> str:
    for name in sorted(marks):
        digest.update(json.dumps([marks[name], name]).encode() + b"\n")
    return digest.hexdigest()
