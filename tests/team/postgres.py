"""A real PostgreSQL in a folder of its own, which listens only on a socket in that folder."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg

from tests.support.waiting import eventually

OWNER = "owner"
_ACCESS = f"local all {OWNER} trust\nlocal all all scram-sha-256\n"


def find_programs():
    """The folder that holds `initdb` and `postgres`, or None."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in installed), default=None)


class Postgres:
    """`settings` are those of postgresql.conf."""

    def __init__(self, **settings):
        self.programs = find_programs()
        # A socket's path must be short, and PostgreSQL refuses to run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="cuecard-pg-", dir="/tmp"))
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.data = self.folder / "data"
        self.settings = {"listen_addresses": "", "unix_socket_directories": self.folder} | settings
        self.process = None
        self._numbers = itertools.count()

    def __enter__(self):
        options = ["-D", self.data, "-U", OWNER, "-E", "UTF8", "--locale=C", "--no-sync"]
        self.run("initdb", *options)
        (self.data / "pg_hba.conf").write_text(_ACCESS)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, user=self.user, capture_output=True)
        assert done.returncode == 0, done.stderr

    def start(self):
        if self.process:
            return
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        with open(self.folder / "log", "ab") as log:
            command = [self.programs / "postgres", "-D", self.data, *settings]
            self.process = subprocess.Popen(command, cwd=self.folder, user=self.user, stderr=log)
        eventually(self._answers)

    def stop(self):
        """Without a checkpoint, as in a crash."""
        if self.process:
            self.thaw()
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
            self.process = None

    def freeze(self):
        """Its sockets stay open, and nothing answers on them."""
        self._signal_all(signal.SIGSTOP)

    def thaw(self):
        if self.process:
            self._signal_all(signal.SIGCONT)

    def url(self, database, user=OWNER, password=""):
        login = f"{user}:{quote(password, safe='')}" if password else user
        return f"postgresql://{login}@/{database}?host={self.folder}"

    def sql(self, database, statement, *parameters):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, template="template1"):
        name = f"team{next(self._numbers)}"
        self.hang_up(template)
        self.sql("postgres", f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def replace(self, database, template="template1"):
        """As if it had been restored from the copy `template`, or else made anew."""
        self.sql("postgres", f"DROP DATABASE {database} WITH (FORCE)")
        self.sql("postgres", f"CREATE DATABASE {database} TEMPLATE {template}")

    def hang_up(self, database):
        sessions = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
        self.sql("postgres", sessions, database)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.sql("postgres", "SELECT 1")
        except psycopg.OperationalError:
            return False

    def _signal_all(self, number):
        self.process.send_signal(number)
        for child in psutil.Process(self.process.pid).children():
            try:
                child.send_signal(number)
            except psutil.NoSuchProcess:
                continue


def find_pgbouncer():
    return shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextlib.contextmanager
def transaction_pooler(postgres, database):
    """Runs PgBouncer with one connection to the database for all its clients. Yields its URL."""
    settings = postgres.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n{database} = host={postgres.folder} user={OWNER}\n"
        f"[pgbouncer]\nunix_socket_dir = {postgres.folder}\nlisten_port = 6432\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    command = [find_pgbouncer(), "--quiet", settings]
    with subprocess.Popen(command, cwd=postgres.folder, user=postgres.user) as process:
        try:
            eventually((postgres.folder / ".s.PGSQL.6432").exists)
            yield f"{postgres.url(database)}&port=6432"
        finally:
            process.terminate()
