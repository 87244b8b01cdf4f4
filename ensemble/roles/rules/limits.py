"""Bounds on what a role file may cost to read."""

ROLE_FILE_BYTES_MAX = 1024 * 1024
FRONTMATTER_CHARS_MAX = 64 * 1024
FRONTMATTER_DEPTH_MAX = 32
# One per value plus one per character, with every alias counted as a full copy.
FRONTMATTER_EXPANDED_MAX = 4 * FRONTMATTER_CHARS_MAX
# The shortest limits among the targets: those of an Agent Skill.
NAME_CHARS_MAX = 64
SKILL_DESCRIPTION_CHARS_MAX = 1024
QUOTE_CHARS_MAX = 80
