import pytest

from tests.support.real_parts import require
from tests.team.members import Member, make_clone
from tests.team.postgres import Postgres, find_programs


@pytest.fixture(scope="session")
def shared_postgres():
    require(find_programs(), "PostgreSQL")
    with Postgres(fsync="off", shared_buffers="16MB") as server:
        yield server


@pytest.fixture
def postgres(shared_postgres):
    """Runs again after the test, whatever the test did to it."""
    yield shared_postgres
    shared_postgres.thaw()
    shared_postgres.start()


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def url(postgres, database):
    return postgres.url(database)


@pytest.fixture
def on_server(postgres, database):
    """Everything in the team's tables, as one text."""

    def read():
        tables = [f"SELECT * FROM cuecard.{table}" for table in ("shelves", "cards")]
        return str([postgres.sql(database, query) for query in tables])

    return read


@pytest.fixture
def member(tmp_path, url):
    members = []

    def make(name, project=None, **options):
        project = project or make_clone(tmp_path / name / f"{name}-shop")
        members.append(Member(name, tmp_path / name, url, project, **options))
        return members[-1]

    yield make
    for each in members:
        each.app.close()


@pytest.fixture
def ada(member):
    ada = member("ada")
    ada.connect()
    return ada


@pytest.fixture
def bo(member, ada):
    bo = member("bo")
    bo.connect()
    return bo


@pytest.fixture
def card(ada, bo):
    """The id of a card that Ada wrote and both hold."""
    card = ada.learn("Deploy with make ship", detail="It runs the migrations first.")
    ada.sync()
    bo.sync()
    return card
