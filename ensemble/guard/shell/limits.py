"""The bounds that keep reading a command line linear in its length."""

# Subshells, substitutions, `bash -c` and wrappers within each other.
NESTING_MAX = 16
# Linux refuses a longer path.
PATH_CHARS_MAX = 4096
VARIABLES_MAX = 64
# Each name that may be an alias of git's is a question to git.
ALIASES_MAX = 8
# What variables and braces may add to one command line, in all.
EXPANSION_CHARS_MAX = 65_536
# What the further rounds of its loops may add.
LOOP_CHARS_MAX = 65_536
