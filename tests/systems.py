"""Markers for the tests that are about a mechanism of one kind of system."""

import os
import sys
from pathlib import Path

import pytest

# On PYTHONPATH, it hides `/proc` from ensemble.
WITHOUT_PROC = Path(__file__).parent / "system" / "without_proc"


def needs_posix(mechanism):
    return pytest.mark.skipif(os.name != "posix", reason=f"needs POSIX: {mechanism}")


def needs_linux(mechanism):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs Linux: {mechanism}")


def needs_windows(mechanism):
    return pytest.mark.skipif(os.name != "nt", reason=f"needs Windows: {mechanism}")


def import_posix(name):
    """Give a module that Windows lacks, or skip the test that asks for it."""
    return pytest.importorskip(name, reason=f"needs POSIX: {name}")
