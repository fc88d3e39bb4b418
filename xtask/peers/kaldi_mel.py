"""Times Kaldi's MFCC or filter banks."""

import wave

from job import LENGTH, RATE, get_directory, load_samples, needs_cepstra, report
from kaldi import measure_net_time, parse_numbers, run


def main() -> None:
    audio = load_samples().round().astype("<i2")
    for name, part in (("all", audio), ("minimal", audio[:LENGTH])):
        with wave.open(str(get_directory() / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(part.tobytes())
        (get_directory() / name).write_text(f"{name} {name}.wav\n")
    tool = (
        "compute-mfcc-feats --cepstral-lifter=0"
        if needs_cepstra()
        else "compute-fbank-feats"
    )
    seconds = measure_net_time(
        f"{tool} --dither=0 --use-energy=false scp:{{}} ark:features"
    )
    report(seconds, parse_numbers(run("copy-feats ark:features ark,t:-").decode()))


if __name__ == "__main__":
    main()
