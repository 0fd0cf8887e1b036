"""A large inventory must behave as a small one. Here the sizes that count as large are lowered."""

import csv
import io
import json
import pickle
import random
import shutil
import sqlite3
import warnings
from contextlib import closing, contextmanager, suppress
from hashlib import sha256

import pytest

from grounding import Auditor, Grounder
from grounding.logs import Answer, audit_logs, workers
from inventory import (
    ClosedInventoryError,
    ClosedInventoryWarning,
    InputError,
    Inventory,
    Item,
    Search,
    Store,
    digests,
    exclusion,
    lazy,
    loading,
    normalise,
    parse_requirements,
)
from inventory.names import normalise_all
from inventory.packed import cache
from inventory.packed.rows import Rows
from inventory.sql import snapshots
from inventory.streaming import blocks, delimited

pytestmark = pytest.mark.filterwarnings("ignore::inventory.ClosedInventoryWarning")

WORDS = "flux Route wizard C++ größe 立创 mesh pixel ledger 1.5 audio Forge sim net trace spice".split()  # noqa: SIM905
ODD_CELLS = [
    *[
        "",
        " ",
        "a  b",
        'say "hi"',
        "two\nlines",
        "back\\slash",
        "'=1+1",
        "e\u0301",
        "\u200b",
        "a\xa0b",
        "tab\t.",
    ],
    *["x" * 301, "n/a", "1,234", "007", "yes", "A|B", '["p", "q"]', '{"k": {"z": 1, "a": 2}}', "name", "😀"],
]
CELLS = {
    "description": lambda r: " ".join(r.sample(WORDS, 3)),
    "category": lambda r: r.choice(["Sim / Analog", "PCB", ""]),
    "id": lambda r: r.choice(["", f"T{r.getrandbits(40)}"]),
    "aliases": lambda r: r.choice(["", "", f"z{r.getrandbits(40)}|a{r.getrandbits(40)}"]),
    "versions": lambda r: r.choice(["", "9;8"]),
    "replacement": lambda r: r.choice(["", "", "", "", "Tool 3", "gone"]),
    "Status": lambda r: r.choice(["current", "Retired"]),
    "active": lambda r: r.choice(["yes", "no", ""]),
    "price": lambda r: r.choice(["0", "1.5", "1,299.50", "-", "12"]),
    "free": lambda r: r.choice(["yes", "no", "?"]),
    "os": lambda r: r.choice(["Linux", "Linux|macOS", ""]),
    "sku": lambda r: str(r.getrandbits(20)),
    "attributes": lambda r: r.choice(["", "", '{"z": 1, "free": 2.0}']),
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDING_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(digests, "MOST_HASHED_WHOLE", 25)


@contextmanager
def large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lazy, "MOST_HELD", 5)
        patch.setattr(loading, "STREAMED_FROM_BYTES", 0)
        patch.setattr(blocks, "BLOCK_BYTES", 1_000)
        patch.setattr(delimited, "_HEAD_LINES", 35)
        patch.setattr(snapshots, "MOST_CHANGES", 12)
        yield


