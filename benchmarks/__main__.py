"""Time Ogive beside its peers in one run. The exit code says whether every target was met."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    adaptive,
    analyses,
    assembly,
    dimensions,
    doors,
    national,
    paper,
    rasch,
    raters,
    reading,
    reliability,
    score_reports,
    server,
    skills,
    slopes,
)
from benchmarks.running import show

FAMILIES = (
    rasch,
    slopes,
    dimensions,
    assembly,
    score_reports,
    raters,
    reading,
    reliability,
    skills,
    adaptive,
    paper,
    server,
    analyses,
    national,
    doors,
)
WORKLOADS = [name for family in FAMILIES for name in family.WORKLOADS]


def main():
    parser = argparse.ArgumentParser(prog="run.py benchmark", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="WORKLOAD",
        help=", ".join(WORKLOADS),
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of persons")
    parser.add_argument(
        "--rscript",
        default=shutil.which("Rscript"),
        help="an Rscript with TAM, CDM, mirt and jsonlite; '' for no peer",
    )
    parser.add_argument("--mirt", help="a Python that has PyPI's mirt")
    parser.add_argument(
        "--database", help="an empty PostgreSQL database for the server, in place of SQLite"
    )
    options = parser.parse_args()
    if not options.rscript:
        print("Without --rscript there is no peer, so speed is not judged.")
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    met = []
    for family in FAMILIES:
        if names := [
            name for name in family.WORKLOADS if name in options.names or not options.names
        ]:
            print()
            show(*family.COLUMNS)
            show(*["---"] * len(family.COLUMNS))
            with tempfile.TemporaryDirectory() as folder:
                met += [family.run_workload(name, options, Path(folder)) for name in names]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
