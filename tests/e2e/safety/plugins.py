"""Builds and places the libraries that the tests load."""
import shutil
from pathlib import Path

from harness import build_library

from .verdict import SOURCES


def plugin(name="in_plugin", *flags, **settings):
    return build_library(SOURCES / "plugin.c", f"-DNAME={name}", *flags, name=f"lib{name}.so",
                         **settings)


def place(file, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(file, path)).resolve()
