import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import LUGE, ROOT, STATIC_RUNTIME, Trace, luge, record, run
from slow import node_named, slowest

HERE = Path(__file__).parent
CRATE = ROOT / "bindings/rust"
COUNTS = {"app::main": 1, "app::work": 4, "engine::step": 1000, "app::parse": 3, "app::recover": 1,
          "helper::shared": 1}
MANGLINGS = {"v0": "-Csymbol-mangling-version=v0",
             "legacy": "-Zunstable-options -Csymbol-mangling-version=legacy"}


@pytest.fixture(autouse=True)
def workspace(empty_folder, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("CARGO", "RUSTC_", "RUSTFLAGS")) and name != "CARGO_HOME":
            monkeypatch.delenv(name)
    shutil.copytree(HERE / "workspace", ".", dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("target"))


def cargo(*words, **settings):
    return Trace(done=luge("cargo", *words, **settings))


def configure(text):
    Path(".cargo").mkdir(exist_ok=True)
    Path(".cargo/config.toml").write_text(text)


def host():
    return run("rustc", "-vV").stdout.split("host: ")[1].split()[0]


def counts(trace):
    return {name: trace.calls(name) for name in COUNTS}


@pytest.mark.parametrize("profile", ["dev", "release"])
def test_workspace_has_exact_counts(profile):
    trace = cargo("run", "--profile", profile)
    assert counts(trace) == COUNTS
    assert (trace.calls("engine::larger::<u8>"), trace.calls("engine::larger::<f64>")) == (1, 2)
    assert len(trace.report["threads"]) == 5 and not trace.report["lost"]
    assert {row["module"] for row in trace.report["functions"]} == {"app"}
    assert "RUSTC_BOOTSTRAP" in trace.stderr or "nightly" in run("rustc", "-V").stdout
    assert not re.search("bin/(cargo|rustc)|build-script", luge("dump").stdout)
    assert os.listdir("target") == ["luge"]

    assert trace.unfinished("app::parse") == 3 and not trace.unfinished("app::survive")
    survive, = json.loads(luge("slowest", "--json", "app::survive").stdout)["calls"]
    assert "app::recover" in [child["name"] for child in survive["children"]]


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_both_manglings_in_reports_and_filters(mangling):
    trace = cargo("--only", "app::[pr]*", "--only", "engine::*", "--skip", "app::parse", "--skip",
                  "engine::larger", "run", env={"RUSTFLAGS": MANGLINGS[mangling]})
    assert trace.counts() == {"app::recover": 1, "engine::step": 1000}
    symbols = run("nm", f"target/luge/{host()}/debug/app").stdout
    assert ("_ZN3app7recover" in symbols) == (mangling == "legacy")


def test_arguments_output_and_status_come_through():
    trace = cargo("run", "-q", "-p", "app", "--", "--target-dir", "a b", "--only", status=3)
    assert trace.stdout == '["--target-dir", "a b", "--only"] checked=true\n'
    assert counts(trace) == COUNTS


def test_several_test_programs_share_one_trace():
    trace = cargo("test", "--workspace", "--lib", "--tests")
    assert trace.calls("engine::step") == 32 and not trace.calls("helper::shared")
    assert len({thread["pid"] for thread in trace.report["threads"]}) >= 2
    assert [path.name for path in Path().glob("*.trace*")] == ["luge.trace"]


def test_bench_spelt_as_a_cargo_subcommand():
    run("cargo", "luge", "-o", "bench.trace", "bench", "--bench", "speed",
        env={"PATH": f"{LUGE.parent}:{os.environ['PATH']}"})
    assert Trace("bench.trace").calls("engine::step") == 500


@pytest.mark.parametrize("place", ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "[build]",
                                   "[target.'cfg(unix)']"])
def test_own_rustflags_are_kept(place):
    flag = "-Cdebug-assertions=off"
    if place.startswith("["):
        configure(f'{place}\nrustflags = ["{flag}"]\n')
    trace = cargo("run", env={} if place.startswith("[") else {place: flag})
    assert "checked=false" in trace.stdout and counts(trace) == COUNTS


