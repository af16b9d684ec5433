import shutil
import subprocess
import sys
from pathlib import Path

from cuecard.cards.store import CardStore
from cuecard.clock import system_clock
from cuecard.learnings import api as learnings
from cuecard.schema.cards import Learn
from cuecard.storage.opening import MIGRATIONS, applied_migrations, open_database
from tests.support.waiting import eventually
from tests.support.writers import integrity, write_under_kills

ENDLESS = """
    DELETE FROM cards;
    CREATE TABLE filler AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1e8) SELECT i FROM n;
"""
OPEN = """
import sys; from pathlib import Path; from cuecard.storage.opening import open_database
open_database(sys.argv[1], Path(sys.argv[2]), backups=Path(sys.argv[3]))
"""


def test_every_acknowledged_card_survives_kills(client, home, project):
    """`make soak` does the same with 200 cards for each writer."""
    saved, kills = write_under_kills(home, project, writers=8, cards_each=15, kill_every=20)
    assert kills >= 2
    assert {card.id: card.summary for card in client.list(limit=1000).cards} == saved
    assert len(saved) == 120
    for card, summary in saved.items():
        assert client.recall(summary.split()[-1]).cards[0].id == card
    client.manager_stop()
    assert integrity(home.store) == "ok"


def test_a_kill_during_a_migration_leaves_the_store_and_a_backup_whole(app, home, user, tmp_path):
    card = learnings.learn(app.call(user), Learn(summary="A fact")).id
    app.close()
    folder = shutil.copytree(MIGRATIONS / "store", tmp_path / "migrations")
    (folder / "900_next.sql").write_text(ENDLESS)
    journal = Path(f"{home.store}-wal")
    with subprocess.Popen([sys.executable, "-c", OPEN, home.store, folder, home.backups]) as child:
        try:
            eventually(lambda: journal.exists() and journal.stat().st_size > 1_000_000)
        finally:
            child.kill()
    (folder / "900_next.sql").write_text("CREATE TABLE filler (i);")
    for path in (Path(home.backups, "before-900_next.db"), Path(home.store)):
        database = open_database(str(path), folder, backups=tmp_path / "more")
        assert CardStore(database, system_clock).require(card).summary == "A fact"
        assert "900_next" in applied_migrations(database.connection)
        database.close()
