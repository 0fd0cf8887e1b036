import json

import pytest

from grounding.checks.classifier import read_examples, train
from tests.classifier.answers import INVENTORY, pairs, rows


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    path = tmp_path_factory.mktemp("classifier") / "labelled.jsonl"
    path.write_text("\n".join(map(json.dumps, rows(pairs(40)))))
    return path


@pytest.fixture(scope="session")
def classifier(labelled):
    return train(read_examples(labelled, INVENTORY))
