"""Times Praat's Burg formant tracker at 10 ms steps, with its other defaults."""

from functools import partial

import numpy as np
import parselmouth
from job import load, report, time_fastest


def main() -> None:
    sound = parselmouth.Sound(load("samples").astype(np.float64), float(load("rate")))
    track = partial(sound.to_formant_burg, time_step=0.01)
    formants = track()
    values = [
        [formants.get_value_at_time(n, time) for n in (1, 2, 3)]
        for time in load("times")
    ]
    report(time_fastest(track), np.log(np.nanmedian(values, axis=0)))


if __name__ == "__main__":
    main()
