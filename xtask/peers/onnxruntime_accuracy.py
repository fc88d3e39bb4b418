"""Checks `voxver embed --vad off` against kaldi-native-fbank and ONNX Runtime, from 0.5 s to a minute.

usage: onnxruntime_accuracy.py VOXVER NETWORK.onnx RECORDING...

The recordings are at 16 kHz. They are joined, and repeated as needed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import kaldi_native_fbank as knf
import numpy as np
import onnxruntime
import soundfile
from job import RATE, Floats

DURATIONS = [0.5, 1, 2.015, 3, 10, 33.3, 60]
MIN_COSINE = 0.9999


def compute_frames(samples: Floats) -> Floats:
    options = knf.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    analyser = knf.OnlineFbank(options)
    analyser.accept_waveform(RATE, samples.tolist())
    frames = np.stack(list(map(analyser.get_frame, range(analyser.num_frames_ready))))
    return np.asarray(frames - frames.mean(axis=0), np.float32)


def embed_with_voxver(voxver: str, network: str, clips: list[Floats]) -> Floats:
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{index}.wav") for index in range(len(clips))]
        for path, clip in zip(paths, clips):
            soundfile.write(path, clip, RATE, "FLOAT")
        output = Path(directory, "embeddings.npy")
        options = ["--model", network, "--vad", "off", "--out", str(output)]
        subprocess.run([voxver, "embed", *map(str, paths), *options], check=True)
        return np.asarray(np.load(output), np.float32)


def main() -> None:
    voxver, network, *paths = sys.argv[1:]
    speech = np.concatenate(
        [soundfile.read(path, dtype="float32")[0] for path in paths]
    )
    clips = [np.resize(speech[RATE:], int(seconds * RATE)) for seconds in DURATIONS]
    session, cosines = onnxruntime.InferenceSession(network), []
    for clip, actual in zip(clips, embed_with_voxver(voxver, network, clips)):
        inputs = {session.get_inputs()[0].name: compute_frames(clip)[None]}
        expected = session.run(None, inputs)[0][0].astype(float)
        norms = np.linalg.norm(actual.astype(float)) * np.linalg.norm(expected)
        cosines.append(actual @ expected / norms)
        print(f"{len(clip) / RATE:g} s: cosine {cosines[-1]:.7f}")
    sys.exit(not all(cosine >= MIN_COSINE for cosine in cosines))


if __name__ == "__main__":
    main()
