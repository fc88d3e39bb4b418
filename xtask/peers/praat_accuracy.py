"""How often Praat's Burg tracker misses the references of `cargo xtask formants`."""

import csv
import sys
from pathlib import Path

import numpy as np
import parselmouth


def main() -> None:
    references = Path(sys.argv[1])
    errors = []
    with references.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            sound = parselmouth.Sound(str(references.parent / row["file"]))
            formants = sound.to_formant_burg()
            for n in (1, 2, 3):
                if given := row[f"f{n}"]:
                    found = formants.get_value_at_time(n, float(row["time"]))
                    errors.append(abs(found / float(given) - 1))
    for limit in (0.1, 0.2):
        # A formant that is not found is NaN, and so counts as off.
        off = 1 - np.mean(np.less_equal(errors, limit))
        print(f"{off:.2%} of {len(errors)} values are off by over {limit:.0%}")


if __name__ == "__main__":
    main()
