"""What many tests need."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
GEESE = [sys.executable, "-m", "geese_swarm"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def geese(*arguments, timeout=300, **options):
    """Run the command as a user does."""
    command = [*GEESE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def refusal(result):
    """The one message with which a command refused a user's mistake."""
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr
