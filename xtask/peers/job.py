"""What the peers' scripts share. Each takes DIRECTORY and REPEATS."""

import json
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

RATE, LENGTH, STEP = 16_000, 400, 160


def get_directory() -> Path:
    return Path(sys.argv[1])


def load(name: str) -> Floats:
    return np.asarray(np.load(get_directory() / f"{name}.npy"), np.float32)


def load_settings() -> Any:
    return json.loads((get_directory() / "settings.json").read_text())


def load_samples() -> Floats:
    """The job's audio, on the scale of 16-bit samples."""
    return load("samples") * np.float32(32768)


def needs_cepstra() -> bool:
    return bool(load_settings()["kind"] != "fbank")


def load_mixture() -> tuple[Floats, Floats, Floats]:
    return load("weights"), load("means"), load("covariances")


def flatten_parameters(weights: Any, means: Any, covariances: Any) -> Any:
    """A mixture as a job's output has it."""
    return np.concatenate((weights * len(weights), means, covariances), axis=None)


def time_fastest(
    workload: Callable[[], object], setup: Callable[[], object] = list
) -> float:
    return min(timeit.repeat(workload, setup, number=1, repeat=int(sys.argv[2])))


def report(seconds: float, output: Any) -> None:
    np.save(get_directory() / "output.npy", np.asarray(output, np.float64).ravel())
    print(seconds)
