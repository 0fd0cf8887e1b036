import numpy as np
import pytest

from grounding import ClosedInventoryWarning, InputError, Inventory, Search
from inventory import DEFAULT_EMBEDDER
from inventory.search.embedders import load_embedder

RECORDS = [
    {
        "name": "PhotoFix",
        "description": "Retouches pictures.",
        "category": "Media / Images",
        "price": 0,
        "os": ["Linux", "macOS"],
    },
    {
        "name": "PixelPro",
        "description": "Retouches pictures.",
        "category": "Media / Images",
        "price": 50,
        "os": ["macOS"],
    },
    {
        "name": "SoundCut",
        "description": "Edits audio recordings.",
        "category": "Media / Audio",
        "licence": "open-source",
    },
    {"name": "LedgerBee", "description": "Bookkeeping and invoices.", "category": "Office"},
    {"name": "cppCheckUp", "description": "Lints C++ code.", "category": "Code"},
    {"name": "sharpCheckUp", "description": "Lints C# code.", "category": "Code"},
    {"name": "Mapper", "description": "東京の地図", "category": "Travel"},
]


@pytest.fixture(scope="module")
def inventory():
    return Inventory.from_records(RECORDS)


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(DEFAULT_EMBEDDER)


@pytest.fixture(scope="module")
def search(inventory, embedder):
    return Search(inventory, embedder=embedder)


def names(search, question, k=10, **options):
    return [hit.item.name for hit in search.rank(question, k, **options).hits]


def test_meaning_finds_what_words_cannot(search):
    [hit] = search.rank("trim my podcast", 1).hits
    assert (hit.item.name, hit.words) == ("SoundCut", 0)


@pytest.mark.parametrize(
    ("question", "name"), [("C++", "cppCheckUp"), ("C#", "sharpCheckUp"), ("東京", "Mapper")]
)
def test_words_keep_symbols_and_split_cjk(inventory, question, name):
    assert names(Search(inventory, embedder=None), question, 1) == [name]


@pytest.mark.parametrize(
    "question", ['"', "a AND (", "x:y -z*", "\x00\ud800", "", "🚀" * 3000, "and, " * 3000]
)
def test_any_text_is_a_safe_question(search, question):
    assert all(np.isfinite(hit.score) for hit in search.rank(question, 3).hits)


def test_each_need_gets_a_candidate(search):
    hits = search.rank("I want to retouch pictures from my camera, and also send invoices to clients", 2).hits
    assert {hit.item.category for hit in hits} == {"Media / Images", "Office"}


@pytest.mark.parametrize(
    "question", ["an alternative to PhotoFix", "photofix alternatives", "like PixelPro but not PhotoFix"]
)
def test_an_alternative_to_an_item_is_something_like_it(search, question):
    ranked = names(search, question)
    assert (ranked[0], "PhotoFix" in ranked) == ("PixelPro", False)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("category=media", {"PhotoFix", "PixelPro", "SoundCut"}),
        (["category=Media/Images", "price>=1"], {"PixelPro"}),
        ("Licence=Open Source", {"SoundCut"}),
        ({"os": "linux"}, {"PhotoFix"}),
        ({"category": ["Office", "Travel"]}, {"LedgerBee", "Mapper"}),
        ("os!=Linux", {"PixelPro"}),
        ({"price": 0}, {"PhotoFix"}),
    ],
)
def test_requirements(search, where, expected):
    assert set(names(search, "anything", where=where)) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [("cost=1", "licence, os, price"), ("price", "FIELD=VALUE"), ("price<low", "number")],
)
def test_a_bad_requirement_says_how_to_write_it(search, where, message):
    with pytest.raises(InputError, match=message):
        search.rank("anything", where=where)


@pytest.mark.parametrize(("condition", "first"), [("price=0", "PhotoFix"), ("price>0", "PixelPro")])
def test_a_preference_reorders_and_is_shown(search, condition, first):
    hit = search.rank("retouch pictures", prefer={condition: 3}).hits[0]
    assert (hit.item.name, hit.preferences_met, hit.matched) == (first, (condition,), ("retouch", "pictures"))


def test_only_changed_items_are_embedded_again(embedder):
    class Counting:
        id = "counting"

        def embed(self, texts):
            seen.extend(texts)
            return embedder.embed(texts)

    seen = []
    Search(Inventory.from_records(RECORDS), embedder=Counting()).rank("x")
    seen.clear()
    Search(
        Inventory.from_records([*RECORDS[1:], {**RECORDS[0], "description": "Crops."}]), embedder=Counting()
    ).rank("x")
    assert sorted(seen) == ["Crops.", "Photo Fix: Crops. Media / Images", "x", "x"]


def test_a_broken_cache_costs_time_but_not_answers(inventory, embedder, tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDING_CACHE", str(tmp_path))
    (tmp_path / "embeddings-v1.sqlite").write_text("not a database" * 20)
    with pytest.warns(ClosedInventoryWarning, match="GROUNDING_CACHE"):
        assert names(Search(inventory, embedder=embedder), "trim my podcast", 1) == ["SoundCut"]


def test_without_its_embedder_search_says_so_and_goes_on(inventory, tmp_path):
    with pytest.warns(ClosedInventoryWarning, match="lexical"):
        ranking = Search(inventory, embedder=str(tmp_path)).rank("invoices", 1)
    assert (ranking.hits[0].item.name, ranking.embedder) == ("LedgerBee", None)


def test_an_endpoint_can_embed_and_may_fail_later(inventory, embedder, server):
    def embeddings(body):
        return 200, {"data": [{"embedding": vector.tolist()} for vector in embedder.embed(body["input"])]}

    server.script(embeddings)
    search = Search(inventory, embedder=f"openai:mini@{server.url}")
    assert names(search, "trim my podcast", 1) == ["SoundCut"]
    server.script((200, "<html>"))
    with pytest.warns(ClosedInventoryWarning, match="lexical"):
        assert names(search, "invoices", 1) == ["LedgerBee"]


def test_the_command_shows_why(run):
    args = ("inventory", "search", "--inventory", "example", "--embedder", "none", "-k", "2", "Gerber viewer")
    assert "has Gerber, viewer; meets price=free" in run(*args, "--prefer", "price=free:2").out
    [line] = run(*args, "--json").lines()
    assert [sorted({"name", "score"} & set(item)) for item in line["items"]] == [["name", "score"]] * 2
