#!/bin/sh
# Install the real runtimes that tests/runtimes drives. Running it again changes nothing.
set -eu

dir=${ENSEMBLE_RUNTIMES_DIR:-$(cd "$(dirname "$0")/../.." && pwd)/.cache/runtimes}
packages="
@anthropic-ai/claude-code@2.1.358
@earendil-works/pi-coding-agent@1.10.0
@openai/codex@0.177.3
@google/gemini-cli@0.72.0
@opencode/cli@2.2.5
"

has() { command -v "$1" >/dev/null 2>&1; }
fail() { echo "setup.sh: $*" >&2; exit 1; }

# Pi needs Node 22.19.
node_is_recent() {
    has node && node -e '
        const [major, minor] = process.versions.node.split(".").map(Number);
        process.exit(major > 22 || (major === 22 && minor >= 19) ? 0 : 1)'
}

installed_version() {
    node -p 'require(process.argv[1]).version' "$dir/node_modules/$1/package.json" 2>/dev/null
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

for package in $packages; do
    if [ "$(installed_version "${package%@*}")" != "${package##*@}" ]; then
        # shellcheck disable=SC2086
        npm install --prefix "$dir" --save-exact --no-audit --no-fund $packages
        break
    fi
done

echo "Runtimes are ready in $dir"
