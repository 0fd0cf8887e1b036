import re

import numpy as np
import pytest

from grounding.detect.network import BEGINS, CONTINUES, OTHER_NAME, OUTSIDE, tag_probabilities
from training.labels import as_example, read_corpus, unmarked


def test_every_label_in_the_corpus_is_closed():
    corpus = read_corpus()
    assert corpus
    assert [name for name, marked in corpus.items() if re.search("[⟦⟧⟪⟫]", unmarked(marked))] == []


def test_labels_land_on_their_tokens_after_json_escapes():
    _, tags = as_example('["\\u00e9\\n⟦Alder Pro⟧ on ⟪Linux⟫"]')
    assert tags.tolist() == [OUTSIDE, OUTSIDE, OUTSIDE, BEGINS, CONTINUES, OUTSIDE, OTHER_NAME, OUTSIDE]


def test_numpy_runs_the_network_that_torch_trains():
    torch = pytest.importorskip("torch")
    from training.network import IGNORED, Tagger, collate

    torch.manual_seed(0)
    tagger = Tagger().eval()
    examples = [as_example("- ⟦Alder⟧: fast\n- ⟦Birch⟧: beats ⟦Alder⟧"), as_example('{"name": "⟦Cedar⟧"}')]
    batch = collate(examples)
    expected = tagger(batch).softmax(1)[batch.tags != IGNORED].detach().numpy()
    weights = {name: weight.astype(np.float32) for name, weight in tagger.export().items()}
    actual = np.vstack([tag_probabilities(features, [weights]) for features, _ in examples])
    np.testing.assert_allclose(actual, expected, atol=2e-3)
