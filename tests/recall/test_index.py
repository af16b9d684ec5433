import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cuecard.recall.encoder import Encoder
from cuecard.schema.fixes import Fix


def test_importing_recall_loads_no_model_library():
    code = "import sys, cuecard.recall.model_files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"} & set(loaded)


def test_the_next_search_sees_every_kind_of_change(library):
    library.add("a", "Quokkas guard the cache")
    assert library.ids("quokka") == ["a"]
    library.cards.revise("a", {"summary": "Wombats guard the cache"})
    assert (library.ids("quokka"), library.ids("wombat")) == ([], ["a"])
    library.cards.revise("a", {"status": "retired"})
    assert library.ids("wombat") == []
    library.cards.revise("a", {"status": "active", "scope": "user"})
    assert (library.ids("wombat"), library.ids("wombat", shelves=["user"])) == ([], ["a"])


def test_a_proven_fix_is_recalled_and_a_draft_is_not(library):
    fix = Fix(failed="make", signature="s", worked="make -j1")
    library.add("draft", "Quokka one", status="draft", fix=fix)
    library.add("proven", "Quokka two", fix=fix, on_error=["wombat not found"])
    assert library.ids("quokka") == library.ids("wombat") == ["proven"]


def test_a_new_card_has_its_vector_for_the_next_search(hybrid):
    hybrid.add("new", "The office dog is called Biscuit")
    ranking = hybrid.search("what is our puppy's name?")
    assert ([hit.id for hit in ranking.hits][:1], ranking.degraded) == (["new"], "")


def test_a_bulk_backlog_is_left_to_the_background_and_hides_no_retirement(library):
    assert library.ids("pnpm") == ["pnpm"]
    library.add_many({f"n{n}": f"Bulk quokka {n}" for n in range(300)})
    library.cards.revise("pnpm", {"status": "retired"})
    assert (library.ids("quokka"), library.ids("pnpm")) == ([], [])
    assert library.recall.embeddings().pending == 301
    library.recall.start()
    library.wait_until(lambda state: not state.pending)
    assert library.search("quokka").matched == 300


def test_a_backlog_is_reported_until_it_is_embedded(hybrid):
    hybrid.add_many({f"n{n}": f"Bulk quokka {n}" for n in range(200)})
    assert hybrid.recall.embeddings().pending > 0
    assert "indexes" in hybrid.search("quokka").degraded
    hybrid.wait_until(lambda state: not state.pending)
    assert hybrid.search("quokka").degraded == ""


def test_embedding_starts_by_itself_once_a_bulk_has_arrived(hybrid):
    hybrid.add_many({f"n{n}": f"Bulk quokka {n}" for n in range(2500)})
    hybrid.wait_until(lambda state: state.pending < 2400)
    assert hybrid.search("quokka").matched == 2500


def test_vectors_outlive_a_restart_and_an_edit_that_keeps_the_text(hybrid, monkeypatch):
    read, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda *args: read.append(args[1]) or embed(*args))
    card = hybrid.cards.revise("cents", {"impact": 0.9})
    hybrid.restart()
    hybrid.use_model(hybrid.settings.get().recall.model)
    assert hybrid.ids("how do we represent currency amounts?")[:1] == ["cents"]
    assert read
    assert card.summary not in read


def test_a_purge_leaves_no_trace(hybrid):
    hybrid.add_many({f"n{n}": f"Neighbour zq{n}word" for n in range(40)})
    hybrid.add("secret", "The launch codename is zqxylophant")
    assert hybrid.ids("zqxylophant")[0] == "secret"

    def traces():
        return [f for f in Path(hybrid.home.root).glob("index.db*") if b"xyloph" in f.read_bytes()]

    assert traces()
    hybrid.cards.purge("secret")
    hybrid.recall.scrub()
    assert not traces()
    assert hybrid.ids("pnpm") == ["pnpm"]


@pytest.mark.parametrize("start", [0, 4096, 5 * 4096])
def test_a_damaged_index_is_rebuilt(library, start):
    assert library.ids("pnpm") == ["pnpm"]
    library.restart()
    with open(library.home.index, "r+b") as file:
        file.seek(start)
        file.write(b"\xff" * (os.path.getsize(library.home.index) - start))
    assert library.ids("pnpm") == ["pnpm"]


def test_damage_to_the_store_is_not_blamed_on_the_index(library):
    page = library.cards.database.value("SELECT rootpage FROM sqlite_master WHERE name = 'cards'")
    library.restart()
    with open(library.home.store, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(sqlite3.DatabaseError, match="malformed"):
        library.search("pnpm")
    assert not library.recall.wait_for_keywords(60)


def test_a_replaced_store_gets_a_new_index(library):
    assert library.ids("pnpm") == ["pnpm"]
    library.close()
    os.unlink(library.home.store)
    library.restart()
    library.add_many({f"n{n}": f"Quokka {n}" for n in range(20)})
    assert library.search("quokka").matched == 20


def test_a_restored_backup_gets_a_new_index(library, tmp_path):
    library.restart()
    shutil.copy(library.home.store, tmp_path / "backup")
    library.cards.revise("pnpm", {"summary": "Use yarn"})
    assert library.ids("yarn") == ["pnpm"]
    library.close()
    shutil.copy(tmp_path / "backup", library.home.store)
    library.restart()
    assert (library.ids("yarn"), library.ids("pnpm")) == ([], ["pnpm"])


def test_threads_find_what_they_just_stored(hybrid):
    def store_and_find(number):
        word = "zq" + "".join("bcdfghjklm"[int(digit)] for digit in f"{number:03}")
        hybrid.add(f"n{number}", f"Remember {word}")
        return f"n{number}" in hybrid.ids(word)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(store_and_find, range(60)))
