"""Libraries that do not announce themselves, and those whose files go, are traced or named."""
import platform
from pathlib import Path

import pytest
from harness import EMULATOR, Trace, luge, record, run

from .plugins import place, plugin
from .verdict import linked_and_preloaded, printed, program

KERNEL = tuple(int(part) for part in platform.release().split("-")[0].split(".")[:2])
NO_BUILD_ID = "-Wl,--build-id=none"
HEADERS_APART = "-Wl,-z,separate-code"
HEADERS_WITH_CODE = "-Wl,-z,noseparate-code"

# The flags of the host and of the library, and the cause that a warning gives.
unannounced = pytest.mark.parametrize("host_flags, flags, cause", [
    ([], ["-nostartfiles"], "without glibc's start files"),
    (["-pg"], [], "-pg")], ids=["no start files", "-pg"])


def host(*flags, **settings):
    """It has no sleds, and is stripped so that only its libraries are traced."""
    return program("loading.c", "-s", "-rdynamic", "-Wl,-rpath,.",
                   "-Wl,--unresolved-symbols=ignore-all", *flags, **settings)


@unannounced
@linked_and_preloaded
@pytest.mark.parametrize("name", ["./libp.so", "libp.so"])
def test_library_that_does_not_announce_itself(host_flags, flags, cause, linked, name):
    place(plugin("in_plugin", *flags, runtime=False), "libp.so")
    trace = record(host(*host_flags, runtime=linked), "looked_up", name)
    assert trace.counts() == {"in_plugin": 300}
    assert "libp.so" not in trace.stderr


@unannounced
def test_constructors_that_ran_untraced_are_told_of_once(host_flags, flags, cause):
    library = plugin("in_plugin", "-DWITH_CONSTRUCTOR", *flags)
    trace = record(host(*host_flags), "looked_up", library)
    assert trace.counts() == {"in_plugin": 300, "while_unloading": 3}
    assert trace.stderr.count(f"{library} is traced, but not while its constructors run") == 1
    assert cause in trace.stderr


@unannounced
def test_library_that_registers_itself(host_flags, flags, cause):
    place(plugin("in_plugin", "-DREGISTERS", *flags), "libp.so")
    assert record(host(*host_flags), "registers", "./libp.so").counts() == {"in_plugin": 300}
    for scenario in ("registers", "registers_and_goes"):
        errors = record(host(*host_flags), scenario, "libp.so").stderr
        assert "libp.so was not traced" in errors and cause in errors


@pytest.mark.native("qemu has no room for a sanitizer's shadow")
def test_program_with_its_own_dlopen_names_the_library_at_exit():
    library = plugin("in_plugin", "-DREGISTERS", "-nostartfiles", runtime=False)
    errors = record(host("-fsanitize=address"), "registers", library).stderr
    assert f"{library} was not traced" in errors


def test_ordinary_library_that_registers_itself_draws_no_warning():
    place(plugin("in_plugin", "-DREGISTERS"), "libp.so")
    trace = record(host(), "registers_and_goes", "libp.so")
    assert trace.counts() == {"in_plugin": 300}
    assert "libp.so" not in trace.stderr


def test_library_in_another_namespace_is_named():
    library = plugin(runtime=False)
    trace = record(host(), "in_new_namespace", library, plugin("next", runtime=False))
    assert f"other namespaces, such as {library}" in trace.stderr
    assert trace.counts() == {"next": 300}


def test_library_that_another_thread_looks_up():
    place(plugin("in_plugin", "-nostartfiles"), "libp.so")
    assert record(host(), "used_by_another_thread", "libp.so").counts() == {"in_plugin": 300}


def test_threads_that_open_ordinary_libraries_by_name_draw_no_warning():
    names = [place(plugin(name), f"lib{name}.so").name for name in ("one", "two")]
    assert "not traced" not in record(host(), "opened_by_threads", *names).stderr


@pytest.mark.parametrize("name", ["./libp.so", "libp.so"])
def test_opening_a_loaded_library_takes_no_lock(name):
    place(plugin(), "libp.so")
    assert record(host(), "reopened_while_list_is_locked", name).counts() == {"in_plugin": 300}


@pytest.mark.native("qemu lays out memory in its own way")
@pytest.mark.parametrize("layout", [HEADERS_APART, HEADERS_WITH_CODE])
def test_first_mapping_of_a_library_is_its_base(layout):
    record(host(), "finds_base_in_maps", plugin("in_plugin", layout))


@linked_and_preloaded
def test_dlsym_keeps_its_caller(linked):
    record(host("-Wl,--no-as-needed", plugin(runtime=False), runtime=linked), "looks_up_next")


def deploy(scenario, way, *flags):
    """The two libraries differ only in their function's name, which is as long in both."""
    path = place(plugin("in_first", *flags), "libp.so")
    newer = [] if way == "deleted" else [place(plugin("in_other", *flags), "new.so")]
    return Trace(done=run(host(), scenario, path, *newer))


deploys = pytest.mark.parametrize("way, flags", [
    ("deleted", []), ("replaced", []), ("replaced", [NO_BUILD_ID])],
    ids=["deleted", "replaced", "no build id"])


@deploys
@pytest.mark.parametrize("layout", [HEADERS_APART, HEADERS_WITH_CODE])
def test_library_keeps_its_sleds_and_names_through_a_deploy(way, flags, layout):
    trace = deploy("deployed_between_recordings", way, layout, *flags)
    assert trace.counts() == Trace("between.trace").counts() == {"in_first": 300}
    assert trace.row("in_first")["module"] == "libp.so"
    assert not trace.stderr
    assert EMULATOR or printed(trace.stdout, "growth")[0][0] <= 0


@pytest.mark.native("qemu cannot copy a private mapping")
@pytest.mark.skipif(KERNEL < (5, 14), reason="the kernel cannot copy a private mapping")
@deploys
def test_deploy_before_the_runtime_has_seen_the_library(way, flags):
    trace = deploy("deployed_before_recording", way, HEADERS_APART, *flags)
    assert trace.counts() == {"in_first": 300}
    assert not trace.stderr


def test_library_whose_file_is_out_of_reach_is_named():
    trace = deploy("deployed_before_recording", "replaced", HEADERS_WITH_CODE)
    assert f"any sleds in {Path('libp.so').resolve()} are not traced" in trace.stderr
    assert "in_other" not in luge("dump", trace.path).stdout


@pytest.mark.parametrize("options", [[], ["--alloc"], ["--ring", "1M", "--when", "one>10s"]])
def test_loading_leaves_earlier_libraries_unread(options):
    names = ["one", "two", "three"]
    trace = record(host(), "earlier_ones_unreadable",
                   *(plugin(name, HEADERS_APART) for name in names), options=options)
    assert trace.counts() == dict.fromkeys(names, 300)
