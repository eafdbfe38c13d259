import argparse

from threadpoolctl import threadpool_limits

from benchmarks import speed
from benchmarks.speed import comparison, growth, measures, overrun, sharing, startup

SECTIONS = {
    "comparison": comparison.run,
    "measures": measures.run,
    "threads": sharing.run_threads,
    "cluster": sharing.run_cluster,
    "growth": growth.run,
    "startup": startup.run,
    "overrun": overrun.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=speed.__doc__)
    parser.add_argument("folder", help="the data folder, which must hold wdbc.csv")
    parser.add_argument("--section", choices=SECTIONS, action="append", help="default: all")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for section in arguments.section or SECTIONS:
            SECTIONS[section](arguments.folder)
