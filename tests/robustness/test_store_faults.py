"""An import that is killed, or runs out of disk, leaves the store whole."""

import random
import subprocess
import sys
import time

import pytest

from grounding import Inventory, Store

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX signals and limits.")
ITEMS = 400
IMPORTING = f"""
import itertools, resource, signal, sys
from grounding import ClosedInventoryError, Inventory, Store

store, room = Store(sys.argv[1]), int(sys.argv[2])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
for turn in itertools.count():
    mark = f"{{sys.argv[3]}}-{{turn}}"
    items = Inventory.from_records({{"name": f"Tool {{n}}", "description": mark}} for n in range({ITEMS}))
    try:
        print(store.import_inventory(items).version.digest, flush=True)
    except ClosedInventoryError as error:
        sys.exit(f"Refused: {{error}}")
"""


def importer(path, label, room=2**40):
    command = [sys.executable, "-c", IMPORTING, path, str(room), label]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def assert_whole(path, acknowledged):
    store = Store(path)
    versions = store.versions()
    assert set(acknowledged) <= {version.digest for version in versions}
    latest = store.load()
    assert (len(latest), len({item.description for item in latest})) == (ITEMS, 1)
    assert latest.digest == versions[-1].digest


def test_two_importers_killed_at_random_lose_nothing_acknowledged(tmp_path):
    chooser, acknowledged = random.Random(0), []
    for round in range(3):
        pair = [importer(tmp_path / "tools.db", f"{round}{side}") for side in "ab"]
        try:
            acknowledged += [each.stdout.readline().strip() for each in pair]
            time.sleep(chooser.uniform(0, 0.3))
        finally:
            for each in pair:
                each.kill()
        for each in pair:
            acknowledged += each.communicate()[0].split("\n")[:-1]
        assert_whole(tmp_path / "tools.db", acknowledged)


def test_a_reader_recovers_from_a_writer_that_died_in_mid_commit(tmp_path):
    store = Store(tmp_path / "tools.db")
    store.import_inventory(Inventory.from_records(f"Tool {n}" for n in range(ITEMS)))
    dying = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA cache_size = 1');"
        "db.execute('CREATE TABLE filler (x)'); db.executemany('INSERT INTO filler VALUES (?)', [['x' * 999]] * 999);"
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dying, tmp_path / "tools.db"], check=True)
    assert (tmp_path / "tools.db-journal").exists()
    assert_whole(tmp_path / "tools.db", [])


def test_a_full_disk_is_an_error_and_the_last_version_stands(tmp_path):
    out, err = importer(tmp_path / "tools.db", "a", room=400_000).communicate(timeout=300)
    assert err.startswith("Refused: ") and out
    assert_whole(tmp_path / "tools.db", out.split())