def outcome(work):
    """What it gives or raises, and what it warns of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ClosedInventoryWarning)
        try:
            result = work()
        except InputError as error:
            result = str(error)
    return result, [str(each.message) for each in caught if each.category is ClosedInventoryWarning]


def content(inventory):
    return [item.model_dump_json() for item in inventory], inventory.digest, inventory.fabricated


def assert_streams_as_it_reads(path):
    expected = outcome(lambda: content(Inventory.load(path)))
    with large(), pytest.MonkeyPatch.context() as patch:
        patch.delattr(loading, "read_table")
        assert outcome(lambda: content(Inventory.load(path))) == expected


def random_rows(chance):
    headers = chance.sample(list(CELLS), chance.randint(0, 6))
    headers.insert(chance.randint(0, len(headers)), "name")
    rows = [{h: CELLS[h](chance) if h != "name" else f"Tool {n}" for h in headers} for n in range(500)]
    for row in chance.sample(rows[40:], chance.choice([0, 1, 3, 30])):
        header = chance.choice(headers)
        row[header] = chance.choice([*ODD_CELLS, "Tool 7", "tool-8"]) + chance.choice(
            ["", f" {chance.random()}"]
        )
    return headers, rows


@pytest.mark.parametrize("seed", range(40))
def test_a_streamed_table_gives_the_same_items_errors_and_warnings(seed, write):
    chance = random.Random(seed)
    headers, rows = random_rows(chance)
    text, delimiter = io.StringIO(), chance.choice(",;\t")
    writer = csv.writer(text, delimiter=delimiter, lineterminator=chance.choice(["\n", "\r\n"]))
    writer.writerows([["Our tools"]] * (seed % 5 == 0) + [headers] * (seed % 7 > 0 or len(headers) > 1))
    for row in rows:
        writer.writerow(row.values())
        if chance.random() < 0.001:
            text.write(
                chance.choice(["\n", delimiter.join(headers) + "\n", '"open\n', f"a{delimiter}" * 9 + "\n"])
            )
    if seed % 4 == 0:
        writer.writerow({"name": "Total", "price": "9"}.get(header, "") for header in headers)
    data = text.getvalue().encode(
        chance.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace"
    )
    assert_streams_as_it_reads(write("tools.txt" if seed % 3 == 0 else "tools.csv", data))


def test_a_quoted_cell_may_span_blocks(write):
    rows = "".join(f'Tool {n},"{"line" * 3 + chr(10) * (n % 50 * (n > 40))}."\n' for n in range(600))
    assert_streams_as_it_reads(write("tools.csv", "name,description\n" + rows))


@pytest.mark.parametrize("seed", range(25))
def test_streamed_json_lines_give_the_same_items_errors_and_warnings(seed, write):
    chance = random.Random(seed)
    values = [None, 7, 2.0, 1e999, True, ["b", "a"], [], {"z": 1, "a": [None]}, {"price": None}, "", "\ud800"]
    lines = []
    for row in random_rows(chance)[1]:
        if chance.random() < 0.1:
            row[chance.choice(["attributes", "price", "seats"])] = chance.choice(values[:-1])
        if chance.random() < 0.003:
            row[chance.choice([*CELLS, "name", "Summary", "title"])] = chance.choice(values)
        lines.append(json.dumps(row["name"] if chance.random() < 0.01 else row))
    if seed % 5 == 0:
        lines.insert(300, chance.choice(["{", "[1]", "", "{}", '{"name": "a", "name": "b"}']))
    assert_streams_as_it_reads(write("tools.jsonl", "\n".join(lines)))


def test_names_normalise_alike_one_by_one_and_together():
    chance = random.Random(0)
    names = ["".join(chance.choices("aZ19..+# -_/ßÉ™?", k=chance.randint(1, 8))) for _ in range(3000)]
    assert normalise_all(names) == list(map(normalise, names))


def random_name(chance):
    return chance.choice([" ", "-", ""]).join(chance.sample(WORDS, 2)) + chance.choice(["", "", " 2", " 3"])


def random_fields(chance):
    attributes = {
        "price": chance.choice([0, 5, 7.5, "ask", None]),
        "os": chance.sample(["Linux", "macOS"], 1),
    }
    return {
        "description": " ".join(chance.choices(WORDS, k=chance.randint(0, 6))),
        "category": CELLS["category"](chance),
        "attributes": attributes | {"free": chance.random() < 0.5},
    }


def random_step(store, seed):
    """An import or some edits, any of which may be refused."""
    chance, items = random.Random(seed), list(store.load())
    dry_run = chance.random() < 0.15
    if chance.random() < 0.35:
        newer = []
        for item in chance.sample(items, len(items) - chance.randint(0, 3)):
            change = [random_fields(chance), {"id": f"T{chance.random()}"}, {"aliases": ()}, {"active": True}]
            change.append({"id": "", "name": f"New {chance.random()}", "aliases": [item.name]})
            newer.append(
                Item(**item.model_dump() | (chance.choice(change) if chance.random() < 0.15 else {}))
            )
        newer += [
            Item(name=random_name(chance), **random_fields(chance)) for _ in range(chance.randint(0, 2))
        ]
        missing = chance.choice(["refuse", "keep", "remove", "remove"])
        changes = store.import_inventory(Inventory(newer), missing=missing, dry_run=dry_run)
    else:
        with store.edit(dry_run=dry_run) as draft:
            for _ in range(3):
                item, other, name = chance.choice(items), chance.choice(items), random_name(chance)
                method, arguments, fields = chance.choice(
                    [
                        ("add", [name], random_fields(chance)),
                        ("update", [item.id], random_fields(chance)),
                        ("update", [item.name.upper()], {"name": name}),
                        ("alias", [item.name, name], {}),
                        ("unalias", [item.name, *item.aliases], {}),
                        ("retire", [item.name], {"replacement": other.name}),
                        ("restore", [item.name], {}),
                        ("mark", [name, "fabricated"], {}),
                    ]
                )
                with suppress(InputError):
                    getattr(draft, method)(*arguments, **fields)
        changes = draft.changes
    return described(changes)


def described(changes):
    lists = (sorted(each, key=repr) for each in (changes.added, changes.changed, changes.removed))
    return *lists, changes.marked, changes.version and changes.version.model_dump(exclude={"created"})


WHERES = ["price<6", "price!=ask", "price=0|7.5", ["free=yes", "os=linux"], "category=sim", "category!=PCB"]


def answers(inventory, seed):
    """All that the rest of the toolkit asks of an inventory."""
    chance, names = random.Random(seed), inventory.names
    texts = [random_name(chance) for _ in range(8)] + [item.name[:-1] for item in inventory.items[:5]]
    examples = {item.id: ["audio question"] for item in inventory.items[: seed % 3]}
    search, where = Search(inventory, embedder=None, examples=examples), chance.choice(WHERES)
    eligible = [item for item in inventory if not exclusion(item, parse_requirements(where, inventory))]
    assert list(inventory.eligible(where)) == eligible
    assert list(inventory.eligible_names(where)) == [item.name for item in eligible]
    return (
        content(inventory),
        [(inventory.resolve(text), inventory.get(text), names.suggest(text, 1)) for text in texts],
        list(names.scan(" and ".join(texts))),
        [(start, end, item.name) for start, end, item in names.families.scan(", ".join(texts))],
        sorted(map(repr, names.collisions())),
        {
            key: list(items)
            for key, items in inventory.grouped("words", lambda i: i.description.split()).items()
        },
        search.rank(f"{texts[0]} instead of {inventory.items[2].name}. Also an audio mesh", 4),
        search.rank(texts[1], 30, where=where, prefer=chance.choice(WHERES[:3])),
    )


def first_items(count=27):
    chance = random.Random(0)
    names = list(dict.fromkeys(random_name(chance) for _ in range(2 * count)))[:count]
    return [Item(name=name, **random_fields(chance)) for name in names]


@pytest.mark.parametrize(("seed", "backend"), [(0, "sqlite"), (1, "sqlite"), (2, "sqlite"), (3, "postgres")])
def test_a_large_store_goes_through_imports_and_edits_as_a_small_one(seed, backend, tmp_path, request):
    small = Store(tmp_path / "small.db")
    big = Store(tmp_path / "big.db" if backend == "sqlite" else request.getfixturevalue("empty_postgres")())
    small.import_inventory(Inventory(first_items()))
    with large():
        big.import_inventory(Inventory(first_items()))
        first = big.load()
    for step in range(100 * seed, 100 * seed + 14):
        expected = outcome(lambda: random_step(small, step))[0], answers(small.load(), step)  # noqa: B023
        with large():
            assert (outcome(lambda: random_step(big, step))[0], answers(big.load(), step)) == expected  # noqa: B023
    for version in small.versions():
        expected = content(small.load(version.number)), described(small.compare(2, version.number))
        assert expected[0][1] == version.digest
        with large():
            assert (content(big.load(version.number)), described(big.compare(2, version.number))) == expected
    assert list(first) == first_items() and isinstance(first.items, lazy.Lazy)


@pytest.fixture
def big(db):
    with large():
        Store(db).import_inventory(Inventory(first_items()))
        yield Store(db)


def test_a_small_edit_reads_and_indexes_nothing_again(big, monkeypatch):
    answers(big.load(), 0)
    with big.edit() as draft:
        draft.add("Qucs", description="Circuit simulator")
    monkeypatch.delattr(cache, "_write")
    assert Search(big.load(), embedder=None).rank("circuits", 1).hits[0].item.name == "Qucs"
    assert Auditor(big.load()).judge("Qucss").suggestions == ("Qucs",)


def test_no_question_walks_a_large_inventory(big, monkeypatch):
    monkeypatch.setattr(Rows, "__iter__", None)
    inventory = big.load()
    name = inventory.eligible_names("free=yes")[0]
    grounder = Grounder(inventory, None, embedder=None)
    assert grounder.ask(name, where="free=yes").items[0].name == name
    verdict = grounder.verify(f"**{name}** runs on Linux. The inventory has 3 tools.")
    assert verdict.claims and "miscount" in [flag.kind for flag in verdict.flags]
    call = {"role": "assistant", "content": None, "tool_calls": [{"name": "Nothing"}]}
    assert grounder.wrap(lambda question: call)("Which?").status == "rejected"


def test_a_snapshot_outlives_its_database_and_its_cache(big, db, tmp_path):
    expected, inventory = answers(big.load(), 1), big.load()
    db.unlink()
    shutil.rmtree(tmp_path / "cache")
    assert answers(pickle.loads(pickle.dumps(inventory)), 1) == answers(inventory, 1) == expected


def test_a_new_store_in_the_same_place_is_not_served_from_the_old_ones_cache(big, db):
    answers(big.load(), 0)
    db.unlink()
    big.import_inventory(Inventory(reversed(first_items())))
    assert list(big.load()) == first_items()[::-1]


def test_a_damaged_or_unwritable_cache_costs_time_but_not_answers(big, db, tmp_path, monkeypatch):
    expected = answers(big.load(), 0)
    for file in (tmp_path / "cache").rglob("*.npy"):
        file.write_bytes(file.read_bytes()[:-3])
    assert answers(big.load(), 0) == expected
    monkeypatch.setenv("GROUNDING_CACHE", str(db))
    with pytest.warns(ClosedInventoryWarning, match="GROUNDING_CACHE"):
        assert answers(big.load(), 0) == expected


def test_the_cache_keeps_within_its_size(big, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 1)
    big.load()
    Inventory(first_items(9)).resolve("x")
    assert len(list((tmp_path / "cache").glob("indexes-*/*"))) == 1


@pytest.mark.parametrize(("record", "message"), [("{", "at slot 4"), ('{"id":"a","name":"a"}', "its digest")])
def test_rows_that_were_tampered_with_are_refused(big, db, record, message):
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("update grounding_items set record = ? where slot = 4", [record])
    with pytest.raises(ClosedInventoryError, match=f"damaged.*{message}"):
        big.load()


def test_every_typo_that_a_full_comparison_finds_is_found():
    chance = random.Random(0)
    letters = "aeeeilnorstxz19+é立"
    names = sorted({"".join(chance.choices(letters, k=chance.randint(4, 20))) for _ in range(400)})
    small = Inventory.from_records(names)
    with large():
        big = Inventory(small.items)
    found = 0
    for name in names:
        typo = list(name)
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(typo) - 1)
            typo[at : at + 2] = chance.choice(
                [
                    [typo[at]],
                    [typo[at + 1], typo[at]],
                    [chance.choice(letters), *typo[at + chance.randrange(2) : at + 2]],
                ]
            )
        if small.resolve(name) in small.names.suggest("".join(typo)):
            assert small.resolve(name) in big.names.suggest("".join(typo))
            found += 1
    assert found > 300


def test_the_digest_of_many_items_keeps_its_recipe(monkeypatch):
    monkeypatch.undo()
    names = [f"Tool {n}" for n in range(10_001)]
    leaves = sorted(sha256(f'{{"id":"{name}","name":"{name}"}}'.encode()).digest() for name in names)
    expected = sha256(b"10001 leaves\n" + b"".join(leaves) + b'["ignored", "x"]\n').hexdigest()
    assert Inventory((Item(name=name) for name in names), ignored=["x"]).digest == expected


def test_workers_audit_against_a_large_inventory_as_this_process_does(big, monkeypatch):
    monkeypatch.setattr(workers, "WORK_BEFORE_WORKERS", 0)
    inventory, found = big.load(), {1: [], 2: []}
    answers = [Answer(n, f"Use **{item.name}** or **{item.name}x**.") for n, item in enumerate(inventory)]
    for count, entries in found.items():
        audit_logs(answers, inventory, workers=count, on_entry=entries.append)
    assert found[1] == found[2] and found[2][-1].mentions[0].status == "listed"
