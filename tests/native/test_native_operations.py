"""Kernels' machine operations give the same results on this CPU and on one with no extensions."""

import os
import subprocess
import sys

from support import native_operations
from support.pages import TESTS


def test_scalars():
    native_operations.check_scalars()


def test_lanes():
    native_operations.check_lanes()


def test_both_on_a_generic_cpu():
    script = "from support import native_operations as n; n.check_scalars(); n.check_lanes()"
    environment = os.environ | {"KT_CODER_CPU": "generic"}
    subprocess.run([sys.executable, "-c", script], cwd=TESTS, env=environment, check=True)
