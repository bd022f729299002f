"""Separate debug files. Wherever gdb finds a function's name and line, so must luge."""
import re
import shutil
from pathlib import Path

import pytest
from harness import Trace, build, luge, record, run

SOURCE = "reading/debug_files.c"
LINE = 13
OBJCOPY = "llvm-objcopy-22"


@pytest.fixture(autouse=True)
def private_places(empty_folder, monkeypatch):
    for name in "DEBUGINFOD_URLS", "DEBUGINFOD_CACHE_PATH", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(Path("home").resolve()))
    monkeypatch.setenv("LUGE_DEBUG_PATH", f"/nonexistent::{Path('global').resolve()}")
    for folder in "bin", "home":
        Path(folder).mkdir()


def split(*flags, id="sha1", link=True):
    """Makes the stripped bin/app and its debug file, app.sym."""
    program = build(SOURCE, "-g", f"-Wl,--build-id={id}", *flags)
    run(OBJCOPY, "--only-keep-debug", program, "app.sym")
    run(OBJCOPY, "--strip-all", *["--add-gnu-debuglink=app.sym"] * link, program, "bin/app")


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def move(path, place):
    digits = build_id(path) if "{id" in place else ""
    target = Path(place.format(here=Path.cwd(), id=digits, id_path=f"{digits[:2]}/{digits[2:]}"))
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)


def gdb_finds(**env):
    """Whether it knows the function, and its file and line."""
    # The client reads its cache only if it has a URL. This one is an empty folder, not a server.
    said = run("gdb", "-nx", "-batch", "-iex", f"set debug-file-directory {Path.cwd()}/global",
               "-iex", "set debuginfod enabled on", "-ex", "info functions ^hidden$", "bin/app",
               env={"DEBUGINFOD_URLS": f"file://{Path.cwd()}/home", **env}, status=None).stdout
    line = re.search(r"File \S*/(\S+):\n(\d+):", said)
    return bool(re.search(r" hidden\b(?!\$)", said)), line and (line[1], int(line[2]))


def luge_finds(program="bin/app"):
    rows = record(Path(program).absolute()).rows("hidden")
    return bool(rows), (Path(rows[0]["file"]).name, rows[0]["line"]) if rows and rows[0].get(
        "file") else None


FOUND = True, ("debug_files.c", LINE)
MISSED = False, None


@pytest.mark.parametrize("id", ["sha1", "none"])
@pytest.mark.parametrize("place", ["bin", "bin/.debug", "global{here}/bin"])
def test_a_link_is_followed(place, id):
    split(id=id)
    assert luge_finds() == gdb_finds() == MISSED
    move("app.sym", place + "/app.sym")
    assert luge_finds() == gdb_finds() == FOUND


def test_a_link_is_followed_from_where_a_symbolic_link_leads():
    split()
    Path("real").mkdir()
    move("bin/app", "real/app")
    move("app.sym", "real/app.sym")
    Path("bin/app").symlink_to("../real/app")
    assert luge_finds() == gdb_finds() == FOUND


@pytest.mark.parametrize("id", ["sha1", "none"])
def test_a_linked_file_of_another_build_is_passed_over(id):
    split(id=id)
    run(OBJCOPY, "--only-keep-debug", build(SOURCE, "-g3", "-O1", f"-Wl,--build-id={id}"),
        "bin/app.sym")
    assert luge_finds() == gdb_finds() == MISSED
    move("app.sym", "bin/.debug/app.sym")
    assert luge_finds() == gdb_finds() == FOUND


def test_a_program_without_a_build_id_has_lines_until_it_is_rebuilt():
    shutil.copy(build(SOURCE, "-g", "-Wl,--build-id=none"), "bin/app")
    assert luge_finds() == gdb_finds() == FOUND
    shutil.copy(build(SOURCE, "-g", "-Wl,--build-id=none", "-DGROWN"), "bin/app")
    assert not Trace().row("hidden").get("file")


@pytest.mark.parametrize("place, variable", [
    ("global/.build-id/{id_path}.debug", None),
    ("home/.cache/debuginfod_client/{id}/debuginfo", None),
    ("home/.debuginfod_client_cache/{id}/debuginfo", None),
    ("other/debuginfod_client/{id}/debuginfo", "XDG_CACHE_HOME"),
    ("other/{id}/debuginfo", "DEBUGINFOD_CACHE_PATH"),
])
def test_a_build_id_is_looked_up(place, variable, monkeypatch):
    split(link=False)
    move("app.sym", place)
    if variable:
        monkeypatch.setenv(variable, str(Path("other").resolve()))
    assert luge_finds() == gdb_finds() == FOUND
    Path("bin/app").unlink()
    assert Trace().row("hidden")["line"] == LINE


def test_a_compressed_debug_file_is_read():
    split(link=False)
    run(OBJCOPY, "--compress-debug-sections=zlib", "app.sym")
    move("app.sym", "global/.build-id/{id_path}.debug")
    assert luge_finds() == gdb_finds() == FOUND


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_names_come_from_mini_debug_info(kind):
    split(kind, link=False)
    run(OBJCOPY, "--strip-debug", "app.sym")
    run("xz", "app.sym")
    run(OBJCOPY, "--add-section=.gnu_debugdata=app.sym.xz", "bin/app")
    assert luge_finds() == gdb_finds() == (True, None)


def split_with_dwz(name, *flags):
    """As split(), with what the program shares with a copy of itself in common.dwz."""
    for copy in "whole", "twin":
        shutil.copy(build(SOURCE, "-gdwarf-4", "-Wl,--build-id", *flags), copy)
    run("dwz", "-m", "common.dwz", "-M", name, "whole", "twin")
    run(OBJCOPY, "--only-keep-debug", "whole", "bin/app.sym")
    run(OBJCOPY, "--strip-all", "--add-gnu-debuglink=bin/app.sym", "whole", "bin/app")


@pytest.mark.parametrize("name, place", [
    ("../dwz/common.dwz", "dwz/common.dwz"),
    ("{here}/dwz/common.dwz", "dwz/common.dwz"),
    ("/nonexistent/.dwz/common.dwz", "global/.dwz/common.dwz"),
    ("gone", "global/.build-id/{id_path}.debug"),
    ("gone", "home/.cache/debuginfod_client/{id}/debuginfo"),
])
def test_the_file_that_dwz_made_is_found(name, place):
    split_with_dwz(name.format(here=Path.cwd()))
    assert luge_finds() != FOUND
    move("common.dwz", place)
    assert luge_finds() == gdb_finds() == FOUND


def test_a_dwz_file_of_another_build_gives_no_lines():
    split_with_dwz("other.dwz", "-DGROWN")
    move("common.dwz", "bin/other.dwz")
    split_with_dwz("other.dwz")
    assert luge_finds() == (True, None) and not gdb_finds()[1]


def test_a_report_says_why_names_are_missing():
    split()
    record(Path("bin/app").resolve())
    assert "no debug file" in luge("report").stderr
    assert not luge("report", "--binary", "app.sym").stderr
