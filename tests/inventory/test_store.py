"""Each test runs on SQLite and on a real PostgreSQL server, unless it is marked for one of them."""

import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from threading import get_ident

import pytest
import sqlalchemy as sa

from inventory import ClosedInventoryError, ClosedInventoryWarning, InputError, Inventory, Item, Store

sqlite_only = pytest.mark.parametrize("db", ["sqlite"], indirect=True)
postgres_only = pytest.mark.parametrize("db", ["postgres"], indirect=True)


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, db):
    return db if request.param == "sqlite" else request.getfixturevalue("empty_postgres")()


def is_sqlite(db):
    return isinstance(db, Path)


def url_of(db):
    return f"sqlite:///{db}" if is_sqlite(db) else db


def connect(db):
    return sa.create_engine(url_of(db), poolclass=sa.NullPool).begin()


def execute(db, script):
    if is_sqlite(db):
        with closing(sqlite3.connect(db)) as connection:
            connection.executescript(script)
    else:
        with connect(db) as connection:
            connection.exec_driver_sql(script, execution_options={"no_parameters": True})


def select(db, query):
    with connect(db) as connection:
        return connection.exec_driver_sql(query).all()


def names(items):
    return [item.name for item in items]


def test_a_store_gives_back_what_was_imported(store, tools, db):
    assert store.load().items == Inventory.load(db).items == Inventory.load(url_of(db)).items == tools.items
    assert [(each.number, each.digest, each.added) for each in store.versions()] == [(1, tools.digest, 3)]


def test_importing_the_same_again_makes_no_version(store, tools):
    changes = store.import_inventory(Inventory(reversed(tools.items)))
    assert not changes and changes.version.number == 1


def test_removal_needs_consent_and_has_a_preview(store, tools):
    newer = Inventory(
        [tools.items[0].model_copy(update={"category": "EDA"}), tools.items[1], Item(name="Qucs")]
    )
    preview = store.import_inventory(newer, dry_run=True)
    assert (names(preview.added), names(preview.removed)) == (["Qucs"], ["Acme, Inc. Sim"])
    assert [each.fields for each in preview.changed] == [{"category": ("PCB", "EDA")}]
    with pytest.raises(InputError, match=r"'Acme, Inc. Sim'.*--missing remove"):
        store.import_inventory(newer)
    assert store.load().digest == tools.digest

    assert not store.import_inventory(newer, missing="keep").removed
    assert store.import_inventory(newer, missing="remove").version.digest == newer.digest
    assert store.compare(1, 3).model_copy(update={"version": None}) == preview


def test_importing_again_keeps_what_edits_added(store, tools):
    with store.edit() as draft:
        draft.alias("KiCad", "KC")
        draft.retire("Acme", reason="Too slow", replacement="kicad")
        draft.mark("RouteWizard", "fabricated")
    newer = Inventory([tools.items[0].model_copy(update={"aliases": ("Pcbnew",)}), *tools.items[1:]])
    for _ in range(2):
        with pytest.warns(ClosedInventoryWarning, match="staying so: 'Acme, Inc. Sim'"):
            store.import_inventory(newer)
    latest = store.load()
    assert latest.get("KiCad").aliases == ("Pcbnew", "KC")
    assert latest.resolve("Acme").model_dump(include={"active", "retired_reason", "replacement"}) == {
        "active": False,
        "retired_reason": "Too slow",
        "replacement": "KiCad",
    }
    assert latest.fabricated == {"RouteWizard"}
    assert len(store.versions()) == 3


def test_the_file_may_claim_an_added_alias_or_a_marked_name(store, tools):
    with store.edit() as draft:
        draft.alias("KiCad", "KC")
        draft.mark("Qucs", "fabricated")
    store.import_inventory(Inventory([*tools, Item(name="KC"), Item(name="Qucs")]))
    assert store.load().resolve("KC").name == "KC"
    assert not store.load().fabricated


def test_the_file_may_undo_its_own_retirement(db):
    store = Store(db)
    store.import_inventory(Inventory([Item(name="a", active=False)]))
    store.import_inventory(Inventory([Item(name="a")]))
    assert store.load().get("a").active


@pytest.mark.parametrize("renamed", [Item(name="New", aliases=["Old"]), Item(name="New", id="Old")])
def test_a_rename_in_the_file_keeps_the_item(db, renamed):
    store = Store(db)
    store.import_inventory(Inventory.from_records(["Old"]))
    with store.edit() as draft:
        draft.alias("Old", "O")
    changes = store.import_inventory(Inventory([renamed]))
    assert (changes.added, changes.removed) == ((), ())
    assert (store.load().resolve("O").id, store.load().resolve("O").name) == ("Old", "New")


@pytest.mark.filterwarnings("ignore:Retired in the store")
def test_edits_survive_when_the_file_gains_ids(store, tools):
    with store.edit() as draft:
        draft.alias("KiCad", "KC")
        draft.retire("Acme", replacement="KiCad")
    store.import_inventory(Inventory(item.model_copy(update={"id": f"T{n}"}) for n, item in enumerate(tools)))
    assert store.load().resolve("KC").id == store.load().resolve("Acme").replacement == "T0"


