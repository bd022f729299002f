"""Each way to install and use luge, outside the checkout, ends by tracing a program."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, build_library, cached, luge, run

SLEDS = ["-fxray-instrument", "-fxray-instruction-threshold=1"]
TRACING = {"LUGE_OPTIONS": "output=luge.trace"}
SLOW = {"timeout": 900}
CMAKE_HEAD = "cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_executable(app app.c)\n"


def make_tarball(path):
    folder = path.parent / "build"
    run("meson", "setup", folder, ROOT)
    run("meson", "dist", "-C", folder, "--no-tests", "--allow-dirty", "--formats=gztar", **SLOW)
    [made] = folder.glob("meson-dist/luge-*.tar.gz")
    made.rename(path)


def unpack_source(folder):
    folder.mkdir()
    run("tar", "-xf", cached("luge.tar.gz", None, make_tarball), "--strip-components=1", cwd=folder)
    return folder


def install(prefix):
    source = unpack_source(prefix.parent / "source")
    run("meson", "setup", "build", f"--prefix={prefix}", "--libdir=lib", cwd=source)
    run("meson", "install", "-C", "build", cwd=source, **SLOW)
    shutil.rmtree(source)


@pytest.fixture
def prefix(monkeypatch):
    """luge as installed from its tarball, whose tree is gone."""
    path = cached("prefix", None, install)
    monkeypatch.setenv("PATH", f"{path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PKG_CONFIG_PATH", f"{path}/lib/pkgconfig")
    return path


@pytest.fixture(autouse=True)
def app(empty_folder):
    shutil.copy(PROGRAMS / "install/app.c", ".")


def calls(name="work", command="luge"):
    report = json.loads(run(command, "report", "--json").stdout)
    os.unlink("luge.trace")
    return sum(row["calls"] for row in report["functions"] if row["name"] == name)


def needs_shared_runtime(program):
    return "libluge.so.0" in run("readelf", "-d", program).stdout


def assert_traces(command):
    run(command, "cc", "-O2", "-DWITH_API", "app.c", "-o", "linked")
    run("./linked")
    assert calls(command=command) == 10
    run(command, "cc", "-O2", "-flto", "-DWITH_API", "app.c", "-o", "by-gcc",
        env={"LUGE_CC": "gcc"})
    run("./by-gcc")
    assert calls(command=command) == 10
    run("clang-22", *SLEDS, "-fno-xray-link-deps", "app.c", "-o", "bare")
    run(command, "record", "--", "./bare")
    assert calls(command=command) == 10
    assert re.search(r"\bret\b", run(command, "list", "--disasm", "bare").stdout)


def test_installed_command_needs_no_source(prefix):
    assert_traces("luge")
    run("luge", "doctor", "bare")


@pytest.mark.parametrize("name", ["another prefix", "another:prefix"])
def test_installed_tree_can_be_moved(prefix, name, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.getcwd())
    shutil.copytree(prefix, name, symlinks=True)
    command = Path(name, "bin/luge").resolve()
    assert f"{name}/lib" in run(command, "cc", "-###", "app.c").stderr
    assert_traces(command)


def test_debian_package():
    source = unpack_source(Path("source").resolve())
    run("dpkg-buildpackage", "--build=binary", "--no-sign", cwd=source, **SLOW)
    shutil.rmtree(source)
    [package] = Path().glob("luge_*.deb")
    assert luge("--version").stdout == "luge " + run("dpkg-deb", "-f", package, "Version").stdout
    assert "libc6" in run("dpkg-deb", "-f", package, "Depends").stdout
    run("dpkg", "-x", package, "root")
    assert_traces("root/usr/bin/luge")
    for pattern in ["share/man/man1/luge.1.gz", "share/bash-completion/completions/luge",
                    "share/zsh/vendor-completions/_luge", "lib/*/pkgconfig/luge.pc",
                    "lib/*/cmake/luge/luge-config.cmake", "lib/*/libluge.so.0",
                    "share/doc/luge/docs/install.md", "share/doc/luge/examples/kv.c"]:
        assert list(Path("root/usr").glob(pattern)), pattern


@pytest.mark.parametrize("flags, libraries", [
    ("-DWITH_PLUGIN", "$(pkg-config --libs luge) -Wl,-rpath,$(pkg-config --variable=libdir luge)"),
    ("-DWITH_PLUGIN", "-Wl,-Bstatic $(pkg-config --static --libs luge) -Wl,-Bdynamic"),
    ("", "-static $(pkg-config --static --libs luge)"),
], ids=["shared", "static runtime", "static program"])
@pytest.mark.parametrize("api", ["", "-DWITH_API"], ids=["environment", "api"])
def test_pkg_config(prefix, flags, libraries, api):
    run("sh", "-ec", f"clang-22 {' '.join(SLEDS)} {flags} {api} $(pkg-config --cflags luge)"
        f" -c app.c && cc -Wl,--as-needed app.o {libraries} -o app")
    assert needs_shared_runtime("app") == ("static" not in libraries)
    plugin = build_library("safety/plugin.c", runtime=False)
    for name, count in [("work", 10), ("in_plugin", 1 if flags else 0)]:
        run("./app", plugin, env={} if api else TRACING)
        assert calls(name) == count


@pytest.mark.parametrize("target", ["luge::luge", "luge::static"])
@pytest.mark.parametrize("api", ["", "-DWITH_API"], ids=["environment", "api"])
def test_cmake_find_package(prefix, target, api):
    Path("CMakeLists.txt").write_text(
        f"{CMAKE_HEAD}find_package(luge 0.1 REQUIRED)\n"
        f"target_compile_options(app PRIVATE {' '.join(SLEDS)} {api})\n"
        f"target_link_libraries(app PRIVATE {target})\n")
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}",
        env={"CC": "clang-22", "LDFLAGS": "-Wl,--as-needed"})
    run("cmake", "--build", "build")
    assert needs_shared_runtime("build/app") == (target == "luge::luge")
    run("build/app", env={} if api else TRACING)
    assert calls() == 10


def test_meson_finds_an_installed_luge(prefix):
    Path("meson.build").write_text(
        f"project('app', 'c')\n"
        f"executable('app', 'app.c', c_args: {SLEDS}, dependencies: dependency('luge'))\n")
    run("meson", "setup", "build", env={"CC": "clang-22"})
    run("ninja", "-C", "build")
    run("build/app", env=TRACING)
    assert calls() == 10


def test_meson_subproject_from_a_git_url_needs_no_dependency(prefix):
    """Even where CMake, which meson also asks, would find an installed luge. Built by the oldest
    clang, since a project's compiler also builds its subprojects."""
    Path("subprojects").mkdir()
    Path("subprojects/luge.wrap").write_text(
        f"[wrap-git]\nurl = {ROOT.as_uri()}\nrevision = HEAD\n[provide]\ndependency_names = luge\n")
    Path("meson.build").write_text(
        f"project('app', 'c')\n"
        f"executable('app', 'app.c', c_args: {SLEDS}, dependencies: dependency('luge'))\n")
    setup = run("meson", "setup", "build", "--force-fallback-for=luge",
                env={"CC": "clang-14", "PKG_CONFIG_PATH": None, "PKG_CONFIG_LIBDIR": "/nonexistent",
                     "CMAKE_PREFIX_PATH": prefix})
    assert Path("subprojects/luge/meson.build").exists()
    assert not re.search("capstone|curl|libdw|iberty|zlib|check",
                         setup.stdout.replace(os.getcwd(), ""))
    run("ninja", "-C", "build", **SLOW)
    run("build/app", env=TRACING)
    assert calls() == 10


