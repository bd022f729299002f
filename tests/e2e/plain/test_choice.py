"""Which files without sleds are traced, by what names, and what is refused."""
import shutil
from pathlib import Path

import pytest
from harness import EMULATOR, STATIC_RUNTIME, build_library, luge, record, run

from safety.verdict import SOURCES, printed, program
from .binaries import plain, plugin, stripped

STORE = {"main": 1, "lookup": 10, "hash": 10}


def store(*flags):
    return plain("plain/store.c", "-g", *flags)


def host(*flags):
    return plain("safety/libraries.c", *flags, compiler="clang")


def only(trace, *names):
    return {name: trace.calls(name) for name in names}


def test_a_program_with_symbols_is_traced_unasked_and_said_to_be():
    trace = record(store())
    assert trace.counts() == STORE
    assert "store has no sleds, so luge patched its code in memory" in trace.stderr
    assert trace.row("lookup")["file"].endswith("store.c")


@pytest.mark.native("qemu cannot exec an arm64 file by itself")
def test_the_shell_that_starts_it_is_left_alone():
    trace = record("sh", "-c", f"{store()}; {store()}")
    assert trace.counts() == {name: 2 * calls for name, calls in STORE.items()}
    assert trace.stderr.count("has no sleds") == 1


@pytest.mark.native("qemu cannot exec an arm64 file by itself")
def test_a_file_that_is_rewritten_during_the_run_is_analysed_again():
    trace = record("sh", "-c", f"cp {store()} a; ./a; cp {store('-O0')} a; ./a")
    assert trace.calls("lookup") == 20


def test_a_stripped_program_needs_to_be_named():
    binary = stripped(store("-rdynamic"))
    trace = record(binary)
    assert not trace.counts() and "--module store" in trace.stderr
    assert "'luge record --module store' can trace" in luge("list", binary).stderr
    assert only(record(binary, options=["--module", "store"]), *STORE) == STORE


def test_names_from_a_debug_file_serve_filters_too():
    run("llvm-objcopy-22", "--only-keep-debug", store(), "store.debug")
    stripped(store())
    assert record("./store", options=["--module", "store", "--only", "hash"]).counts() == {
        "hash": 10}


def test_a_program_that_starts_with_sleds_in_a_library_is_traced_as_before():
    binary = host("-Wl,--no-as-needed", build_library(SOURCES / "plugin.c", runtime=False))
    trace = record(binary, "linked")
    assert trace.counts() == {"in_plugin": 300} and "no sleds" not in trace.stderr
    assert record(binary, "linked", options=["--module", binary.name]).calls("in_host") == 100


def test_the_linked_runtime_is_no_part_of_the_program():
    binary = store("-Wl,-u,luge_start", STATIC_RUNTIME, "-ldl")
    assert record(binary, options=["--control"]).counts() == STORE
    listed = {line.split()[6] for line in luge("list", binary).stdout.splitlines()[1:]}
    assert {name for name in listed if not name.startswith("__")} <= {*STORE, "check_failed"}


@pytest.mark.parametrize("glob", ["libin_plugin.so", "libin_plugin", "*plugin*",
                                  "libin_plugin.so.1", "libin_plugin.so.1.2", "./libin_plugin.so.1",
                                  "‘libin_*’"])
def test_a_library_goes_by_its_link_and_its_file(glob):
    shutil.copy(plugin(), "libin_plugin.so.1.2")
    Path("libin_plugin.so.1").symlink_to("libin_plugin.so.1.2")
    trace = record(host(), "loaded", "./libin_plugin.so.1", options=["--module", glob])
    assert only(trace, "in_host", "in_plugin") == {"in_host": 100, "in_plugin": 300}
    assert "matched no" not in trace.stderr


def test_a_glob_that_matches_nothing_is_named():
    trace = record(host(), "loaded", plugin(), options=["--module", "libin"])
    assert not trace.calls("in_plugin") and "--module 'libin' matched no" in trace.stderr


@pytest.mark.parametrize("scenario", ["linked", "loaded"])
def test_a_library_beside_sleds_is_traced_from_its_constructors_on(scenario):
    library = plugin("in_plugin", "-DWITH_CONSTRUCTOR")
    binary = program("libraries.c", *(["-Wl,--no-as-needed", library] * (scenario == "linked")))
    trace = record(binary, scenario, library, options=["--module", library.name])
    assert only(trace, "in_host", "in_plugin", "while_loading", "while_unloading") == {
        "in_host": 100, "in_plugin": 300, "while_loading": 1, "while_unloading": 1}


@pytest.mark.parametrize("scenario", [
    "cycles", "cycles_in_threads", "loaded_in_child", "far_apart", "hemmed_in"])
def test_libraries_that_come_and_go_are_counted_as_with_sleds(scenario):
    names = ["in_plugin", "other"]
    words = [200] * (scenario == "cycles")
    with_sleds = record(program("libraries.c"), scenario, *(
        build_library(SOURCES / "plugin.c", f"-DNAME={name}", name=f"lib{name}.so")
        for name in names), *words)
    expected = only(with_sleds, *names)
    trace = record(program("libraries.c"), scenario, *map(plugin, names), *words,
                   options=["--module", "libin_plugin", "--module", "libother"])
    assert only(trace, *names) == expected and expected["in_plugin"]
    assert all(growth < 50 for [growth] in printed(trace.stdout, "growth"))


def test_what_the_runtime_runs_on_is_refused_by_name():
    trace = record(store(), options=["--module", "*"])
    assert trace.counts() == STORE
    for name in "libc.so.6", "libluge.so.0", "ld-linux-aarch64.so.1" if EMULATOR else "ld-linux":
        [line] = [line for line in trace.stderr.splitlines() if line.startswith(f"luge: {name}")]
        assert "is not traced: it is part of what the runtime itself runs on" in line


def test_a_copy_of_the_c_library_is_known_by_what_it_defines():
    shutil.copy(run(*(["aarch64-linux-gnu-gcc"] if EMULATOR else ["gcc"]),
                    "-print-file-name=libc.so.6").stdout.strip(), "other.so")
    assert "what the runtime itself runs on" in luge("list", "other.so", status=1).stderr


def test_go_is_refused_by_name():
    Path("mark.c").write_text('__attribute__((used, section(".gopclntab"))) const int table = 1;')
    trace = record(store(Path("mark.c").resolve()))
    assert not trace.counts() and "store is not traced: it is written in Go" in trace.stderr


def test_module_without_the_command_says_what_it_needs():
    done = run(program("libraries.c"), "loaded", plugin(),
               env={"LUGE_OPTIONS": "output=a.luge module=libin_plugin"})
    assert "needs 'luge record --module'" in done.stderr
