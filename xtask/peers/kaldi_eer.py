"""Times Kaldi's `compute-eer`, from start to exit."""

from job import report, time_fastest
from kaldi import run


def main() -> None:
    printed: list[bytes] = []
    seconds = time_fastest(lambda: printed.append(run("compute-eer scores")))
    report(seconds, float(printed[0]) / 100)


if __name__ == "__main__":
    main()
