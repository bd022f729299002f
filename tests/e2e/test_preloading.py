"""What `luge record` preloads leaves every program running, from wherever luge lies."""
import os
import shutil
from pathlib import Path

import pytest
from building import LINK, SLEDS, SUM, SUM_COUNTS, by_clang
from harness import BUILD, SHARED_RUNTIME, Trace, build, build_text, cached, luge, record, run

pytestmark = pytest.mark.native("these toolchains, and the shell, are for this machine's CPU")

PRELOAD = BUILD / "cli/preload/libluge-preload.so"
OVERFLOW = """
#include <stdio.h>
#include <stdlib.h>
const char *__asan_default_options(void) { return "exitcode=42"; }
int main(int argc, char **argv)
{
    volatile char *bytes = malloc(1);
    puts(getenv("ASAN_OPTIONS") ? getenv("ASAN_OPTIONS") : "unset");
    fflush(stdout);
    return bytes[argc];
}
"""


def shared_asan():
    folder = Path(run("clang-22", "-print-resource-dir").stdout.strip()) / "lib/linux"
    return ["-fsanitize=address", "-shared-libasan", f"-Wl,-rpath,{folder}"]


def by_musl(*flags):
    return cached("on_musl", flags, lambda path: run(
        "musl-gcc", by_clang(*flags, "-c"), "-o", path))


def through_shell(*words):
    return ["sh", "-c", '"$@"; exit $?', "sh", *words]


directly_or_not = pytest.mark.parametrize("start", [lambda *words: words, through_shell],
                                          ids=["child", "grandchild"])


@directly_or_not
@pytest.mark.parametrize("linked", [True, False], ids=["linked", "preloaded"])
def test_program_on_the_shared_asan_runtime_is_traced(start, linked):
    program = build(SUM, *shared_asan(), runtime=linked)
    counts = record(*start(program), env={"ASAN_OPTIONS": "detect_leaks=0"}).counts()
    assert {name: counts[name] for name in SUM_COUNTS} == SUM_COUNTS


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("setting, seen, status", [("", "unset", 42),
                                                   ("ASAN_OPTIONS=exitcode=43", "exitcode=43", 43)])
def test_asan_keeps_its_options_and_finds_its_bug(compiler, setting, seen, status):
    Path("bug.c").write_text(OVERFLOW)
    run(compiler, *(["-fsanitize=address"] if compiler == "gcc" else shared_asan()), "bug.c")
    done = luge("record", "sh", "-c", f"{setting} ./a.out", status=status,
                env={"ASAN_OPTIONS": None, "UBSAN_OPTIONS": None, "LSAN_OPTIONS": "detect_leaks=0"})
    assert done.stdout == seen + "\n" and "heap-buffer-overflow" in done.stderr


@directly_or_not
def test_musl_program_runs_and_is_told_why_it_is_untraced(start):
    program = by_musl(*SLEDS)
    done = luge("record", *start(program))
    assert done.stdout == run(program).stdout
    assert f"{program} is not traced: it runs on musl" in done.stderr
    assert "static" not in done.stderr and "program has no sleds" not in done.stderr


def test_musl_program_without_sleds_is_left_in_peace():
    done = luge("record", "sh", "-c", f"{by_musl()} 2>said")
    assert done.stdout == run(by_musl()).stdout and Path("said").read_text() == ""


def test_musl_program_survives_a_standard_error_that_nobody_reads():
    reader, writer = os.pipe()
    os.close(reader)
    luge("record", by_musl(*SLEDS), stderr=writer)
    os.close(writer)


def test_doctor_names_musl_in_a_program_and_in_a_library():
    run("musl-gcc", "-shared", by_clang(*SLEDS, "-c", "-fPIC"), "-o", "library.so")
    for binary in by_musl(*SLEDS), "./library.so":
        assert "is built for musl" in luge("doctor", binary, status=1).stdout


def test_preloaded_library_needs_only_what_musl_has():
    [musl] = Path("/lib").glob("ld-musl-*.so.1")
    offered = run("llvm-nm-22", "-D", "--defined-only", "-j", musl).stdout.split()
    rows = [line.split() for line in run("llvm-nm-22", "-Du", PRELOAD).stdout.splitlines()]
    assert set() < {name for kind, name in rows if kind == "U"} <= set(offered)
    assert "NEEDED" not in run("llvm-readelf-22", "-d", PRELOAD).stdout


