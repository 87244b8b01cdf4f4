name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  quick:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.10", "3.14"]
    steps:
      # The tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install -e ".[dev]"
      # The suites that are left out need more than Python and git.
      - run: >-
          python -m pytest -q -rs -n auto
          --ignore=tests/package --ignore=tests/runtimes --ignore=tests/browser
          --ignore=tests/postgres --ignore=tests/windows --ignore=tests/helper
        env:
          PYTHONUTF8: "1"
