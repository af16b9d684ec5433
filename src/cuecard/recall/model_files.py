"""Finds and downloads the embedding model. Only the CLI downloads; the manager reads a record."""

import json
import os
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from cuecard.edge.home import Home
from cuecard.errors import InvalidError, UnavailableError
from cuecard.files import write_atomically
from cuecard.masking import excerpt

NO_RUNTIME = (
    "Recall uses keywords only, because onnxruntime is not installed. Matches and guards work."
    " On an Intel Mac or macOS 13, install Cuecard with Python 3.13 to get it."
)

_RECORD = "models.json"
_TOKENIZER = "tokenizer.json"
# Smallest and quickest first.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_int8.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_PROBE_TIMEOUT_S = 5


@dataclass(frozen=True, slots=True)
class ModelFiles:
    tokenizer: Path
    weights: Path
    identity: str
    """Changes when the vectors would."""


@cache
def can_run_models() -> bool:
    """Return False where Cuecard was installed without ONNX Runtime, for lack of a wheel."""
    return find_spec("onnxruntime") is not None


def find_model(home: Home, name: str) -> ModelFiles | None:
    """Return the files of a folder or of a finished download, without using the network."""
    if not can_run_models():
        return None
    folder = os.path.expanduser(name) if _is_folder(name) else _downloads(home).get(name)
    return _files_in(Path(folder), name) if folder else None


def download_model(home: Home, name: str, progress: bool) -> None:
    """Fetch a model into the hub's cache, unless it is there already, and record where it is."""
    if not name or find_model(home, name):
        return
    if not can_run_models():
        raise UnavailableError(NO_RUNTIME)
    if _is_folder(name) or os.path.isdir(name):
        raise InvalidError(
            f"{name} is not the full path of a folder with {_TOKENIZER} and model.onnx."
            " Set recall.model to one, or to a name on the Hugging Face hub."
        )
    folder = _cached(name) or _fetch(name, progress)
    home.create()
    record = _downloads(home) | {name: str(folder)}
    write_atomically(home.path(_RECORD), json.dumps(record).encode())


def _is_folder(name: str) -> bool:
    return os.path.isabs(os.path.expanduser(name))


def _downloads(home: Home) -> dict[str, str]:
    try:
        record = json.loads(Path(home.path(_RECORD)).read_bytes())
        return {name: str(folder) for name, folder in record.items()}
    except (OSError, ValueError, AttributeError):
        return {}


def _files_in(folder: Path, name: str) -> ModelFiles | None:
    weights = next((folder / file for file in _WEIGHTS if os.path.isfile(folder / file)), None)
    if not weights or not os.path.isfile(folder / _TOKENIZER):
        return None
    info = weights.stat()
    version = info.st_mtime_ns if _is_folder(name) else folder.name
    return ModelFiles(folder / _TOKENIZER, weights, f"{name} {version} {info.st_size}")


def _cached(name: str) -> Path | None:
    # This is the hub client's first import, which is when it reads the variable.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(name, _TOKENIZER)
    except ValueError:
        raise InvalidError(
            f"{name!r} is not a model's name. Set recall.model to OWNER/NAME or to a folder."
        ) from None
    if isinstance(tokenizer, str) and _files_in(Path(tokenizer).parent, name):
        return Path(tokenizer).parent
    return None


def _fetch(name: str, progress: bool) -> Path:
    from urllib.request import getproxies

    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    def offers(file: str) -> bool:
        # One short request first, because a download retries for long when offline.
        try:
            get_hf_file_metadata(hf_hub_url(name, file), timeout=_PROBE_TIMEOUT_S)
        except HfHubHTTPError as error:
            if error.response.status_code in (401, 403, 404):
                return False
            raise
        return True

    if not progress:
        disable_progress_bars()
    try:
        weights = next(filter(offers, _WEIGHTS), None) if offers(_TOKENIZER) else None
        if weights:
            hf_hub_download(name, weights)
            return Path(hf_hub_download(name, _TOKENIZER)).parent
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        cause = " ".join(excerpt(f"{type(error).__name__}: {error}", 200).split())
        advice = "the proxy works" if getproxies().keys() - {"no"} else "you are online"
        raise UnavailableError(
            f"Could not download {name} ({cause}), so recall uses keywords only."
            f" Run `cuecard init` again when {advice}."
        ) from error
    raise UnavailableError(
        f"The Hugging Face hub offers no ONNX model named {name}, so recall uses keywords only."
        " Set recall.model to another name, or to a folder."
    )
