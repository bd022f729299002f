"""Measures luge. A figure is the best and the median of runs that take turns with its rivals; a
ratio compares best with best and median with median."""
import argparse
import contextlib
import os
import platform
import re
import tempfile
from pathlib import Path

import accuracy
import any_program
import causes
import fleet
import measure
import production
import reading
import recording
import serving
from programs import FOLDER

WHOLE_RUN = [recording.events, recording.pauses, recording.xray, recording.duktape,
             recording.budget, recording.json, production.servers, production.sqlite,
             causes.waits, causes.values, recording.patch, recording.startup, recording.libraries,
             any_program.any_program, reading.reader, reading.linearity, serving.served,
             accuracy.summary, accuracy.distortion, accuracy.bursts, fleet.fleet]
SECTIONS = {section.__name__: section for section in [*WHOLE_RUN, recording.quick]}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=measure.runs, help="how many of each (7)")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="\n".join(
        f"{name:<11}{section.__doc__}".replace("%", "%%") for name, section in SECTIONS.items()))
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section '{name}'; choose from {', '.join(SECTIONS)}")
    measure.runs = arguments.runs

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, "
          f"Linux {platform.release()}, {measure.runs} runs")
    FOLDER.mkdir(exist_ok=True)
    for section in [SECTIONS[name] for name in arguments.sections] or WHOLE_RUN:
        # Beside the build, since the temporary folder may be no disk.
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder, contextlib.chdir(folder):
            section()


if __name__ == "__main__":
    main()
