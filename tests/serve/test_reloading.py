import sqlite3
import threading
from contextlib import closing

import openai
import pytest

from grounding import Inventory, Store
from tests.fake_server import completion
from tests.serve.conftest import INVENTORY, eventually


def health(proxy):
    return proxy.http.get("/health").json()


def replace(path, text):
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def test_a_file_is_read_again_and_an_empty_one_is_refused(proxy, server, tmp_path):
    server.script(completion("You could try RouteWizard Pro."))
    replace(path := tmp_path / "tools.csv", "name\nKiCad\n")
    one = proxy(path, reload_every=0.02)
    assert one.chat().grounding["status"] == "rejected"
    replace(path, "name\nKiCad\nRouteWizard Pro\n")
    eventually(lambda: health(one)["items"] == 2)
    replace(path, "name,active\nKiCad,no\n")
    eventually(lambda: health(one)["status"] == "stale")
    outcome = one.chat().grounding
    assert (outcome["status"], outcome["inventory"]) == ("grounded", health(one)["inventory"])
    assert "empty" in health(one)["problem"]


def test_a_database_that_is_down_is_served_until_too_old(proxy, server, tmp_path):
    server.script(completion("Use KiCad."))
    path, away = tmp_path / "shop.db", tmp_path / "away.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE tools (name); INSERT INTO tools VALUES ('KiCad')")

    def start(**options):
        return proxy(lambda: Inventory.load(f"sqlite:///{path}", table="tools"), reload_every=0.05, **options)

    patient, strict, observing = start(), start(max_stale=1), start(max_stale=1, policy="observe")
    path.rename(away)
    eventually(lambda: health(strict)["status"] == "expired" and health(observing)["age_seconds"] > 1)
    assert (strict.http.get("/health").status_code, health(patient)["status"]) == (503, "stale")
    with pytest.raises(openai.InternalServerError, match="could not be read for over 1 s"):
        strict.chat()
    assert patient.chat().grounding["status"] == observing.chat().grounding["status"] == "grounded"
    with closing(sqlite3.connect(away)) as database:
        database.executescript("INSERT INTO tools VALUES ('Gerbv')")
    away.rename(path)
    eventually(lambda: (health(strict)["status"], health(strict)["items"]) == ("ok", 2))


def test_a_reading_that_hangs_holds_up_no_request(proxy, server):
    server.script(completion("Use KiCad."))
    readings, over = [], threading.Event()

    def load():
        readings.append(1)
        if len(readings) > 1 and over.wait():
            raise RuntimeError("password=hunter2")
        return INVENTORY

    one = proxy(load, reload_every=0.02)
    eventually(lambda: len(readings) > 1)
    assert one.chat().grounding["status"] == "grounded"
    over.set()
    eventually(lambda: health(one)["problem"] == "RuntimeError")


def test_two_proxies_follow_one_postgres_store(proxy, server, empty_postgres):
    server.script(completion("You could try RouteWizard Pro."))
    store = Store(url := empty_postgres())
    store.import_inventory(Inventory.from_records(["KiCad"]))
    proxies = [proxy(url, reload_every=0.05) for _ in range(2)]
    assert [each.chat().grounding["status"] for each in proxies] == ["rejected"] * 2
    version = store.import_inventory(Inventory.from_records(["KiCad", "RouteWizard Pro"])).version
    eventually(lambda: {health(each)["inventory"] for each in proxies} == {version.digest})
    assert [each.chat().grounding["status"] for each in proxies] == ["grounded"] * 2