def test_every_version_stays_readable(store, db, tools):
    with store.edit(note="why") as draft:
        draft.update("KiCad", name="KiCad 9", attributes={"price": None, "seats": 3})
    store.import_inventory(Inventory(), missing="remove")
    store.import_inventory(tools)
    history = store.versions()
    assert [each.items for each in history] == [3, 3, 0, 3] and history[1].note == "why"
    for each in history:
        assert (
            store.load(each.number).digest
            == Inventory.load(db, version=each.digest[:12]).digest
            == each.digest
        )
    assert store.load(2).get("KiCad").attributes == {
        "free": True,
        "platforms": ["Windows", "Linux"],
        "seats": 3,
    }
    with pytest.raises(InputError, match="no version 5"):
        store.load(5)


def test_an_edit_writes_only_the_rows_that_it_changes(store, db):
    with store.edit() as draft:
        draft.alias("KiCad", "KC")
    assert select(db, "select count(*) from grounding_items") == [(4,)]


def test_a_dry_run_previews_several_edits(store):
    with store.edit(dry_run=True) as draft:
        draft.add("Qucs")
        draft.alias("Qucs", "Qucs-S")
        draft.mark("Python", "ignored")
    assert draft.changes.added == (Item(name="Qucs", aliases=["Qucs-S"]),)
    assert (draft.changes.marked, draft.changes.version) == ({"Python": "ignored"}, None)
    assert len(store.versions()) == 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda draft: draft.add("Pcbnew"), "already stands for the item 'KiCad'"),
        (lambda draft: draft.add("Other", id="KiCad"), "belongs to 'KiCad'"),
        (lambda draft: draft.add(" "), "name"),
        (lambda draft: draft.add("Other", colour="red"), "colour"),
        (lambda draft: draft.alias("KiCad", "Acme"), "already stands"),
        (lambda draft: draft.alias("KiCadd", "K"), "Did you mean 'KiCad'"),
        (lambda draft: draft.unalias("KiCad", "K"), "not an alias"),
        (lambda draft: draft.update("KiCad", id="2"), "never changes"),
        (lambda draft: draft.retire("KiCad", replacement="Pcbnew"), "cannot replace"),
        (lambda draft: draft.mark("KiCad", "fabricated"), "is listed"),
    ],
)
def test_one_bad_edit_saves_none(store, tools, edit, message):
    with pytest.raises(InputError, match=message), store.edit() as draft:
        draft.add("Qucs")
        edit(draft)
    assert store.load().digest == tools.digest


def test_restoring_gives_the_old_digest_back(store, tools):
    with store.edit() as draft:
        draft.retire("KiCad", reason="Audit", replacement="Acme")
    with store.edit() as draft:
        draft.restore("KiCad")
    assert (draft.changes.version.number, draft.changes.version.digest) == (3, tools.digest)


def test_a_failure_in_mid_import_leaves_no_trace(store, db, tools):
    on_sqlite = "create trigger t before insert on grounding_items begin select raise(fail, 'disk full'); end"
    on_postgres = """create function f() returns trigger language plpgsql as $$ begin raise 'disk full'; end $$;
        create trigger t before insert on grounding_items for each row execute function f()"""
    execute(db, on_sqlite if is_sqlite(db) else on_postgres)
    with pytest.raises(ClosedInventoryError, match="disk full"):
        store.import_inventory(Inventory.from_records(["Qucs"]), missing="remove")
    assert store.load().digest == tools.digest and len(store.versions()) == 1


def test_concurrent_writers_lose_nothing(store):
    def add(number):
        with store.edit() as draft:
            draft.add(f"Tool {number}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(12)))
    assert (len(store.load()), len(store.versions())) == (15, 13)


def test_first_imports_at_once_make_one_store(db, tools):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Store(db).import_inventory(tools), range(4)))
    assert [each.digest for each in Store(db).versions()] == [tools.digest]


def edition(number):
    """From one edition to the next, items are removed, changed and added."""
    return Inventory(
        Item(name=f"tool{n}", description=f"edition {number}") for n in range(number, number + 6)
    )


def seen(inventory):
    return {(item.name, item.description) for item in inventory}


@contextmanager
def after_each_statement(action):
    """Interleave another connection's work with ours, at every point where the database allows it."""
    thread = get_ident()

    def interleave(*_):
        if get_ident() == thread:
            pool.submit(action).result()

    with ThreadPoolExecutor(1) as pool:
        sa.event.listen(sa.Engine, "after_cursor_execute", interleave)
        try:
            yield
        finally:
            sa.event.remove(sa.Engine, "after_cursor_execute", interleave)


