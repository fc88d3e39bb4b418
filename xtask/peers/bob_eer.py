"""Times bob.measure's equal error rate."""

import numpy as np
from bob.measure import eer
from job import get_directory, report, time_fastest


def main() -> None:
    classes = [
        np.load(get_directory() / f"{name}.npy") for name in ("non_targets", "targets")
    ]
    # The first call compiles it.
    rate = eer(*classes)
    report(time_fastest(lambda: eer(*classes)), rate)


if __name__ == "__main__":
    main()
