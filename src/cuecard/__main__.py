"""The `cuecard` command."""

import sys


def main() -> None:
    # Hosts wait for the relay, and loading the CLI's libraries takes many times longer than it.
    if sys.argv[1:2] == ["mcp"] and "--help" not in sys.argv:
        from cuecard.edge import relay

        relay.main(None, sys.argv[2:])
    else:
        from cuecard.cli.main import run

        run()


if __name__ == "__main__":
    main()