STRIPPING = {
    "manifest": {"manifest": "[profile.release]\nstrip = true\n"},
    "package": {"manifest": '[profile.release.package.app]\nstrip = "symbols"\n'},
    "own profile": {"manifest": '[profile.dist]\ninherits = "release"\nstrip = true\n',
                    "profile": "dist"},
    "config": {"config": "[profile.release]\nstrip = true\n"},
    "variable": {"env": {"CARGO_PROFILE_RELEASE_STRIP": "true"}},
    "rustflags": {"env": {"RUSTFLAGS": "-C strip=symbols"}},
    "link-arg": {"config": '[build]\nrustflags = ["-C", "link-arg=-s"]\n',
                 "manifest": "[profile.release]\nstrip = false\n"},
    "link-args": {"env": {"CARGO_ENCODED_RUSTFLAGS":
                          "-Clink-args=-s -s -Wl,-s,--defsym=kept=0,--strip-all"}},
    "build script": {"script": "cargo:rustc-link-arg=-Wl,-s"},
}


@pytest.mark.parametrize("way", STRIPPING)
def test_names_outlast_stripping(way):
    how = STRIPPING[way]
    Path("alone/src").mkdir(parents=True)
    os.chdir("alone")
    shutil.copy(HERE / "stripped.rs", "src/main.rs")
    Path("Cargo.toml").write_text('[workspace]\n[package]\nname = "app"\nedition = "2021"\n'
                                  + how.get("manifest", ""))
    Path("build.rs").write_text(
        f'fn main() {{ println!("cargo:rerun-if-changed=build.rs\\n{how.get("script", "")}"); }}')
    configure(how.get("config", ""))
    profile, env = how.get("profile", "release"), how.get("env", {})
    program = f"target/luge/{host()}/{profile}/app"

    # In luge's folder, this also stands for what an earlier luge has left there.
    run("cargo", "build", "--profile", profile, "--target", host(), "--target-dir=target/luge",
        env=env)
    assert "work" not in run("nm", program).stdout
    trace = cargo("--only", "app::work", "run", "--profile", profile, env=env)
    assert trace.counts() == {"app::work": 1}
    assert (" kept\n" in run("nm", program).stdout) == (way == "link-args")
    assert "Compiling" not in cargo("run", "--profile", profile, env=env).stderr


def test_own_wrapper_runner_target_and_folder_are_kept():
    Path("wrap").write_text(f'#!/bin/sh\necho "$@" >>"{Path.cwd()}/wrapped"\nexec "$@"\n')
    Path("run").write_text('#!/bin/sh\nexec "$@" extra\n')
    for name in "wrap", "run":
        Path(name).chmod(0o755)
    configure(f'[build]\nrustc-wrapper = "./wrap"\ntarget = "{host()}"\ntarget-dir = "out"\n'
              "[target.'cfg(unix)']\nrunner = './run'\n")
    os.chdir("app")
    trace = cargo("run", status=1)
    assert "extra" in trace.stdout and counts(trace) == COUNTS
    assert Path("../out/luge").is_dir() and not Path("../target").exists()
    has_sleds = {(line.split()[2], "xray" in line) for line in
                 Path("../wrapped").read_text().splitlines() if "--crate-name" in line}
    assert {("app", True), ("macros", False), ("build_script_build", False)} <= has_sleds


def test_trace_is_left_in_the_current_folder():
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    trace = cargo("test", "--manifest-path", "../engine/Cargo.toml", "--lib", "--target-dir=own")
    assert trace.calls("engine::step") == 2 and Path("own/luge").is_dir()


def test_failed_build_keeps_cargos_errors_and_the_last_trace():
    Path("luge.trace").write_text("earlier")
    Path("engine/src/lib.rs").write_text("pub fn broken() -> u8 { missing }")
    stderr = cargo("run", status=101).stderr
    assert "E0425" in stderr and "no trace was written" in stderr and "-fxray" not in stderr
    assert Path("luge.trace").read_text() == "earlier"
    Path("Cargo.toml").write_text("[[")
    assert "Cargo.toml" in cargo("run", status=101).stderr


def test_language_stays_as_stable_as_it_was():
    Path("helper/src/lib.rs").write_text("#![feature(never_type)]")
    plain = run("cargo", "build", "-p", "helper", status=None)
    luge("cargo", "build", "-p", "helper", status=plain.returncode)


