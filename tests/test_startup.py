"""Heavy libraries load on first use. `python -m benchmarks.scale startup` measures what that saves."""

import subprocess
import sys

import pytest

HEAVY = {
    *[
        "cryptography",
        "dask",
        "distributed",
        "fastapi",
        "huggingface_hub",
        "jinja2",
        "jsonschema",
        "llguidance",
    ],
    *["mcp", "onnxruntime", "openai", "openpyxl", "outlines", "psycopg", "rich", "scipy", "sklearn"],
    *["sqlalchemy", "tokenizers", "torch", "transformers", "uvicorn", "wordfreq"],
}


@pytest.mark.parametrize("code", ["import grounding", "from grounding.cli import main; main(['--help'])"])
def test_no_heavy_library_is_loaded(code):
    listing = f"{code}; import sys; print(*sys.modules, file=sys.stderr)"
    loaded = set(
        subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True).stderr.split()
    )
    assert "grounding.grounder" in loaded and not loaded & HEAVY
