"""Functions' names: how they are spelt, which of them a glob takes, and that no two print alike."""
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import PROGRAMS, ROOT, build, build_library, build_text, luge, record, run

# Signatures that older demanglers cannot read, or whose return types could confuse a glob.
MODERN = """
#include <concepts>
template <bool> struct when { using type = void; };
namespace app {
void plain() {}
template <std::integral T> void constrained(T) {}
template <class T> requires(sizeof(T) > 1) void guarded(T) {}
void half(_Float16) {}
void bits(_BitInt(7)) {}
template <int N> typename when<(N < 3)>::type less() {}
template <class T> T (*callback())() { return nullptr; }
struct S {
    void self(this S &) {}
    void visit() const { [](auto) {}(1); }
};
}
namespace other { template <class T> app::S make(T) { return {}; } }
int main() {
    app::S s = other::make(1);
    app::plain(); app::constrained(1); app::guarded(1); app::half(1); app::bits(1);
    app::less<1>(); app::callback<int>(); s.self(); s.visit();
}
"""
IN_APP = {
    "app::plain()": "app::plain",
    "void app::constrained<int>(int)": "app::constrained",
    "void app::guarded<int>(int)": "app::guarded",
    "app::half(_Float16)": "app::half",
    "app::bits(_BitInt(7))": "app::bits",
    "when<(1)<(3)>::type app::less<1>()": "app::less",
    "int (*app::callback<int>())()": "app::callback",
    "app::S::self(this app::S&)": "app::S::self",
    "app::S::visit() const": "app::S::visit",
    "auto app::S::visit() const::{lambda(auto:1)#1}::operator()<int>(int) const":
        "app::S::visit*::operator()",
}
# Its return type starts its whole name, which `app::*` therefore matches.
RETURNS_APP = "app::S other::make<int>(int)"


def modern():
    return build_text(MODERN, "-std=c++23", "-O0", suffix=".cpp")


def long_names():
    return build("names/long.cpp", "-O0", "-DDOUBLINGS=40")


def test_a_glob_takes_what_reports_show_under_a_matching_name():
    assert set(record(modern()).counts()) == {*IN_APP, RETURNS_APP, "main"}
    assert set(record(modern(), options=["--only", "app::*"]).counts()) == {*IN_APP, RETURNS_APP}
    assert set(record(modern(), options=["--skip", "app::*"]).counts()) == {"main"}


@pytest.mark.parametrize("name, bare", IN_APP.items(), ids=IN_APP.values())
def test_a_function_is_selected_by_its_shown_name_and_by_its_bare_one(name, bare):
    for glob in name, bare:
        assert set(record(modern(), options=["--only", glob]).counts()) == {name}


def test_names_of_any_length_keep_the_functions_own():
    program = long_names()
    names = record(program, options=["--only", "app::box::close", "--only", "app::deep"]).counts()
    numbers = ", ".join(map(str, range(3000)))
    doubled = "pair<...>"
    for _ in range(3):
        doubled = f"pair<{doubled}, {doubled} >"
    assert set(names) == {f"app::box<std::integer_sequence<int, {numbers}> >::close()",
                          f"app::box<{doubled} >::close()",
                          f"app::box<{'pair<' * 100}int{', int>' * 100} >::close()",
                          "app::deep<...>(...)"}
    assert len(record(program, options=["--only", "*2998, 2999> >::open()"]).counts()) == 1


def test_the_deepest_names_are_matched_on_a_small_stack():
    record(long_names(), "small stack", status=6)


def test_the_cpp_librarys_names_are_spelt_as_cxxfilt_spells_them():
    library = run("clang++-22", "-print-file-name=libstdc++.so").stdout.strip()
    listed = run("nm", "-Dj", "--defined-only", "--without-symbol-versions", library).stdout
    symbols = "".join(f"{word}\n" for word in listed.split() if word.startswith("_Z"))
    sources = [*ROOT.glob("common/cxx/*.c"), *ROOT.glob("common/rust/*.c")]
    run("clang-22", f"-I{ROOT}", PROGRAMS / "names/demangle_lines.c", ROOT / "common/demangle.c",
        ROOT / "common/clones.c", *sources, "-o", "demangle")
    ours = run("./demangle", input=symbols).stdout.splitlines()
    assert len(ours) > 5000
    assert ours == run("c++filt", "-i", input=symbols).stdout.splitlines()


def record_alike(*flags, in_library=False):
    if in_library:
        other = build_library("names/alike.cpp", "-DOTHER", "-O0", *flags)
    else:
        other = build("names/alike.cpp", "-DOTHER", "-O0", "-c", *flags, name="other.o")
    return record(build("names/alike.cpp", "-O0", *flags, other))


def assert_pairs_differ(names):
    for word in "helper", "overloaded", "generic":
        assert len({name for name in names if word in name}) == 2, (word, names)


@pytest.mark.parametrize("flags", [[], ["-g"]], ids=["no lines", "lines"])
@pytest.mark.parametrize("words", ["report", "report --tree", "report --callees *", "slowest main"])
def test_no_two_functions_print_alike_in_a_table(words, flags):
    assert record_alike(*flags).calls("helper()") == 5
    shown = luge(*words.split()).stdout
    assert_pairs_differ(re.findall(r"(?:helper|overloaded|generic).*", shown))


def test_a_tag_says_where_the_function_is():
    record_alike("-g")
    lines = (PROGRAMS / "names/alike.cpp").read_text().splitlines()
    expected = {f"helper() [alike.cpp:{number}]" for number, line in enumerate(lines, 1)
                if line.startswith("static void helper")}
    assert set(re.findall(r"helper.*", luge("report", "--tree").stdout)) == expected
    record_alike(in_library=True)
    assert set(re.findall(r"helper.*", luge("report", "--tree").stdout)) == {
        "helper() [alike]", "helper() [libalike.so]"}


def test_no_two_functions_print_alike_in_exports():
    record_alike()
    luge("export", "-f", "chrome", "-o", "chrome.json")
    events = json.loads(Path("chrome.json").read_text())["traceEvents"]
    names = [event.get("name", "") for event in events]
    assert_pairs_differ(names)
    assert sorted(names.count(name) for name in set(names) if "helper" in name) == [2, 3]
    assert_pairs_differ(re.findall(r"> (.*)", luge("dump").stdout))

    luge("export", "-f", "flamegraph", "-o", "flame.svg")
    labels = ElementTree.parse("flame.svg").iterfind(".//{*}svg[@data-frame]/{*}text")
    assert_pairs_differ([label.text for label in labels])


def test_no_two_functions_print_alike_in_the_page():
    record_alike()
    luge("view", "-o", "page.html")
    found = re.findall(r'^\{"name":("[^"]*"),(?:"label":("[^"]*"),)?"colour"',
                       Path("page.html").read_text(), re.M)
    assert_pairs_differ([name for name, _ in found])
    assert_pairs_differ([label or name for name, label in found])