def test_wrong_usage():
    for words in [], ["clean"], ["--only", "a", "build"], ["--rign", "1M", "run"]:
        luge("cargo", *words, status=2)
    assert not Path("target").exists()


def test_doctor_knows_rust_programs():
    run("cargo", "build")
    assert "luge cargo" in luge("doctor", "target/debug/app", status=None).stdout
    luge("cargo", "build")
    assert "threshold" not in luge("doctor", f"target/luge/{host()}/debug/app").stdout
    luge("cargo", "build", "--target-dir=few", env={"RUSTFLAGS": "-Zinstrument-xray"})
    assert "=always" in luge("doctor", f"few/luge/{host()}/debug/app").stdout


def test_crate_traces_from_inside():
    shutil.copytree(HERE / "inside", "tests/rust/inside", ignore=shutil.ignore_patterns("target"))
    shutil.copytree(CRATE, "bindings/rust", ignore=shutil.ignore_patterns("target"))
    Path("Cargo.toml").unlink()
    os.chdir("tests/rust/inside")
    luge("cargo", "build")
    assert "ring" in run(f"target/luge/{host()}/debug/inside").stdout
    calls = {name: Trace(f"{name}.trace").calls("inside::tick")
             for name in ("guard", "all", "late")}
    assert calls == {"guard": 3, "all": 12, "late": 7}
    dump = luge("dump", "guard.trace").stdout
    assert "hello" in dump and "ignored" not in dump and dump.count("€") == 4096 // 3

    assert cargo("run", "outside").calls("inside::tick") == 2
    assert "from outside" in luge("dump").stdout
    assert "LUGE_LIB_DIR" in run("cargo", "build", env={"LUGE_LIB_DIR": "/"}, status=101).stderr


def test_rust_sources_pass_clippy_and_rustfmt():
    sources = [*CRATE.rglob("*.rs"), *HERE.rglob("*.rs")]
    run("rustfmt", "--check", "--edition=2021", *sources)
    shutil.copytree(CRATE, "crate", ignore=shutil.ignore_patterns("target"))
    run("cargo", "clippy", "--all-targets", "--", "-Dwarnings")
    Path("Cargo.toml").unlink()
    for words in ["clippy", "--all-targets", "--", "-Dwarnings", "-Wclippy::pedantic"], ["test"]:
        run("cargo", *words, cwd="crate", env={"LUGE_LIB_DIR": STATIC_RUNTIME.parent})


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_names_are_spelt_as_libiberty_spells_them(mangling):
    luge("cargo", "test", "--no-run", "-p", "app", env={"RUSTFLAGS": MANGLINGS[mangling]})
    programs = [path for path in Path(f"target/luge/{host()}/debug/deps").iterdir()
                if not path.suffix]
    symbols = sorted(set(run("nm", "-j", *programs).stdout.split()))
    run("cc", "-O1", f"-I{ROOT}", HERE / "compare_names.c", *(ROOT / "common/rust").glob("*.c"),
        "-liberty", "-o", "compare")
    pairs = [line.split("\t") for line in
             run("./compare", input="\n".join(symbols)).stdout.splitlines()]
    assert [pair for pair in pairs if pair[0] != pair[1]] == []
    assert sum(bool(ours) for ours, _ in pairs) > 1000


@pytest.mark.parametrize("profile", ["dev", "release"])
def test_why_a_call_was_slow(profile):
    Path("app/src/bin").mkdir()
    shutil.copy(HERE / "causes.rs", "app/src/bin")
    luge("cargo", "build", "--bin", "causes", "--profile", profile,
         env={"CARGO_PROFILE_RELEASE_DEBUG": "true"})
    [program] = Path("target/luge").glob("*/*/causes")
    record(program, options=["--libc", "--capture",
                             "causes::want:key,request.verb,request.path,request.size"])
    [call] = slowest("causes::want")
    assert call["values"] == {"key": "user:42", "request.verb": "Put", "request.path": "saved",
                              "request.size": 7}
    wait = node_named(call, "futex_wait")
    assert wait["blocked_ns"] >= 0.9 * wait["self_ns"] > 100e6
    assert "causes::hold" in wait["holder"]["stack"]
    assert node_named(call, "fdatasync")["values"]["return"] == 0
