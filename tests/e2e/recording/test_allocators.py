"""`--alloc` with other allocators than the C library's."""
import json

import pytest
from harness import PROGRAMS, build, build_library, build_text, luge, record, run

NATIVE = pytest.mark.native("the allocator is installed only for this machine")
LIBRARIES = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"]
# count, bytes, live at exit
KNOWN = {"every_form": (12, 12 * 1024, 0), "same_address": (20, 2000, 0),
         "leaks": (10, 10000, 10000)}


def operators(*flags):
    return build("recording/operators.cpp", "-std=c++17", "-fsized-deallocation", "-fno-builtin",
                 "-Wl,--no-as-needed", *flags)


def arena(*flags):
    return build_library("recording/arena.cpp", "-std=c++17", "-fno-xray-instrument", *flags,
                         runtime=False)


def heap_use():
    rows = json.loads(luge("report", "--alloc", "--json").stdout)["allocations"]
    return {row["name"]: (row["count"], row["bytes"], row["live_bytes"])
            for row in rows if row["name"] in KNOWN}


def check(program, **settings):
    untraced = run(program, **settings)
    trace = record(program, options=["--alloc"], **settings)
    assert trace.stdout == untraced.stdout == "caught after 1\n"
    assert heap_use() == KNOWN
    assert trace.report["warnings"] == []
    assert luge("dump", "--function", "main").stdout.split("> every_form")[1].split(
        "< every_form")[0].count("* free") == 12


@pytest.mark.parametrize("flags", [[], ["-static-libstdc++"]])
def test_the_cxx_librarys_operators_count_once(flags):
    check(operators(*flags))


@pytest.mark.parametrize("flags", [[], ["-fno-pic", "-no-pie"], ["-fno-plt", "-Wl,-z,now"]])
def test_operators_that_do_without_malloc_are_seen(flags):
    check(operators(arena(), *flags))


@NATIVE
@pytest.mark.parametrize("library", LIBRARIES)
def test_a_linked_allocator_library_is_seen(library):
    check(operators(f"-l:{library}"))


@NATIVE
@pytest.mark.parametrize("library", LIBRARIES)
def test_a_preloaded_allocator_library_is_seen(library):
    check(operators(), env={"LD_PRELOAD": library})


def test_an_operator_that_calls_malloc_counts_once():
    record(operators(arena("-DHEADER=256")), options=["--alloc"])
    assert heap_use() == {"every_form": (12, 12 * 1280, 0), "same_address": (20, 4560, 0),
                          "leaks": (10, 12560, 12560)}


def test_operators_are_wrapped_only_while_alloc_is_on():
    assert run(operators(arena()), "alloc").stdout == "caught after 1\n"
    assert heap_use() == {"every_form": KNOWN["every_form"]}


def warnings(program):
    return record(program, options=["--alloc"]).report["warnings"]


@NATIVE
def test_jemalloc_inside_the_program_is_named():
    [warning] = warnings(operators("-l:libjemalloc_pic.a"))
    assert warning.startswith("jemalloc is linked into the program")


def test_an_allocator_under_other_names_is_named():
    [warning] = warnings(build_text("void *_rjem_malloc(void) { return 0; } int main(void) {}"))
    assert warning.startswith("jemalloc is linked into the program")


def test_the_programs_own_operator_is_named():
    program = operators(PROGRAMS / "recording/arena.cpp")
    [warning] = warnings(program)
    assert warning.startswith("an operator new is linked into the program")
    assert record(program).report["warnings"] == []
