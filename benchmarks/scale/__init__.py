"""Us and the peers side by side, from a hundred items to a million. See docs/scale.md.

A part is a module of this package with `run(sizes, source) -> Iterator[Row]`. A module whose name starts
with an underscore is not a part.
"""
