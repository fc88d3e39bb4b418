"""Times the GMM-UBM verifier, with NumPy scoring all speakers at once.

Only each frame's five best components count, as in Reynolds, Quatieri and Dunn (2000).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from gmm_ubm import run

BEST = 5


def scoring(background: Any, adapted: list[Any]) -> Callable[[Any], Any]:
    # A speaker's component differs from the background's by a linear function of the frame.
    speaker_means, means = np.stack(adapted, axis=1), background.means_[:, None]
    slopes = (speaker_means - means) * background.precisions_[:, None]
    offsets = (slopes * (speaker_means + means)).sum(2) / -2

    def score(frames: Any) -> Any:
        joint = background._estimate_weighted_log_prob(frames)
        best = np.argpartition(joint, -BEST, axis=1)[:, -BEST:]
        posteriors = np.take_along_axis(joint, best, 1)
        posteriors = np.exp(posteriors - posteriors.max(1, keepdims=True))
        gains = (slopes[best] @ frames[:, None, :, None])[..., 0] + offsets[best]
        ratios = (posteriors[..., None] * np.exp(gains)).sum(1) / posteriors.sum(1)[
            :, None
        ]
        return np.log(ratios).mean(0)

    return score


if __name__ == "__main__":
    run(scoring)
