"""Compares the suite's run on the CPU device with scipy, on the same matrices.

    GPUSPARSE_DEVICE=cpu GPUSPARSE_BENCH_SCALE=0.1 GPUSPARSE_BENCH_EXPORT=1 \\
        cargo bench --bench suite -- '^(to_gebsr|compress|spmv_csr|spmm|transpose|triplets)/'
    python3 benches/scipy_peer.py target/suite/targets.tsv

The sets `algebra` and `solvers` work alike, and leave algebra.tsv and solvers.tsv. For the second,
filter by 'chosen' and install pyamg, whose smoothed aggregation is the peer.

scipy runs on one core, and sorts the rows of its results, as this crate does. Padding a
matrix to whole blocks and zeroing the entries that eliminate_zeros drops are not timed.
"""

import argparse
import functools
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

SAMPLES = 3
Csr = scipy.sparse.csr_matrix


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


def spmm(matrix: Csr) -> float:
    x = np.random.default_rng(0).uniform(-1, 1, (matrix.shape[1], 16))
    return median_seconds(lambda _: matrix @ x)


def transpose(matrix: Csr) -> float:
    return median_seconds(lambda _: matrix.tocsc())


def triplets(matrix: Csr) -> float:
    entries = matrix.tocoo()
    order = np.random.default_rng(0).permutation(entries.nnz)
    places = (entries.row[order], entries.col[order])
    shuffled = scipy.sparse.coo_matrix((entries.data[order], places), matrix.shape)
    return sorted_result(shuffled.tocsr)


def sorted_result(call: Callable[[], Csr]) -> float:
    return median_seconds(lambda _: call().sort_indices())


def moved(matrix: Csr) -> Csr:
    return scipy.sparse.hstack([matrix[:, -1:], matrix[:, :-1]], format="csr")


def mul_sparse(matrix: Csr) -> float:
    return sorted_result(lambda: matrix @ matrix)


def add(matrix: Csr) -> float:
    other = moved(matrix)
    return sorted_result(lambda: matrix + other)


def submatrix(matrix: Csr) -> float:
    middle = tuple(slice(size // 4, size - size // 4) for size in matrix.shape)
    return sorted_result(lambda: matrix[middle])


def triangle(matrix: Csr) -> float:
    return sorted_result(lambda: scipy.sparse.tril(matrix, format="csr"))


def stack(matrix: Csr, direction: str) -> float:
    both, join = [matrix, moved(matrix)], getattr(scipy.sparse, f"{direction}stack")
    return median_seconds(lambda _: join(both, format="csr"))


def permute(matrix: Csr) -> float:
    order = np.random.default_rng(0).permutation(matrix.shape[0])
    return sorted_result(lambda: matrix[order][:, order])


def solve(matrix: Csr, _: str) -> float:
    import pyamg  # Only this set needs it.

    is_symmetric = abs(matrix - matrix.T).max() < 1e-12 * abs(matrix).max()
    method = scipy.sparse.linalg.cg if is_symmetric else scipy.sparse.linalg.bicgstab
    blocks = matrix.tobsr()  # It tells pyamg of nodes with several unknowns.

    def set_up_and_solve(_: None) -> None:
        symmetry = "hermitian" if is_symmetric else "nonsymmetric"
        nodes = blocks if blocks.blocksize == (3, 3) else matrix
        cycle = pyamg.smoothed_aggregation_solver(nodes, symmetry=symmetry).aspreconditioner()
        assert method(matrix, np.ones(matrix.shape[0]), rtol=1e-8, M=cycle)[1] == 0

    return median_seconds(set_up_and_solve)


NAMESAKES = (to_gebsr, compress, spmv_csr, spmm, transpose, triplets)
NAMESAKES += (mul_sparse, submatrix, triangle, stack, permute, solve)
PEERS = {peer.__name__: peer for peer in NAMESAKES} | {"sum": add}


@functools.lru_cache(maxsize=1)
def read(path):
    return scipy.io.mmread(path).tocsr()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("figures", type=Path, help="a .tsv file in the suite's output folder")
    figures = parser.parse_args().figures

    ratios = {}
    print(f"|case|ms|scipy {scipy.__version__} ms|vs scipy|\n|-|-|-|-|")
    for line in figures.read_text().splitlines():
        case, seconds, _ = line.split("\t")
        operation, name, *variant = case.split("/")
        if operation in PEERS and name != "small" and not (operation == "mul_sparse" and variant):
            ours = float(seconds)
            theirs = PEERS[operation](read(figures.parent / f"{name}.mtx"), *variant)
            ratios.setdefault(operation, []).append(theirs / ours)
            print(f"|{case}|{1e3 * ours:.1f}|{1e3 * theirs:.1f}|{theirs / ours:.2f}x|", flush=True)

    print("\n|operation|geometric mean vs scipy|worst|\n|-|-|-|")
    for operation, values in ratios.items():
        print(f"|{operation}|{statistics.geometric_mean(values):.2f}x|{min(values):.2f}x|")


if __name__ == "__main__":
    main()
