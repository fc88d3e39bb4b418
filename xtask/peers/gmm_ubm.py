"""A GMM-UBM verifier made of librosa and scikit-learn, timed from files to scores.

Means are MAP-adapted. Training the background model is not timed.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import soundfile
from job import LENGTH, RATE, STEP, load_settings, report, time_fastest
from sklearn.metrics import roc_curve
from sklearn.mixture import GaussianMixture

COMPONENTS, RELEVANCE = 256, 16
PROTOCOL, ROOT = map(Path, load_settings())

# Takes the background and each speaker's means, and scores a test against them all.
Scoring = Callable[[Any, list[Any]], Callable[[Any], Any]]


def read_fields(name: str) -> list[list[str]]:
    return [line.split() for line in (PROTOCOL / name).read_text().splitlines()]


@lru_cache(maxsize=1)
def decode(path: str) -> Any:
    return soundfile.read(ROOT / path, dtype="float32")[0]


def extract_features(side: str) -> dict[str, Any]:
    paths, found = {name: path for name, path in read_fields(f"{side}/wav.scp")}, {}
    for name, recording, start, end in read_fields(f"{side}/segments"):
        audio = decode(paths[recording])[
            int(float(start) * RATE) : int(float(end) * RATE)
        ]
        cepstra = librosa.feature.mfcc(
            y=audio,
            sr=RATE,
            n_mfcc=20,
            n_fft=512,
            win_length=LENGTH,
            hop_length=STEP,
            n_mels=40,
        )
        frames = np.vstack(
            (cepstra, librosa.feature.delta(cepstra, width=5, mode="nearest"))
        ).T
        speech = frames[cepstra[0] > np.percentile(cepstra[0], 25)]
        found[name] = speech - speech.mean(0)
    return found


def run(scoring: Scoring) -> None:
    warnings.simplefilter("ignore")
    background = GaussianMixture(
        COMPONENTS, covariance_type="diag", max_iter=5, random_state=0
    )
    background.fit(np.vstack(list(extract_features("enroll").values()))[::4])
    means = background.means_
    trials, scores = read_fields("trials"), {}

    def workload() -> None:
        speech, speakers = (
            defaultdict(list),
            {name: speaker for name, speaker in read_fields("enroll/utt2spk")},
        )
        for name, frames in extract_features("enroll").items():
            speech[speakers[name]].append(frames)
        adapted = []
        for frames in map(np.vstack, speech.values()):
            posteriors = background.predict_proba(frames)
            counts = posteriors.sum(0)[:, None]
            adapted.append(
                (posteriors.T @ frames + RELEVANCE * means) / (counts + RELEVANCE)
            )
        score = scoring(background, adapted)
        for name, frames in extract_features("test").items():
            scores[name] = dict(zip(speech, score(frames), strict=True))

    seconds = time_fastest(workload)
    labels = [label == "target" for _, _, label in trials]
    false_alarms, hits, _ = roc_curve(
        labels, [scores[test][speaker] for speaker, test, _ in trials]
    )
    report(seconds, false_alarms[np.argmin(abs(1 - hits - false_alarms))])
