"""Times librosa's MFCC or log mel spectrogram, given Kaldi's window and triangles."""

import librosa
import numpy as np
from job import (
    LENGTH,
    RATE,
    STEP,
    Floats,
    load_samples,
    needs_cepstra,
    report,
    time_fastest,
)

FFT, BANDS = 512, 23


def create_filter_bank() -> Floats:
    """Kaldi's are straight on the mel scale, where librosa's own are straight in Hz."""
    bins = np.log1p(np.fft.rfftfreq(FFT, 1 / RATE) / 700)
    edges, spacing = np.linspace(np.log1p(20 / 700), bins[-1], BANDS + 2, retstep=True)
    heights = 1 - abs(bins - edges[1:-1, None]) / spacing
    return np.asarray(heights.clip(0), np.float32)


def main() -> None:
    # librosa centres the window in the FFT.
    audio = np.pad(load_samples(), (FFT - LENGTH) // 2)
    window = (np.hanning(LENGTH) ** 0.85).astype(np.float32)
    weights, cepstra = create_filter_bank(), needs_cepstra()

    def workload() -> Floats:
        spectra = librosa.stft(
            librosa.effects.preemphasis(audio, coef=0.97),
            n_fft=FFT,
            hop_length=STEP,
            win_length=LENGTH,
            window=window,
            center=False,
        )
        bands = np.log(weights @ np.abs(spectra) ** 2)
        features = librosa.feature.mfcc(S=bands, n_mfcc=13) if cepstra else bands
        return np.asarray(features.T)

    # The first call compiles some of it.
    output = workload()
    report(time_fastest(workload), output)


if __name__ == "__main__":
    main()
