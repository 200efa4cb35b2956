"""What the benchmarks share: synthetic data, clocks, and the rows of the table they print."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

# A small go-between, because a child's peak memory starts at its parent's.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
out = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
print(json.dumps([time.perf_counter() - start, out, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024]))
"""


@dataclass(frozen=True)
class Timed:
    seconds: float
    result: Any
    peak_bytes: int = 0


def predictions(rows: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < 0.3).astype(int)
    return labels, special.expit(rng.normal(size=rows) + 1.5 * labels - 1)


def timed(work: Callable[[], Any], repeats: int = 5) -> Timed:
    """The best of several tries; fewer when they are slow."""
    tries: list[Timed] = []
    while len(tries) < repeats and (len(tries) < 2 or sum(each.seconds for each in tries) < 8):
        start = time.perf_counter()
        result = work()
        tries.append(Timed(time.perf_counter() - start, result))
    return min(tries, key=lambda each: each.seconds)


def process(*arguments: Any, repeats: int = 3) -> Timed:
    """A whole Python process, at its best."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    runs = [subprocess.run(command, capture_output=True, text=True, check=False) for _ in range(repeats)]
    assert not any(run.returncode for run in runs), runs[0].stderr
    return min((Timed(*json.loads(run.stdout)) for run in runs), key=lambda each: each.seconds)


def faster(work: str, peer: str, ours: Timed, theirs: Timed, target: float) -> None:
    ratio = theirs.seconds / ours.seconds
    row(work, f"{target:g}x {peer}", f"{ratio:.1f}x ({ours.seconds:.3g} s, {theirs.seconds:.3g} s)", ratio >= target)


def within(work: str, base: str, ours: float, theirs: float, target: float, unit: str = "s") -> None:
    ratio = ours / theirs
    row(work, f"within {target:g}x {base}", f"{ratio:.2f}x ({ours:.3g} {unit}, {theirs:.3g} {unit})", ratio <= target)


def row(work: str, target: str, measured: str, met: bool) -> None:
    print(f"| {work} | {target} | {measured} | {'yes' if met else '**no**'} |", flush=True)
