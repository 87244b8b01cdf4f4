#!/bin/sh
# Install Debian's Chromium for the browser tests, unless one is on the PATH already.
set -eu

if ! command -v chromium >/dev/null; then
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core fonts-inter
fi
chromium --version
