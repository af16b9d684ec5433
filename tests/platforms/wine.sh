#!/usr/bin/env bash
# Installs Cuecard into a virtual environment of Python for Windows, under Wine, and runs
# end_to_end.py there with no network. Needs root, micromamba and Debian's wine, wine64, iproute2
# and binutils. Usage: wine.sh UV
set -euo pipefail
cd "$(dirname "$0")/../.."
uv=$1
work=$PWD/.tools/wine

if [[ ! -e $work/python/bcryptprimitives.dll ]]; then
  micromamba create -q -y -p "$work/python" --platform win-64 -c conda-forge python=3.11
  # Rust's libraries need this one function, which Wine 8 lacks.
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$work/b.def"
  as /dev/null -o "$work/b.o"
  objcopy -O pe-x86-64 -R .note.gnu.property "$work/b.o"
  ld -m i386pep --shared -e 0 -o "$work/python/bcryptprimitives.dll" "$work/b.o" "$work/b.def"
fi

rm -rf "$work/venv" "$work"/*.whl
"$uv" build --quiet --wheel --out-dir "$work"
"$uv" pip install --quiet --python-platform windows --python-version 3.11 \
  --constraints constraints.txt --target "$work/venv/Lib/site-packages" -r pyproject.toml

export HOME=$work WINEPREFIX=$work/prefix WINEDEBUG=-all LANG=C.UTF-8
export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=;ucrtbase=n,b'
unshare -n bash -c '
  set -eo pipefail
  ip link set lo up
  trap "wineserver -k" EXIT
  # Python under Wine needs pipes for its standard streams.
  python() { : | wine "$@" 2>&1 | cat; }
  wine winecfg -v win10
  python "$HOME/python/python.exe" -m venv "Z:$HOME/venv"
  python "$HOME/venv/Scripts/python.exe" -m pip install -q --no-index "Z:$(echo "$HOME"/*.whl)"
  python "$HOME/venv/Scripts/python.exe" tests/platforms/end_to_end.py
'
