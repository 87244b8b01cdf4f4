"""JSON, YAML, times and encodings."""
