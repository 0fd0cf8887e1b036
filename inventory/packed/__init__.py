"""Items and indexes as arrays that can be mapped from disk. Imports numpy, so it loads on first use.

Each item has a *slot*: a number that gives its place in the inventory's order and outlasts edits.
"""
