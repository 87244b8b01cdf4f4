#!/usr/bin/env bash
# Run a part of the quick suite on the oldest and the newest supported Python.
# An interpreter comes from PATH or pyenv, or else from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

find_python() {
    local candidate
    for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python \
        "$PWD/.cache/python-$1/bin/python"; do
        if "$candidate" -c 'import sqlite3, venv' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    micromamba create -q -y -p "$PWD/.cache/python-$1" -c conda-forge "python=$1" >&2
    echo "$PWD/.cache/python-$1/bin/python"
}

for version in 3.10 3.14; do
    python=$(find_python "$version")
    make portable PYTHON="$python" VENV=".venv-$version"
done
