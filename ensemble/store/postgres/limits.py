"""The waits and sizes of a shared ledger."""

ANSWER_SECONDS = 3.0
HOOK_ANSWER_SECONDS = 1.0
HOOK_PAUSE_SECONDS = 30.0
RETRY_PAUSE_SECONDS = 2.0
FROZEN_WRITER_SECONDS = 5.0
FROZEN_READER_SECONDS = 20.0
REPLICA_WAIT_SECONDS = 1.0
HEARTBEAT_SECONDS = 10.0
RECONNECT_SECONDS = 0.5
NAME_RENEWAL_SECONDS = 60.0
NAME_SECONDS = 1800.0
DOUBT_SECONDS = 3600.0
SLOWEST_BYTES_PER_SECOND = 256 * 1024
WRITE_ATTEMPTS_MAX = 3
IDLE_SESSIONS_MAX = 4
PROJECT_CHARS_MAX = 128

PAGE_BYTES = 512 * 1024
# The server cannot time out while it is blocked sending to a frozen client. An answer this
# small fits into the socket's buffers, so under the project's lock it never is.
LOCKED_PAGE_BYTES = 32 * 1024


# Longer than a listener's heartbeat, so that the replica stays fresh enough while one runs.
LAG_SECONDS = 15.0
