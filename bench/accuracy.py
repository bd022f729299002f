"""Whether what luge says is true of the program as it runs untraced."""
import re
import subprocess
from functools import partial

from measure import Word, clear_outputs, heading, interleave, report, run, show_value, wall_ms
from programs import LUGE, program
from recording import COARSE_FLAGS, JSON_ROUNDS, duktape_line

SAMPLE_HZ = 20000


def shares(weights: dict[str, float]) -> dict[str, float]:
    whole = sum(weights.values())
    return {name: weight / whole for name, weight in weights.items()}


def sampled_weights(line: list[Word]) -> dict[str, float]:
    """By the program's own functions. luge charges a library's time to the caller, so both leave
    out what they cannot compare: here the samples in libraries."""
    run("perf", "record", "-q", "-e", "cpu-clock:u", "-F", SAMPLE_HZ, "-o", "perf.data", *line)
    rows = run("perf", "report", "-i", "perf.data", "--stdio", "-q", "-n", "--sort", "dso,symbol")
    return {name: int(count) for count, name in re.findall(
        r"(\d+) +duktape-none +\[\.\] (\S+)", rows)}


def distortion() -> None:
    """Duktape's self times against perf on the untraced program"""
    sampled = shares(sampled_weights(duktape_line("none")))
    print("\nShare of Duktape's time on other functions than perf gives it to, one run each")
    modes: dict[str, list[Word]] = {"exact": [], "at 100us": COARSE_FLAGS}
    for name, flags in modes.items():
        clear_outputs()
        run(LUGE, "record", *flags, "--", *duktape_line("luge"))
        traced = shares({row["name"]: row["self_ns"] for row in report()["functions"]})
        moved = sum(max(0, share - sampled.get(each, 0)) for each, share in traced.items())
        show_value(name, f"{moved:.0%}", "aim 10%" if flags else "")


def bursts() -> None:
    """how much of the work between sleeps coarse times find"""
    def found(options: str) -> float:
        worked = run(program("bursts", "luge"), LUGE_OPTIONS=f"output=luge.trace {options}")
        [row] = [row for row in report()["functions"] if row["name"] == "work"]
        return int(row["self_ns"]) / int(worked)

    figures = interleave({options: partial(found, options) for options in (
        "resolution=100us", "resolution=1ms", "profile resolution=1ms", "resolution=1ms waits=0")})
    print("\nTime found of bursts of 100 us between sleeps of 2 ms, median")
    for options, figure in figures.items():
        show_value(options, f"{figure.median:.0%}")


def said_slowdown(words: list[Word]) -> float:
    said = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=True)
    found = re.search(r"([\d.]+) times slower", said.stderr)
    assert found, said.stderr
    return float(found[1])


def summary() -> None:
    """the slowdown that `luge record` states, against the measured one"""
    modes: dict[str, list[Word]] = {
        "file": [], "file at 100us": COARSE_FLAGS, "ring": ["--ring", "1M"],
        "profile": ["--profile"], "profile at 100us": ["--profile", *COARSE_FLAGS]}
    workloads: dict[str, list[list[Word]]] = {
        "Duktape": [duktape_line(runtime, 25) for runtime in ("none", "luge")],
        "nlohmann-json": [[program("json", runtime), JSON_ROUNDS // 5]
                          for runtime in ("none", "luge")]}
    for title, (untraced, linked) in workloads.items():
        lines = {name: [LUGE, "record", *flags, "--", *linked] for name, flags in modes.items()}
        times = interleave({"": partial(wall_ms, *untraced),
                            **{name: partial(wall_ms, *line) for name, line in lines.items()}})
        said = interleave({name: partial(said_slowdown, line) for name, line in lines.items()})
        heading(f"{title}: times slower, said and measured")
        for name in modes:
            measured = (times[name] / times[""]).median
            show_value(name, f"{said[name].median:.1f}, {measured:.1f}", "within a quarter")
