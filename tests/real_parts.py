"""The real model and programs that tests run against."""

import os
import shutil

import pytest

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def program(name, how_to_get_it):
    """The path of an outside program. Without it a test skips, except in CI."""
    if path := shutil.which(name):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH: {how_to_get_it}")
