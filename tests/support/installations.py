"""Further installations of the code under test, as an upgrade or a reinstall makes them."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import cuecard

PACKAGE = Path(cuecard.__file__).parent


def install_copy(folder, version=cuecard.__version__, base=sys.executable):
    """Return the interpreter and the package of a copy, in a virtual environment of its own."""
    subprocess.run([base, "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/*/site-packages"))
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(PACKAGE, site / "cuecard")
    edge = site / "cuecard" / "edge" / "__init__.py"
    if version != cuecard.__version__:
        edge.write_text(edge.read_text().replace(cuecard.__version__, version))
    return folder / "bin" / "python", site / "cuecard"