def test_readers_see_the_old_inventory_at_every_step_of_an_import(db):
    Store(db).import_inventory(edition(0))
    reads = []
    with after_each_statement(lambda: reads.append(seen(Inventory.load(db)))):
        Store(db).import_inventory(edition(1), missing="remove")
    reads.append(seen(Inventory.load(db)))
    old = reads.count(seen(edition(0)))
    assert old > 3 and all(read == seen(edition(1)) for read in reads[old:]) and len(reads) > old


@postgres_only  # On SQLite the writer would wait for the reader's open statement.
def test_imports_at_every_step_of_a_read_do_not_blur_it(db):
    numbers = count()

    def import_next():
        Store(db).import_inventory(edition(next(numbers)), missing="remove")

    import_next()
    with after_each_statement(import_next):
        inventory = Inventory.load(db)
        read = seen(inventory)
    assert read in [seen(edition(number)) for number in range(1, next(numbers))]
    assert inventory.digest == Inventory(inventory.items).digest


@sqlite_only
def test_only_a_real_import_creates_a_file(db, tools):
    store = Store(db)
    for attempt in (
        store.load,
        store.versions,
        store.edit().__enter__,
        lambda: Inventory.load(f"sqlite:///{db}"),
    ):
        with pytest.raises(InputError, match="no database"):
            attempt()
    assert len(store.import_inventory(tools, dry_run=True).added) == 3
    assert not db.exists()


def test_a_newer_schema_is_refused(store, db, tools):
    execute(db, "update grounding_meta set schema_version = 2")
    for attempt in (store.load, lambda: store.import_inventory(tools)):
        with pytest.raises(InputError, match=r"schema version 2.*Upgrade"):
            attempt()


@sqlite_only  # The fixture is a SQLite dump.
def test_a_store_of_the_first_schema_opens_with_its_digests(db):
    execute(db, (Path(__file__).parent / "fixtures" / "store-1.sql").read_text(encoding="utf-8"))
    store = Store(db)
    assert [store.load(each.number).digest for each in store.versions()] == [
        v.digest for v in store.versions()
    ]
    assert store.load().resolve("KC").name == "KiCad" and store.load().fabricated == {"RouteWizard Pro"}
    with store.edit() as draft:
        draft.restore("Acme")
    assert draft.changes.version.number == 3


@pytest.fixture
def own(db):
    blob, zero = ("blob", "x'00'") if is_sqlite(db) else ("bytea", r"'\x00'")
    execute(
        db,
        f"""create table "order" (sku integer, label text, price real, free text, photo {blob});
        insert into "order" values (7, '007', 1.5, 'yes', {zero}), (8, '50% Off', null, 'no', null);""",
    )
    return db


def test_a_users_own_table_or_query(own):
    inventory = Inventory.load(own, table="order", columns={"id": "sku", "name": "label"})
    assert inventory.items == (
        Item(id="7", name="007", attributes={"price": 1.5, "free": True}),
        Item(id="8", name="50% Off", attributes={"free": False}),
    )
    query = """select label as name from "order" where label like '50%' or label = ':x';"""
    assert names(Inventory.load(own, query=query)) == ["50% Off"]


def test_a_store_sits_beside_a_users_tables(own, tools):
    Store(own).import_inventory(tools)
    assert Inventory.load(own).digest == tools.digest
    assert len(Inventory.load(own, table="order", columns={"name": "label"})) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": 'delete from "order"'}, "single SELECT"),
        ({"query": 'select 1 as name; drop table "order"'}, "one statement|no semicolon"),
        ({"query": 'with x as (select 1) delete from "order" returning label as name'}, "read-?only"),
        (
            {"query": 'with x as (delete from "order" returning label as name) select * from x'},
            "syntax error|read-only",
        ),
        ({"query": "select nope"}, "no such column|does not exist"),
        ({"table": "tools"}, "no table 'tools'. Its tables: order"),
        ({"table": "order"}, "no name column.*--column"),
    ],
)
def test_a_users_database_is_only_read(own, options, message):
    def contents():
        return own.read_bytes() if is_sqlite(own) else select(own, 'select * from "order"')

    before = contents()
    with pytest.raises(InputError, match=message):
        Inventory.load(own, **options)
    assert contents() == before


@pytest.mark.parametrize(
    "url", ["nosql://me:hunter2@h/db", "postgresql://me:a@hunter2@h/db", "postgresql://me:hunter2@h:x/db"]
)
def test_a_bad_url_does_not_show_its_password(url):
    with pytest.raises(InputError) as raised:
        Inventory.load(url)
    assert "hunter2" not in str(raised.value)


def test_a_missing_driver_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r"pip install .\.\[postgres\]"):
        Inventory.load(f"postgresql://me@/tools?host={tmp_path}")


@postgres_only
def test_a_refused_connection_gives_the_reason_without_the_password(db):
    with pytest.raises(ClosedInventoryError, match='"stranger" does not exist') as raised:
        Inventory.load(db.replace("tester@", "stranger:hunter2@"))
    assert "hunter2" not in str(raised.value)


def test_a_store_does_not_show_its_password():
    assert "hunter2" not in repr(Store("postgresql://me:hunter2@h/db?password=hunter2"))
