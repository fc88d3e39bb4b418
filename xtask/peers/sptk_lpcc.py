"""Times SPTK's pipeline from samples to LPC cepstra."""

import os
import subprocess

import numpy as np
from job import LENGTH, STEP, get_directory, load_samples, report, time_fastest

ORDER = 16
PIPELINE = (
    f"sptk frame -l {LENGTH} -p {STEP} -n samples.f32"
    f" | sptk window -l {LENGTH} -w 1 -n 0"
    f" | sptk lpc -l {LENGTH} -m {ORDER}"
    f" | sptk lpc2c -m {ORDER} -M {ORDER}"
)


def main() -> None:
    audio = load_samples()
    audio.tofile(get_directory() / "samples.f32")
    # The stages would otherwise have a core each.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    def workload() -> bytes:
        return subprocess.check_output(PIPELINE, shell=True, cwd=get_directory())

    cepstra = np.frombuffer(workload(), np.float32).reshape(-1, ORDER + 1)
    whole_frames = (len(audio) - LENGTH) // STEP + 1
    report(time_fastest(workload), cepstra[:whole_frames, 1:])


if __name__ == "__main__":
    main()
