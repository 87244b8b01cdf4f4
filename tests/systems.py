"""Markers for the tests that are about a mechanism of one kind of system."""

import os
import sys

import pytest


def needs_posix(mechanism):
    return pytest.mark.skipif(os.name != "posix", reason=f"needs POSIX: {mechanism}")


def needs_linux(mechanism):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs Linux: {mechanism}")
