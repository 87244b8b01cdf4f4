"""Before a tool call: claims, leases, and what needs the user's consent."""
