import os
import shutil
import socket
import subprocess
import sys

import pytest

from cuecard.errors import InvalidError, UnavailableError
from cuecard.recall.encoder import Encoder
from cuecard.recall.model_files import can_run_models, download_model, find_model


def test_keywords_serve_until_a_download_is_noticed(library, model_folder):
    library.recall.start()
    ranking = library.search("pnpm")
    assert ranking.hits
    assert "cuecard init" in ranking.degraded
    download_model(library.home, library.settings.get().recall.model, progress=False)
    library.recall.wake()
    library.wait_until(lambda state: state.ready and not state.pending)
    assert library.search("pnpm").degraded == ""


def test_changing_the_model_embeds_every_card_again(hybrid, model_folder, tmp_path, monkeypatch):
    read, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda *args: read.append(args[1]) or embed(*args))
    other = shutil.copytree(model_folder, tmp_path / "other")
    hybrid.settings.set("recall.model", str(other))
    hybrid.wait_until(lambda state: state.ready and not state.pending)
    assert {card.summary for card in hybrid.cards.each("project:p")} <= set(read)


def test_an_empty_setting_turns_the_model_off(hybrid):
    hybrid.settings.set("recall.model", "")
    hybrid.wait_until(lambda _: not hybrid.ids("how do we represent currency amounts?"))
    assert "keywords only" in hybrid.search("pnpm").degraded


def test_a_broken_model_is_reported_and_keywords_go_on(library, model_folder, tmp_path):
    shutil.copy(model_folder / "tokenizer.json", tmp_path)
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    library.settings.set("recall.model", str(tmp_path))
    library.recall.start()
    library.wait_until(lambda state: "could not be loaded" in state.problem and not state.pending)
    assert library.ids("install dependencies with npm", "prompt") == ["pnpm"]


def test_a_folder_needs_no_download(empty, model_folder):
    download_model(empty.home, str(model_folder), progress=False)
    assert find_model(empty.home, str(model_folder)).weights.is_file()


@pytest.mark.parametrize("name", ["/no/such/folder", "not a name", "a/b/c"])
def test_a_name_that_is_no_model_is_refused(empty, name):
    with pytest.raises(InvalidError, match=r"recall\.model"):
        download_model(empty.home, name, progress=False)


def test_offline_is_one_line_with_the_next_step(tmp_path):
    code = (
        "from cuecard.edge.home import Home; from cuecard.recall.model_files import download_model;"
        f"download_model(Home({str(tmp_path)!r}), 'some/model', False)"
    )
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        env = os.environ | {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path), "no_proxy": "*"}
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "UnavailableError: Could not download some/model" in done.stderr.splitlines()[-1]
    assert "Retrying" not in done.stderr


def test_loading_the_model_starts_no_telemetry(model_folder, user_home):
    """ONNX Runtime's uploader would leave a device id and a queue of events in the home folder."""
    script = (
        "import sys; from cuecard.edge.home import Home;"
        "from cuecard.recall import encoder, model_files;"
        "encoder.Encoder(model_files.find_model(Home(), sys.argv[1]))"
    )
    subprocess.run(
        [sys.executable, "-c", script, model_folder], env={"HOME": user_home}, check=True
    )
    assert list(user_home.rglob("*onnxruntime*")) == []


def test_an_idle_model_is_unloaded_and_the_next_cue_gets_the_same_cards(hybrid):
    encoder = hybrid.recall._worker.encoder
    before = hybrid.search("which hue for a button?").hits
    hybrid.settings.set("recall.unload_minutes", 0.001)
    hybrid.recall.wake()
    hybrid.wait_until(lambda state: state.ready and not encoder.is_loaded)
    encoder.start_blend.cache_clear()

    after = hybrid.search("which hue for a button?")

    assert "colour" in [hit.id for hit in before]
    assert (after.hits, after.degraded) == (before, "")


def test_without_onnxruntime_keywords_serve_and_say_why(library, model_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    can_run_models.cache_clear()
    try:
        library.settings.set("recall.model", str(model_folder))
        library.recall.start()
        ranking = library.search("pnpm")
        assert ranking.hits
        assert "onnxruntime is not installed" in ranking.degraded
        with pytest.raises(UnavailableError, match="onnxruntime is not installed"):
            download_model(library.home, "some/model", progress=False)
    finally:
        can_run_models.cache_clear()
