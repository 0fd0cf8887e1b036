import pytest

from inventory import Inventory, Store

TOOLS = """\
name,description,category,aliases,price,free,platforms
KiCad,"PCB design, with a router",PCB,KiCad EDA|Pcbnew,0,yes,Windows|Linux
Café CAD,Düsseldorf’s favourite,PCB,,1299.5,no,Windows
"Acme, Inc. Sim",Circuit simulator,Simulation,Acme,49.99,no,Linux|macOS
"""


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def tools_csv(write):
    return write("tools.csv", TOOLS)


@pytest.fixture
def tools(tools_csv):
    return Inventory.load(tools_csv)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "tools.db"


@pytest.fixture
def store(db, tools):
    store = Store(db)
    store.import_inventory(tools)
    return store
