"""A real PostgreSQL server, reached only through a socket in a private folder."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.real_parts import library, program


@contextlib.contextmanager
def postgres_server():
    """Yields a function that empties the database and returns its URL."""
    library("psycopg", "install the postgres extra")
    # Debian keeps the server's programs off PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(program("initdb", "install PostgreSQL", also_in=debian))
    # PostgreSQL refuses to run as root, and nobody else may enter root's pytest folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="pg") as folder, (Path(folder) / "log").open("w+") as log:
        if user:
            shutil.chown(folder, user)
        where = {"cwd": folder, "user": user, "stdout": log, "stderr": log}
        create = "-D data -U tester --auth trust --encoding UTF8 --no-locale --no-sync"
        subprocess.run([initdb, *create.split()], check=False, **where)
        start = ["-D", "data", "-k", folder, "-c", "listen_addresses=", "-c", "fsync=off"]
        with subprocess.Popen([initdb.with_name("postgres"), *start], **where) as process:
            try:
                url = f"postgresql://tester@/postgres?host={folder}"
                with _connect(url, process, log) as admin:

                    def emptied():
                        admin.exec_driver_sql("drop schema public cascade; create schema public")
                        return url

                    yield emptied
            finally:
                process.send_signal(signal.SIGINT)


def _connect(url, process, log):
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(sa.exc.OperationalError):
            return engine.connect()
        time.sleep(0.05)
    pytest.fail(f"PostgreSQL did not start:\n{Path(log.name).read_text()[-2000:]}")
