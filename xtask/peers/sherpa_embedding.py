"""Times sherpa-onnx's speaker embeddings on one thread. Python's start and imports are not timed."""

from typing import Any

import sherpa_onnx
import soundfile
from job import get_directory, load_settings, time_fastest


def load_extractor(network: str) -> Any:
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=network, num_threads=1)
    return sherpa_onnx.SpeakerEmbeddingExtractor(config)


def embed_clips(extractor: Any) -> None:
    for path in (get_directory() / "clips").iterdir():
        samples, sample_rate = soundfile.read(path, dtype="float32")
        stream = extractor.create_stream()
        stream.accept_waveform(sample_rate, samples)
        stream.input_finished()
        extractor.compute(stream)


def main() -> None:
    settings = load_settings()
    if settings["includes_loading"]:
        # They are kept, so that freeing one is not timed.
        extractors = []

        def load_and_embed() -> None:
            extractors.append(load_extractor(settings["network"]))
            embed_clips(extractors[-1])

        print(time_fastest(load_and_embed))
    else:
        extractor = load_extractor(settings["network"])
        print(time_fastest(lambda: embed_clips(extractor)))


if __name__ == "__main__":
    main()
