#!/bin/sh
# Installs Debian's PostgreSQL where no server program is found. The tests start their own.
set -eu
if command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then
    exit 0
fi
[ "$(id -u)" = 0 ] && elevate= || elevate=sudo
$elevate apt-get update -q
$elevate env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qy --no-install-recommends postgresql
