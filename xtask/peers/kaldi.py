"""Running Kaldi's programs, and the files that they read and write."""

import struct
import subprocess

import numpy as np
from job import Floats, get_directory, time_fastest


def run(command: str) -> bytes:
    return subprocess.run(
        command.split(), cwd=get_directory(), check=True, capture_output=True
    ).stdout


def measure_net_time(command: str) -> float:
    """The time of a command on the input `{}`, minus its time on a minimal input."""
    startup_seconds = time_fastest(lambda: run(command.format("minimal")))
    return time_fastest(lambda: run(command.format("all"))) - startup_seconds


def write_archive(name: str, matrices: list[Floats]) -> None:
    with open(get_directory() / name, "wb") as file:
        for index, matrix in enumerate(matrices):
            sizes = struct.pack("<bibi", 4, matrix.shape[0], 4, matrix.shape[1])
            file.write(f"{index:06} \0BFM ".encode() + sizes + matrix.tobytes())


def parse_numbers(text: str) -> Floats:
    """All the numbers that stand in brackets, in order."""
    bracketed = (part.split("]")[0] for part in text.split("[")[1:])
    return np.array(" ".join(bracketed).split(), np.float32)
