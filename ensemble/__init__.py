"""A file-backed ledger through which coding agents hand work to each other."""

__version__ = "0.2.0"
