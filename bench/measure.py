"""Runs commands by turns, so that a drift of the machine touches all alike, and prints figures."""
import json
import os
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from programs import LUGE

Word = str | int | Path
runs = 7
FOR_SMALL_DIFFERENCES = 5  # times the runs


@dataclass
class Figure:
    best: float
    median: float

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.best - other.best, self.median - other.median)

    def __truediv__(self, other: "Figure") -> "Figure":
        return Figure(self.best / other.best, self.median / other.median)

    def times(self, factor: float) -> "Figure":
        return Figure(self.best * factor, self.median * factor)


def run(*words: Word, **env: str) -> str:
    done = subprocess.run([str(word) for word in words], env={**os.environ, **env}, text=True,
                          errors="replace", capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise SystemExit(f"{' '.join(done.args)} ended with {done.returncode}:\n{done.stderr}")
    return done.stdout


def wall_ms(*words: Word, **env: str) -> float:
    start = time.perf_counter()
    run(*words, **env)
    return (time.perf_counter() - start) * 1e3


def cpu_ms(*words: Word, **env: str) -> float:
    """In user and kernel mode, with the children that the command has waited for."""
    def so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    run(*words, **env)
    return (so_far() - before) * 1e3


def peak_mb(*words: Word) -> float:
    run("/usr/bin/time", "-f", "%M", "-o", "peak", *words)
    return int(Path("peak").read_text()) * 1024 / 1e6


def report(path: str = "luge.trace") -> Any:
    return json.loads(run(LUGE, "report", "--json", path))


def clear_outputs() -> None:
    """So that no run pays for dropping the pages of the one before. Files named kept* stay."""
    for path in Path().iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif not path.name.startswith("kept"):
            path.unlink()


def interleave(cases: dict[str, Callable[[], float]], times: int = 1) -> dict[str, Figure]:
    """Each case returns a cost: the lower, the better. `times` multiplies the runs."""
    samples: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(runs * times):
        for name, case in cases.items():
            clear_outputs()
            samples[name].append(case())
    clear_outputs()
    return {name: Figure(min(costs), statistics.median(costs)) for name, costs in samples.items()}


def heading(text: str) -> None:
    print(f"\n{text:<52}{'best':>10}{'median':>10}  goal")


def show(label: str, figure: Figure, unit: str, goal: str = "") -> None:
    best, median = (f"{value:.{3 if unit == 'x' else 1}f}{unit}"
                    for value in (figure.best, figure.median))
    print(f"  {label:<50}{best:>10}{median:>10}  {goal}".rstrip(), flush=True)


def show_all(figures: dict[str, Figure], unit: str) -> None:
    for name, figure in figures.items():
        show(name, figure, unit)


def show_ratio(figures: dict[str, Figure], top: str, bottom: str, goal: str = "") -> None:
    show(f"{top} / {bottom}", figures[top] / figures[bottom], "x", goal)


def show_value(label: str, value: str, goal: str = "") -> None:
    print(f"  {label:<50}{value:>20}  {goal}".rstrip(), flush=True)
