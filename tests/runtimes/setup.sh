#!/bin/sh
# Install the real runtimes, a recent git and the hook managers that tests/runtimes drives.
# Running it again changes nothing.
set -eu

dir=${ENSEMBLE_RUNTIMES_DIR:-$(cd "$(dirname "$0")/../.." && pwd)/.cache/runtimes}
packages="
@anthropic-ai/claude-code@2.1.358
@earendil-works/pi-coding-agent@1.10.0
@openai/codex@0.177.3
@google/gemini-cli@0.72.0
@opencode/cli@2.2.5
"
hook_managers="husky@9.1.7 lefthook@2.3.3 lint-staged@17.7.1"
pre_commit_version=4.7.0
# Recent enough for reftable, relative worktree paths and configured hooks.
git_version=2.56.0

has() { command -v "$1" >/dev/null 2>&1; }
fail() { echo "setup.sh: $*" >&2; exit 1; }

# Pi needs Node 22.19.
node_is_recent() {
    has node && node -e '
        const [major, minor] = process.versions.node.split(".").map(Number);
        process.exit(major > 22 || (major === 22 && minor >= 19) ? 0 : 1)'
}

install_packages() {
    prefix=$1
    shift
    for package in "$@"; do
        manifest=$prefix/node_modules/${package%@*}/package.json
        found=$(node -p 'require(process.argv[1]).version' "$manifest" 2>/dev/null) || found=
        if [ "$found" != "${package##*@}" ]; then
            npm install --prefix "$prefix" --save-exact --no-audit --no-fund "$@"
            return
        fi
    done
}

mkdir -p "$dir"
dir=$(cd "$dir" && pwd)
PATH=$dir/node/bin:$PATH

missing=
has tmux || missing="$missing tmux"
has bwrap || missing="$missing bubblewrap"
has socat || missing="$missing socat"
if [ -n "$missing" ]; then
    has apt-get || fail "install$missing with your package manager, then run this again"
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
fi

if ! node_is_recent; then
    has micromamba || fail "put Node 22.19 or later, or micromamba, on PATH, then run this again"
    micromamba create -q -y -p "$dir/node" -c conda-forge 'nodejs>=22.19,<23'
    hash -r
fi

# shellcheck disable=SC2086
install_packages "$dir" $packages

# These have folders of their own, so that only the tests that ask for them find them on PATH.
mkdir -p "$dir/managers"
# lefthook's own install script would put hooks into the repository around this folder.
# shellcheck disable=SC2086
(export npm_config_ignore_scripts=true && install_packages "$dir/managers" $hook_managers)

if [ "$("$dir/pre-commit/bin/pre-commit" --version 2>/dev/null)" != "pre-commit $pre_commit_version" ]; then
    python3 -m venv --clear "$dir/pre-commit"
    "$dir/pre-commit/bin/python" -m pip install -q "pre-commit==$pre_commit_version"
fi

if [ "$("$dir/git/bin/git" --version 2>/dev/null)" != "git version $git_version" ]; then
    has micromamba || fail "put micromamba on PATH, or install git $git_version in $dir/git"
    micromamba create -q -y -p "$dir/git" -c conda-forge "git=$git_version"
fi

echo "Runtimes are ready in $dir"
