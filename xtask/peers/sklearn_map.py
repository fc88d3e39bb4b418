"""Times the GMM-UBM verifier, with scikit-learn scoring every speaker's mixture."""

from collections.abc import Callable
from copy import copy
from typing import Any

from gmm_ubm import run


def scoring(background: Any, adapted: list[Any]) -> Callable[[Any], Any]:
    speakers = [copy(background) for _ in adapted]
    for speaker, means in zip(speakers, adapted, strict=True):
        speaker.means_ = means

    def score(frames: Any) -> Any:
        ubm_score = background.score(frames)
        return [speaker.score(frames) - ubm_score for speaker in speakers]

    return score


if __name__ == "__main__":
    run(scoring)