def test_program_linked_with_the_shared_runtime_needs_no_rpath():
    program = by_clang(*SLEDS, *LINK, "-Wl,--no-as-needed", SHARED_RUNTIME)
    assert record(program).counts() == SUM_COUNTS


def test_program_that_cannot_be_loaded_is_not_called_static():
    run("clang-22", "-shared", "-x", "c", "/dev/null", "-o", "libgone.so")
    run("clang-22", *SLEDS, *LINK, SUM, "-Wl,--no-as-needed", "-L.", "-lgone")
    said = luge("record", "./a.out", status=127).stderr
    assert "ended while it was being loaded" in said and "static" not in said


def test_script_is_explained_by_its_interpreter():
    shutil.copy(build_text("int main(void) {}", "-static", runtime=False), "shell")
    Path("script").write_text("#! ./shell -x\n")
    Path("script").chmod(0o755)
    assert "./shell is linked statically" in luge("record", "./script").stderr


def moved_command(name):
    """A copy of what the command needs from the build folder."""
    for part in ["cli/luge", "cli/preload/libluge-preload.so", "runtime/libluge.so",
                 "include/luge.h"]:
        Path(name, part).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / part, Path(name, part))
    shutil.copy(SHARED_RUNTIME, Path(name, "cli/libluge.so.0"))
    Path(name, "runtime/libluge.so.0").symlink_to("libluge.so")
    Path(name, "cli/preload/before-libasan.so").mkdir()
    return Path(name, "cli/luge").resolve()


def places(**folders):
    return {"HOME": None, "XDG_CACHE_HOME": None, "TMPDIR": Path.cwd(), **folders}


def preloaded_by(command, env):
    done = run(command, "record", "sh", "-c", f"{by_clang(*SLEDS, *LINK)} >&2; echo $LD_PRELOAD",
               env=env)
    assert Trace().counts() == SUM_COUNTS
    return Path(done.stdout.strip())


@pytest.mark.parametrize("name", ["my luge", "a:b", "$LIB"])
def test_any_path_can_be_preloaded_from_and_its_link_is_used_again(name):
    command = moved_command(name)
    assert preloaded_by(command, places()) == preloaded_by(command, places())


def test_library_built_from_a_path_with_a_colon_finds_the_runtime():
    run(moved_command("a:b"), "cc", "-shared", "-fPIC", SUM, "-o", "sum.so",
        env=places(HOME=Path.cwd()))
    assert "not found" not in run("ldd", "./sum.so").stdout
    assert f"{Path.cwd()}/.cache/" in run("ldd", "./sum.so").stdout


def test_missing_runtime_is_named():
    command = moved_command("copy")
    Path("copy/cli/libluge.so.0").unlink()
    assert "libluge.so.0 could not be loaded" in run(
        command, "record", by_clang(*SLEDS, *LINK)).stderr


def link_for_library(command, cache):
    """Root has a better place for what it preloads, but not for this."""
    plan = run(command, "cc", "-###", "-shared", SUM, env=places(XDG_CACHE_HOME=cache.resolve()))
    _, found, rest = plan.stderr.partition('"-rpath" "')
    assert found or "no safe folder" in plan.stderr
    return Path(rest.split('"')[0]) if found else None


def test_no_link_is_made_where_others_could_replace_it():
    command = moved_command("a:b")
    Path("open/cache").mkdir(parents=True)
    Path("open").chmod(0o777)
    assert link_for_library(command, Path("open/cache")) is None
    Path("open").chmod(0o1777)
    assert link_for_library(command, Path("open/cache")).resolve() == Path("a:b/runtime").resolve()


def give_away(folder):
    folder.mkdir()
    os.chown(folder, 65534, 65534)


@pytest.mark.parametrize("take", [
    lambda folder: folder.symlink_to("elsewhere"),
    lambda folder: (folder.mkdir(), folder.chmod(0o777)),
    pytest.param(give_away, marks=pytest.mark.root("to give a folder to another user")),
], ids=["link", "open", "another's"])
def test_folder_for_links_is_passed_over_if_its_name_was_taken(take):
    command = moved_command("a:b")
    taken = Path(f"luge-links-{os.geteuid()}")
    Path("elsewhere").mkdir()
    take(taken)
    link = link_for_library(command, Path())
    assert link.resolve() == Path("a:b/runtime").resolve() and not os.listdir(taken)
