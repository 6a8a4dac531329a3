"""Compares the suite's run on the CPU device with scipy, on the same matrices.

    GPUSPARSE_DEVICE=cpu GPUSPARSE_BENCH_SCALE=0.1 GPUSPARSE_BENCH_EXPORT=1 \\
        cargo bench --bench suite -- '^(to_gebsr|compress|spmv_csr)/'
    python3 benches/scipy_peer.py target/suite

scipy runs on one core. Padding a matrix to whole blocks and zeroing the entries that
eliminate_zeros drops are not timed.
"""

import argparse
import functools
import statistics
import time
from pathlib import Path

import numpy as np
import scipy.io

SAMPLES = 3


def median_seconds(call, prepare=lambda: None):
    """Times call(prepare()) after one call that warms up."""
    samples = []
    for _ in range(1 + SAMPLES):
        argument = prepare()
        start = time.perf_counter()
        result = call(argument)
        samples.append(time.perf_counter() - start)
        del result  # Freed after the clock has stopped, as in the suite.
    return statistics.median(samples[1:])


def to_gebsr(matrix, block):
    sides = tuple(int(side) for side in block.split("x"))
    padded = matrix.copy()
    padded.resize([size + -size % side for size, side in zip(matrix.shape, sides)])

    def convert(_):
        blocks = padded.tobsr(sides)
        blocks.sort_indices()
        return blocks

    return median_seconds(convert)


def compress(matrix, tolerance):
    zeroed = matrix.copy()
    zeroed.data[np.abs(zeroed.data) <= float(tolerance)] = 0
    return median_seconds(lambda copy: copy.eliminate_zeros(), zeroed.copy)


def spmv_csr(matrix):
    x = np.random.default_rng(0).uniform(-1, 1, matrix.shape[1])
    return median_seconds(lambda _: matrix @ x)


PEERS = {peer.__name__: peer for peer in (to_gebsr, compress, spmv_csr)}


@functools.lru_cache(maxsize=1)
def read(path):
    return scipy.io.mmread(path).tocsr()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="the suite's output folder")
    folder = parser.parse_args().folder

    ratios = {}
    print(f"|case|ms|scipy {scipy.__version__} ms|vs scipy|\n|-|-|-|-|")
    for line in (folder / "targets.tsv").read_text().splitlines():
        case, seconds, _ = line.split("\t")
        operation, name, *variant = case.split("/")
        if operation in PEERS and name != "small":
            ours = float(seconds)
            theirs = PEERS[operation](read(folder / f"{name}.mtx"), *variant)
            ratios.setdefault(operation, []).append(theirs / ours)
            print(f"|{case}|{1e3 * ours:.1f}|{1e3 * theirs:.1f}|{theirs / ours:.2f}x|", flush=True)

    print("\n|operation|geometric mean vs scipy|worst|target|\n|-|-|-|-|")
    for operation, values in ratios.items():
        print(f"|{operation}|{statistics.geometric_mean(values):.2f}x|{min(values):.2f}x|1x|")


if __name__ == "__main__":
    main()
