"""Times the MFCC or filter banks of kaldi-native-fbank, a port of Kaldi's code."""

from typing import Any

import kaldi_native_fbank as knf
import numpy as np
from job import RATE, load_samples, needs_cepstra, report, time_fastest


def main() -> None:
    options, extractor = knf.FbankOptions(), knf.OnlineFbank
    if needs_cepstra():
        options, extractor = knf.MfccOptions(), knf.OnlineMfcc
        options.cepstral_lifter = 0
    options.use_energy = False
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 23
    # It takes a list faster than an array. Fetching the frames is not timed.
    audio = load_samples().tolist()

    def workload() -> Any:
        online = extractor(options)
        online.accept_waveform(RATE, audio)
        return online

    done = workload()
    report(
        time_fastest(workload),
        np.array([done.get_frame(n) for n in range(done.num_frames_ready)]),
    )


if __name__ == "__main__":
    main()
