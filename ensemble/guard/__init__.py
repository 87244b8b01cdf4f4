"""Before a tool call: claims, commits, and what needs the user's consent."""
