"""Embedding an inventory that counts as large."""

import numpy as np
import pytest

from grounding import ClosedInventoryWarning, Inventory, Search
from inventory import DEFAULT_EMBEDDER, Store, lazy
from inventory.search import large, ranking
from inventory.search.embedders import load_embedder
from inventory.search.seating import highest

RECORDS = [
    {"name": "SoundCut", "description": "Edits audio recordings.", "free": True},
    {"name": "LedgerBee", "description": "Bookkeeping and invoices.", "free": False},
    {"name": "Trim", "description": "Cuts hedges and lawns.", "free": True},
    *({"name": f"Gauge {n}", "description": f"Measures pipe number {n}."} for n in range(45)),
    {"name": "Castaway", "description": "Produces radio shows and interviews.", "free": True},
]


@pytest.fixture(scope="module")
def real():
    return load_embedder(DEFAULT_EMBEDDER)


@pytest.fixture
def counting(real, tmp_path, monkeypatch):
    class Counting:
        id, seen = real.id, set()

        def embed(self, texts):
            self.seen.update(text for text in texts if text.startswith("Measures"))
            return real.embed(texts)

    monkeypatch.setenv("GROUNDING_CACHE", str(tmp_path))
    monkeypatch.setattr(lazy, "MOST_HELD", 5)
    monkeypatch.setattr(ranking, "RERANKED", 4)
    monkeypatch.setattr(large, "NEAREST", 6)
    monkeypatch.setattr(large, "_STEP", 10)
    return Counting()


def names(search, question, k=1, **options):
    return [hit.item.name for hit in search.rank(question, k, **options).hits]


def test_unasked_only_the_shortlist_is_embedded_and_ranked_again(counting):
    inventory = Inventory.from_records(RECORDS)
    search, question = Search(inventory, embedder=counting), "trim my podcast audio recordings"
    assert names(Search(inventory, embedder=None), "trim my podcast sound, trim") == ["Trim"]
    with pytest.warns(ClosedInventoryWarning, match="grounding inventory embed"):
        hit = search.rank(question, 1).hits[0]
    assert hit.item.name == "SoundCut" and hit.meaning > 0.3
    assert len(counting.seen) < 4 and not search.embedded
    assert names(search, "broadcasting") != ["Castaway"]


def test_embedding_shows_progress_and_resumes(counting):
    def interrupted(steps):
        assert len(steps) == 5
        yield from steps[:3]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Search(Inventory.from_records(RECORDS), embedder=counting, progress=interrupted).embed()
    assert len(counting.seen) == 27
    counting.seen.clear()
    Search(Inventory.from_records(RECORDS), embedder=counting).embed()
    assert len(counting.seen) == 18
    search = Search(Inventory.from_records(RECORDS), embedder=counting)
    assert search.embedded and names(search, "broadcasting") == ["Castaway"]


def test_once_embedded_it_scores_as_a_small_inventory_does(counting, monkeypatch):
    options = {
        "embedder": counting,
        "examples": {"LedgerBee": ["file my taxes"], "Trim": ["mow", "prune roses"]},
    }
    big = Search(Inventory.from_records(RECORDS), **options)
    big.embed()
    monkeypatch.setattr(lazy, "MOST_HELD", 100)
    small = Search(Inventory.from_records(RECORDS), **options)
    for question, where in [
        ("do my accounts", None),
        ("make a podcast, and then tidy the garden", "free=yes"),
    ]:
        ours, expected = (each.rank(question, 2, where=where).hits for each in (big, small))
        assert [(hit.item, hit.need) for hit in ours] == [(hit.item, hit.need) for hit in expected]
        assert [hit.score for hit in ours] == pytest.approx([hit.score for hit in expected], abs=1e-4)


def test_the_command_embeds_a_store_and_an_edit_does_not_undo_that(counting, run, tmp_path):
    store = Store(tmp_path / "tools.db")
    store.import_inventory(Inventory.from_records(RECORDS))
    assert run("inventory", "embed", "--inventory", tmp_path / "tools.db", "--json").lines()[0]["items"] == 49
    with store.edit() as draft:
        draft.add("Ovenbird", description="Recipes for bread and cakes.")
        draft.retire("Castaway")
    search = Search(store.load(), embedder=counting)
    assert search.embedded and names(search, "baking") == ["Ovenbird"]
    assert "Castaway" not in names(search, "broadcasting", 5) and not counting.seen


@pytest.mark.parametrize("seed", range(10))
def test_the_highest_scores_are_those_of_a_full_sort(seed):
    chance = np.random.default_rng(seed)
    scores = chance.integers(0, 5, 9_000) * (chance.random(9_000) < 10.0 ** -(seed % 5)).astype(float)
    scores[chance.random(9_000) < seed / 9] = -np.inf
    expected = [at for at in np.argsort(-scores, kind="stable")[:7] if scores[at] > -np.inf]
    assert highest(scores, 7).tolist() == expected
