"""A file system that can be filled."""
import shlex
from pathlib import Path

from harness import run


def on_small_disk(size, *words, before=":"):
    """Runs a command with a file system of its own at disk/, and brings the trace back."""
    Path("disk").mkdir()
    script = (f"mount -t tmpfs -o size={size} tmpfs disk && {before} && {shlex.join(words)}"
              " && { [ ! -s disk/luge.trace ] || cp disk/luge.trace .; }")
    return run("unshare", "--map-root-user", "--mount", "sh", "-c", script)
