"""Looking back: briefs, reports, searches, and taking text out again."""
