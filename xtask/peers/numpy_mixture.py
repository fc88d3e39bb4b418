"""Times a diagonal mixture in NumPy: two products over blocks that stay in cache."""

from typing import Any

import numpy as np
from job import (
    flatten_parameters,
    load,
    load_mixture,
    load_settings,
    report,
    time_fastest,
)

SCORES_PER_BLOCK = 1 << 17


def main() -> None:
    frames, (weights, means, variances) = load("frames"), load_mixture()
    accumulates, rows = (
        load_settings() == "iteration",
        SCORES_PER_BLOCK // max(len(weights), 64),
    )

    def workload() -> Any:
        normalisers = means**2 / variances + np.log(2 * np.pi * variances)
        constants = np.log(weights) - normalisers.sum(1) / 2
        coefficients = np.hstack((means / variances, -0.5 / variances)).T
        total, counts, sums = (
            0.0,
            np.zeros(len(weights)),
            np.zeros(coefficients.T.shape),
        )
        for start in range(0, len(frames), rows):
            block = frames[start : start + rows]
            terms = np.hstack((block, block * block))
            posteriors = terms @ coefficients
            posteriors += constants
            peaks = posteriors.max(1, keepdims=True)
            posteriors -= peaks
            np.exp(posteriors, out=posteriors)
            totals = posteriors.sum(1, keepdims=True)
            total += float((peaks + np.log(totals)).sum())
            if accumulates:
                posteriors /= totals
                counts += posteriors.sum(0)
                sums += posteriors.T @ terms
        if not accumulates:
            return total / len(frames)
        first, second = np.hsplit(sums / counts[:, None], 2)
        return flatten_parameters(counts / len(frames), first, second - first**2)

    report(time_fastest(workload), workload())


if __name__ == "__main__":
    main()