@pytest.mark.parametrize("file, text, script", [
    ("Makefile", "app: app.o\n", "make"),
    ("CMakeLists.txt", CMAKE_HEAD, "cmake -B build && cmake --build build && mv build/app ."),
    ("meson.build", "project('app', 'c')\nexecutable('app', 'app.c')\n",
     "meson setup build && ninja -C build && mv build/app ."),
], ids=["make", "cmake", "meson"])
def test_luge_cc_as_the_compiler(prefix, file, text, script):
    Path(file).write_text(text)
    run("sh", "-c", script, env={"CC": "luge cc"})
    run("luge", "record", "--", "./app")
    assert calls() == 10


def commands():
    names = re.findall(r"^  (\S+) +[A-Z]", luge("--help").stdout, re.MULTILINE)
    assert {"cc", "c++", "record", "report"} <= set(names)
    return names


def flags_of(command):
    flags = set(re.findall(r"^  (?:-., |    )(--[\w-]+)", luge(command, "--help").stdout, re.M))
    assert command != "record" or {"--output", "--ring"} <= flags
    return flags


def test_man_page_has_every_command_and_flag(prefix):
    done = run("man", "--warnings", "-M", prefix / "share/man", "luge", env={"MANWIDTH": 200})
    assert done.stderr == ""
    sections = dict(re.findall(r"^   luge (\S+)\n((?:(?: {7}.*)?\n)+)", done.stdout, re.MULTILINE))
    assert list(sections) == commands()
    for command, text in sections.items():
        assert flags_of(command) <= set(re.findall(r"--[\w-]+", text))


def complete_in_bash(prefix, *words):
    script = (f"source {prefix}/share/bash-completion/completions/luge; COMP_WORDS=(luge \"$@\"); "
              "COMP_CWORD=$#; _luge luge; printf '%s\\n' \"${COMPREPLY[@]}\"")
    return set(run("bash", "-c", script, "bash", *words).stdout.split())


def complete_in_zsh(prefix, *words):
    """Types the words and a tab into a real zsh, which lists what it offers. They may arrive
    before its line editor has the terminal, so no key is one that the terminal would act on."""
    script = f"""
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell 'stty cols 200 rows 200; fpath+={prefix}/share/zsh/site-functions'
        zpty -w shell 'autoload compinit; compinit -u -D; unsetopt list_ambiguous; LISTMAX=999'
        zpty -w shell 'bindkey "%" kill-whole-line; echo BE""GIN'
        zpty -r shell seen '*BEGIN*'
        zpty -w shell "luge $*"$'\\t''%echo E""ND'
        zpty -r shell seen '*END*'
        print -r -- $seen"""
    shown = run("zsh", "-f", "-c", script, "zsh", *words, env={"TERM": "dumb"}).stdout
    return set(re.findall(r"[\w+-]+", shown))


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh], ids=["bash", "zsh"])
def test_completion_offers_every_command_flag_and_format(prefix, complete):
    assert set(commands()) <= complete(prefix, "")
    for command in ["record", "report", "export"]:
        assert flags_of(command) <= complete(prefix, command, "--")
    assert "--max-size" not in complete(prefix, "report", "--")
    formats = {"perfetto", "pprof", "chrome", "speedscope", "folded", "flamegraph", "xray"}
    assert formats <= complete(prefix, "export", "--format", "")
