"""Return values and handler calls are those of LLVM's runtime."""
import pytest
from both import BASIC, KEEP_ALL, Pair, Run, compiled, library, make, messages, names, output
from harness import SHARED_RUNTIME, TARGET_FLAGS

LINKS = {"PIE": ["-pie"], "fixed": ["-no-pie"], "collected": ["-pie", "-Wl,--gc-sections"],
         "lld": ["-fuse-ld=lld", "-Wl,--gc-sections"]}


def test_handlers_hear_all_six_kinds_of_sled():
    heard = Pair("api.cpp").same(output, "handlers")
    for line in ["event 0 tail", "event 1 leaf", "event 2 tail", "event 3 with_argument",
                 "argument 0xfedcba9876543210", "argument this", "heard 0 6 'custom'",
                 "heard 0 0 ''", "heard 0x1234 5 'typed'"]:
        assert line in heard
    assert "misaligned" not in heard


def test_functions_and_objects_are_patched_one_by_one():
    assert "event 0 leaf" in Pair("api.cpp").same(output, "patching")


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_ids_lead_to_the_functions(link):
    pair = Pair("api.cpp", link=link)
    assert pair.same(output, "addresses").count("= 1\n") == 3
    assert names(pair.luge) == names(pair.llvm)
    assert len(set(names(pair.luge).values())) == 5


@pytest.mark.parametrize("flags", [[], ["-DNO_SLEDS"]])
@pytest.mark.parametrize("scenario", ["ids", "refusals"])
def test_results_with_and_without_sleds(scenario, flags):
    ours, theirs = Pair("api.cpp", *flags).both(scenario)
    assert ours.stdout
    assert messages(ours) == messages(theirs)


def test_program_without_sleds_is_told_so_only_when_verbose():
    pair = Pair("api.cpp", "-DNO_SLEDS")
    assert pair.same(messages, XRAY_OPTIONS="verbosity=1") == [
        "XRay instrumentation map missing. Not initializing XRay."]
    assert pair.same(lambda done: done.stderr, XRAY_OPTIONS="patch_premain=true") == ""


def test_a_mode_of_the_programs_own():
    heard = Pair("api.cpp", modes=[]).same(output, "own_mode")
    assert "own_init 0 0 'second' 0" in heard
    assert "buffer of own: abc" in heard


def with_libraries(*flags, link=(), **settings):
    return Pair("libraries.cpp", *flags,
                link=[library(name, *link, **settings) for name in ["second", "first"]])


def plugin(**settings):
    return library("plugin", library("needed", **settings), callee="needed", **settings)


@pytest.mark.parametrize("link", [[], ["-Wl,-Bsymbolic"]])
def test_libraries_are_objects(link):
    heard = with_libraries(link=link).same(output, "objects")
    assert "event 0 first 16777217" in heard
    assert "events = 4" in heard


def test_libraries_are_logged_with_packed_ids():
    assert with_libraries().same(Run.threads, "call", XRAY_OPTIONS=BASIC,
                                 XRAY_BASIC_OPTIONS=KEEP_ALL) == [
        "> 16777217 < 16777217 > 33554433 < 33554433"]


@pytest.mark.parametrize("premain", ["true", "false"])
def test_loaded_libraries_get_new_numbers(premain):
    heard = with_libraries().same(output, "reload", plugin(),
                                  XRAY_OPTIONS=f"patch_premain={premain}")
    assert heard.count("event 0 needed") == (6 if premain == "true" else 3)


def test_libraries_need_no_runtime_of_their_own_nor_a_program_with_sleds():
    env = {"XRAY_OPTIONS": "patch_premain=true"}
    plain = with_libraries("-DNO_SLEDS", shared_runtime=False)
    assert plain.ours("reload", plugin(shared_runtime=False), **env).stdout == Run(
        with_libraries().llvm, "reload", plugin(), **env).stdout


def test_function_of_an_unloaded_library_has_no_address():
    assert with_libraries().ours("stale_address", library("plugin")).stdout == "plugin\n0\n"


def test_numbers_are_used_again_once_all_have_been():
    done = with_libraries().ours("churn", plugin(), XRAY_OPTIONS="patch_premain=true")
    entries = [line.split()[2:] for line in done.stdout.splitlines() if line.startswith("event 0")]
    assert [name for name, _ in entries] == ["plugin", "needed"] * 150
    numbers = [int(packed) >> 24 & 255 for _, packed in entries]
    assert sorted(numbers[:252]) == list(range(3, 255))
    assert sorted(numbers[252:]) == [*range(3, 50), 255]


def test_shared_runtime_finds_the_programs_default_options():
    source = compiled("modes.cpp", f'-DDEFAULT_OPTIONS="{BASIC}"')
    program = make("program", "clang-22", *TARGET_FLAGS, source, "-rdynamic", "-pthread",
                   SHARED_RUNTIME, f"-Wl,-rpath,{SHARED_RUNTIME.parent}")
    env = {"XRAY_BASIC_OPTIONS": KEEP_ALL}
    assert Run(program, "calls", **env).threads() == Pair("modes.cpp").same(
        Run.threads, "calls", XRAY_OPTIONS=BASIC, **env)
