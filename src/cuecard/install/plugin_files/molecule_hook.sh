#!/bin/sh
# Passes the event to Cuecard's hook. The plugin travels between machines, so it finds the home here.
home="${XDG_DATA_HOME:-$HOME/.local/share}/cuecard"
[ "$(uname)" = Darwin ] && home="$HOME/Library/Application Support/cuecard"
home="${CUECARD_HOME:-$home}"
# The first start puts the hook in place.
[ -f "$home/bin/cuecard_hook.py" ] || cuecard manager start </dev/null >/dev/null
exec "$home/bin/python" -I -S "$home/bin/cuecard_hook.py" claude
