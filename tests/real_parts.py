"""The real model and programs that tests run against."""

import importlib.util
import os
import shutil

import pytest

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def program(name, how_to_get_it, also_in=()):
    """The path of an outside program. Without it a test skips, except in CI."""
    folders = os.pathsep.join([os.environ.get("PATH", ""), *map(str, also_in)])
    return shutil.which(name, path=folders) or _missing(f"{name} is not on PATH: {how_to_get_it}")


def library(name, how_to_get_it):
    if not importlib.util.find_spec(name):
        _missing(f"{name} is not installed: {how_to_get_it}")


def _missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
