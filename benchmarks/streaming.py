"""Peak memory and CPU time of ``evofeat apply`` on a table, and on one ten times as long.

python -m benchmarks.streaming DATA_FOLDER
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COPIES = (4, 40)
EVOFEAT = [sys.executable, "-m", "evofeat"]
# In a process of its own, as a child's peak memory starts from that of its parent.
TO_PARQUET = (
    "import sys, pyarrow.csv as csv, pyarrow.parquet as parquet; "
    "parquet.write_table(csv.read_csv(sys.argv[1]), sys.argv[2])"
)


def measure(*words: object) -> tuple[float, float]:
    """One command's peak resident megabytes, on Linux, and its CPU seconds."""
    command = [*EVOFEAT, *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds adult.csv.gz")
    adult = parser.parse_args().data / "adult.csv.gz"
    header, *rows = gzip.decompress(adult.read_bytes()).splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as name:
        model, text, parquet, output = (
            Path(name, file) for file in ("model.json", "in.csv", "in.parquet", "out.csv")
        )
        measure("construct", adult, "--target", "class", "--folds", 0, "-o", model)
        print("| input | rows | peak MB | CPU s |\n|---|--:|--:|--:|")
        for copies in COPIES:
            with text.open("wb") as stream:
                stream.writelines([header, *rows * copies])
            subprocess.run([sys.executable, "-c", TO_PARQUET, text, parquet], check=True)
            for form, path in [("CSV", text), ("Parquet", parquet)]:
                megabytes, seconds = measure("apply", model, path, "-o", output)
                print(f"| {form} | {copies * len(rows):,} | {megabytes:.0f} | {seconds:.1f} |")


if __name__ == "__main__":
    main()
