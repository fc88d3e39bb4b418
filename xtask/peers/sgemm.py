"""Times the multiply-adds of an EM iteration's two products, at the rate of `sgemm`."""

import numpy as np
from job import load, time_fastest

SIDE = 3072


def main() -> None:
    left, right, out = np.random.default_rng(0).random((3, SIDE, SIDE), np.float32)
    seconds = time_fastest(lambda: np.matmul(left, right, out=out))
    multiply_adds = 2 * (2 * load("frames").size) * len(load("weights"))
    print(seconds * multiply_adds / SIDE**3)


if __name__ == "__main__":
    main()
