"""Shared libraries are traced and named, however and whenever they are loaded."""
import sys
import sysconfig
from pathlib import Path

import pytest
from harness import CLANGS, EMULATOR, build_library, record, run

from .plugins import place, plugin
from .verdict import SOURCES, linked_and_preloaded, printed, program


@pytest.mark.parametrize("clang", CLANGS)
def test_linked_and_loaded_libraries_under_every_clang(clang):
    host = program("libraries.c", "-Wl,--no-as-needed", plugin(clang=clang), clang=clang)
    trace = record(host, "linked")
    assert trace.counts() == {"in_host": 100, "in_plugin": 300}
    assert Path(trace.row("in_plugin")["module"]).name == "libin_plugin.so"
    assert record(host, "loaded", plugin("other", clang=clang)).calls("other") == 300


@linked_and_preloaded
@pytest.mark.parametrize("library_by_luge", [True, False], ids=["luge cc", "clang"])
def test_library_is_traced_before_dlopen_returns(linked, library_by_luge):
    library = plugin("in_plugin", "-DWITH_CONSTRUCTOR", runtime=library_by_luge)
    assert record(program("libraries.c", runtime=linked), "loaded", library).counts() == {
        "in_host": 100, "in_plugin": 300, "while_loading": 1, "while_unloading": 1}


@linked_and_preloaded
@pytest.mark.parametrize("scenario", ["loaded_lazily_and_bound_deeply", "missing"])
def test_dlopen_behaves_as_untraced(scenario, linked):
    trace = record(program("libraries.c", runtime=linked), scenario, plugin())
    assert trace.counts() == {"in_plugin": 300}


@linked_and_preloaded
def test_libraries_beyond_branch_range(linked):
    trace = record(program("libraries.c", runtime=linked), "far_apart", plugin(), plugin("other"))
    assert trace.counts() == {"in_plugin": 300, "other": 300}


def test_stripped_executable_without_sleds():
    host = program("libraries.c", "-fno-xray-instrument", "-s", runtime=False)
    assert record(host, "loaded", plugin()).counts() == {"in_plugin": 300}


@pytest.mark.native("there is no Python for arm64 here")
@pytest.mark.parametrize("by_luge", [True, False], ids=["luge cc", "clang"])
def test_python_extension(by_luge):
    place(build_library(SOURCES / "extension.c", f"-I{sysconfig.get_path('include')}",
                        runtime=by_luge), "extension.so")
    script = "import extension; extension.work(500)"
    run(sys.executable, "-c", script)
    trace = record(sys.executable, "-c", script)
    assert (trace.calls("work"), trace.calls("in_extension")) == (1, 500)


@linked_and_preloaded
@pytest.mark.parametrize("name", ["libinner.so", "$ORIGIN/private/libinner.so"])
def test_runpath_and_origin_are_those_of_the_caller(name, linked):
    host = place(program("libraries.c", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib",
                         runtime=linked), "app/host")
    place(plugin("outer", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private"), "app/lib/libouter.so")
    place(plugin("inner"), "app/lib/private/libinner.so")
    place(plugin("other"), "app/lib/libinner.so")
    trace = record(host, "through_another", "libouter.so", name)
    assert trace.counts() == {"outer": 300, "inner": 300}


def test_library_whose_file_is_removed_keeps_its_names():
    place(plugin(), "plugin.so")
    assert record(program("libraries.c"), "removed", "./plugin.so").counts() == {"in_plugin": 300}


def test_library_rebuilt_under_the_same_path_gets_its_new_names():
    trace = record(program("libraries.c"), "replaced", place(plugin(), "a.so"),
                   place(plugin("other"), "b.so"))
    assert trace.counts() == {"in_plugin": 300, "other": 300}


@linked_and_preloaded
def test_endless_loading_and_reuse_of_addresses(linked):
    pairs = 300 if EMULATOR else 1500
    trace = record(program("libraries.c", runtime=linked), "cycles", plugin("one"), plugin("two"),
                   2 * pairs)
    assert trace.counts() == {"one": 10 * pairs, "two": 3 * pairs}
    assert printed(trace.stdout, "growth")[0][0] < 50
    # qemu hands out each address only once.
    assert EMULATOR or printed(trace.stdout, "reused")[0][0] > 0


def test_threads_load_and_unload_at_once():
    trace = record(program("libraries.c"), "cycles_in_threads", plugin("one"), plugin("two"))
    assert trace.counts() == {"one": 2000, "two": 2000}


def test_parent_and_child_load_different_libraries():
    trace = record(program("libraries.c"), "loaded_in_child", plugin("one"), plugin("two"))
    assert trace.counts() == {"one": 300, "two": 300}


def test_endless_loading_under_a_handler():
    run(program("libraries.c", "-DWITH_HANDLER"), "cycles_under_handler", plugin())


def test_program_that_patches_by_itself_during_a_recording():
    trace = record(program("libraries.c", "-DWITH_HANDLER"), "patched_again", plugin())
    assert trace.counts() == {"in_host": 100, "in_plugin": 300}


@linked_and_preloaded
def test_constructor_that_unloads_a_library_leaves_later_images_known(linked):
    prober = plugin("prober", f'-DPROBES="{plugin("other")}"')
    host = program("libraries.c", "-Wl,--no-as-needed", prober, runtime=linked)
    dependent = plugin("in_plugin", "-Wl,--no-as-needed", prober)
    for trace in (record(host, "loaded", plugin(), output="at_start"),
                  record(program("libraries.c", runtime=linked), "loaded", dependent)):
        assert trace.counts() == {"in_host": 100, "in_plugin": 300}
        assert "not traced" not in trace.stderr
