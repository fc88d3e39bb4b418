"""Times the E-step of Kaldi's diagonal mixture, or its log-likelihoods."""

import numpy as np
from job import (
    flatten_parameters,
    get_directory,
    load,
    load_mixture,
    load_settings,
    report,
)
from kaldi import measure_net_time, parse_numbers, run, write_archive
from numpy.typing import ArrayLike

UTTERANCE = 1000


def format_matrix(values: ArrayLike) -> str:
    rows = (" ".join(map(str, row)) for row in np.atleast_2d(values))
    return "[ " + "\n".join(rows) + " ]\n"


def main() -> None:
    frames, (weights, means, variances) = load("frames"), load_mixture()
    write_archive("all", np.array_split(frames, len(frames) // UTTERANCE))
    write_archive("minimal", [frames[:1]])
    (get_directory() / "text").write_text(
        f"<DiagGMM> <WEIGHTS> {format_matrix(weights)}"
        f"<MEANS_INVVARS> {format_matrix(means / variances)}"
        f"<INV_VARS> {format_matrix(1 / variances)} </DiagGMM>\n"
    )
    run("gmm-global-copy text model")

    if load_settings() == "likelihood":
        seconds = measure_net_time("gmm-global-get-frame-likes model ark:{} ark:likes")
        report(
            seconds, parse_numbers(run("copy-vector ark:likes ark,t:-").decode()).mean()
        )
        return
    seconds = measure_net_time("gmm-global-acc-stats model ark:{} sums")
    no_floor = "--min-gaussian-occupancy=0 --min-gaussian-weight=0"
    text = run(f"gmm-global-est --binary=false {no_floor} model sums -").decode()
    _, weights, rest = np.split(parse_numbers(text), [len(weights), 2 * len(weights)])
    scaled, precisions = np.split(rest, 2)
    report(seconds, flatten_parameters(weights, scaled / precisions, 1 / precisions))


if __name__ == "__main__":
    main()
