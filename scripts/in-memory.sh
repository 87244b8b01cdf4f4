#!/bin/sh
# Run a command with its temporary files in memory, where this machine has room for them there.
# There a sync costs nothing.
set -u

free_kb=$(df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 { print $4 }')
[ "${free_kb:-0}" -gt 4000000 ] && folder=$(mktemp -d /dev/shm/ensemble.XXXXXX) || exec "$@"
trap 'chmod -R u+rwX "$folder"; rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM

# Git's hooks must be able to run there.
printf '#!/bin/sh\n' > "$folder/probe" && chmod +x "$folder/probe"
"$folder/probe" 2>/dev/null && export TMPDIR="$folder"
"$@"
