name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      # The real-host tests run each host in a network namespace of its own.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make hosts platforms
      - run: make check

  installed:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m venv .venv
      - run: echo "PYTHON=.venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/python" >> "$GITHUB_ENV"
      - run: $PYTHON -m pip install ".[all]"
      - run: $PYTHON tests/platforms/end_to_end.py
