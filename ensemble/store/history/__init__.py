"""Looking over the whole journal: listings, search, checks and redaction."""
