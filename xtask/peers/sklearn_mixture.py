"""Times scikit-learn's Gaussian mixture in single precision."""

import sys

import numpy as np
from job import (
    Floats,
    flatten_parameters,
    load,
    load_mixture,
    load_settings,
    report,
    time_fastest,
)
from sklearn.mixture import GaussianMixture


def fit(frames: Floats) -> None:
    """With its defaults: a k-means start, and a tolerance of 0.001."""
    model = GaussianMixture(
        len(load("weights")), covariance_type="diag", random_state=0
    )
    report(time_fastest(lambda: model.fit(frames)), model.score(frames))


def main() -> None:
    frames, (weights, means, covariances) = load("frames"), load_mixture()
    if load_settings() == "fit":
        return fit(frames)
    full = covariances.ndim == 3
    model = GaussianMixture(
        len(weights),
        covariance_type="full" if full else "diag",
        reg_covar=0,
        weights_init=weights,
        means_init=means,
        precisions_init=np.linalg.inv(covariances) if full else 1 / covariances,
    )

    def start() -> None:
        model._initialize(frames, None)

    # These private steps are the body of the loop in `fit`. Timing `fit` itself would
    # charge scikit-learn for its input checks and a closing E-step too.
    def iterate() -> None:
        _, log_posteriors = model._e_step(frames)
        model._m_step(frames, log_posteriors)
        if log_posteriors.dtype != np.float32:
            sys.exit("this scikit-learn left single precision; install a newer one")

    seconds = time_fastest(iterate, start)
    report(
        seconds, flatten_parameters(model.weights_, model.means_, model.covariances_)
    )


if __name__ == "__main__":
    main()
