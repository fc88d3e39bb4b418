"""Times soxr at its HQ quality."""

from functools import partial

import soxr
from job import RATE, load, report, time_fastest


def main() -> None:
    workload = partial(soxr.resample, load("samples"), float(load("rate")), RATE, "HQ")
    report(time_fastest(workload), workload())


if __name__ == "__main__":
    main()
