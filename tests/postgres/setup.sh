#!/bin/sh
# Installs Debian's PostgreSQL and PgBouncer where they are not found. The tests start their own.
set -eu
packages=
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 ||
    packages=postgresql
command -v pgbouncer >/dev/null || [ -x /usr/sbin/pgbouncer ] || packages="$packages pgbouncer"
[ -n "$packages" ] || exit 0
[ "$(id -u)" = 0 ] && elevate= || elevate=sudo
$elevate apt-get update -q
$elevate env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qy --no-install-recommends $packages
