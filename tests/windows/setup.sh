#!/bin/sh
# Install Wine, Windows CPython with the project's dependencies, PowerShell 7, actionlint and FUSE.
# Running it again changes nothing.
set -eu

top=$(cd "$(dirname "$0")/../.." && pwd)
dir=${ENSEMBLE_WINDOWS_DIR:-$top/.cache/windows}
# Python 3.12 aborts under Wine 8.
python_version=3.11

has() { command -v "$1" >/dev/null 2>&1; }
fail() { echo "setup.sh: $*" >&2; exit 1; }

[ "$(uname -sm)" = "Linux x86_64" ] || fail "this suite runs Wine, on Linux for x86-64"
has micromamba || fail "put micromamba on PATH, then run this again"
mkdir -p "$dir"
dir=$(cd "$dir" && pwd)

if ! has wine || ! /usr/bin/python3 -c "import fusepy" 2>/dev/null; then
    has apt-get || fail "install Wine and python3-fusepy, then run this again"
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        wine wine64 python3-fusepy
fi

if [ ! -x "$dir/tools/bin/pwsh" ] || [ ! -x "$dir/tools/bin/actionlint" ]; then
    micromamba create -q -y -p "$dir/tools" -c conda-forge powershell actionlint
fi

if [ ! -f "$dir/python/python.exe" ]; then
    micromamba create -q -y -p "$dir/python" --platform win-64 -c conda-forge \
        "python=$python_version"
fi
# Wine would take this folder for Python's own `Lib`.
rm -rf "$dir/python/lib"

# pip judges a dependency's markers by the system that it runs on, so these are stripped here.
wanted=$(sed -n '/^dependencies = \[/,/^\]/s/^ *"\([^";]*\).*/\1/p' "$top/pyproject.toml")
wanted=$(printf '%s\n' "$wanted" pip colorama pytest)
if [ "$wanted" != "$(cat "$dir/python/wanted.txt" 2>/dev/null)" ]; then
    echo "$wanted" | python3 -m pip install -q --upgrade --no-warn-conflicts -r /dev/stdin \
        --target "$dir/python/Lib/site-packages" \
        --platform win_amd64 --python-version "$python_version" --only-binary :all:
    python3 -m compileall -qq "$dir/python/Lib" || true
    echo "$wanted" >"$dir/python/wanted.txt"
fi

if [ ! -f "$dir/prefix/.ready" ]; then
    mkdir -p "$dir/home"
    export HOME="$dir/home" WINEPREFIX="$dir/prefix" WINEDEBUG=-all
    export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
    # Wine's services would inherit the caller's pipes, and keep them open.
    { wineboot -i && winecfg -v win10 && wineserver -w; } </dev/null >/dev/null 2>&1 ||
        fail "Wine could not make its prefix in $dir/prefix"
    touch "$dir/prefix/.ready"
fi

echo "Windows CPython is ready in $dir"
