//! The block decoder and the resampler give what the whole-file calls give.

mod support;

use support::{build_float_wav, generate_noise, patch_bytes, read_fixture};
use voxver_audio::{Audio, Decoder, Error, ErrorKind, Reader, Resampler, Source};

fn open_decoder(file: &[u8], reader: Reader) -> Decoder {
    Decoder::new(&Source::from_stream(file, reader).unwrap()).unwrap()
}

fn read_blocks(mut decoder: Decoder) -> Result<Vec<Vec<f32>>, Error> {
    let mut blocks = Vec::new();
    while let Some(block) = decoder.read_block()? {
        blocks.push(block.to_vec());
    }
    Ok(blocks)
}

#[test]
fn blocks_are_bounded_and_concatenate_to_recording() {
    let samples = generate_noise(1, 1_000_000);
    let file = build_float_wav(48_000, &[&samples]);
    for rate in [48_000, 16_000] {
        let decoder = open_decoder(&file, Reader { sample_rate: Some(rate), ..Reader::default() });
        assert_eq!(decoder.sample_rate(), rate);
        let blocks = read_blocks(decoder).unwrap();
        assert!(blocks.iter().all(|block| (1..=1 << 15).contains(&block.len())));
        let expected = Audio::new(samples.clone(), 48_000).unwrap().resampled(rate).unwrap();
        assert!(blocks.concat() == expected.samples());
    }
}

#[test]
fn decoder_selects_channel_that_starts_after_lookahead() {
    let late_onset = [vec![0.0; 5_000_000], generate_noise(1, 200_000)].concat();
    let file = build_float_wav(8_000, &[&vec![0.0; late_onset.len()], &late_onset]);
    assert!(read_blocks(open_decoder(&file, Reader::default())).unwrap().concat() == late_onset);

    let mut state_count = 0;
    let create_state = || {
        state_count += 1;
        Ok::<_, Error>(Vec::new())
    };
    let append_block = |samples: &mut Vec<f32>, block: &[f32]| {
        samples.extend_from_slice(block);
        Ok(())
    };
    assert!(
        open_decoder(&file, Reader::default()).try_fold(create_state, append_block).unwrap()
            == late_onset
    );
    assert_eq!(state_count, 2);
}

#[test]
fn excess_damage_is_final_error_of_decoder() {
    let file = patch_bytes(read_fixture("long.flac"), 40_000, &[0; 30_000]);
    let mut decoder = open_decoder(&file, Reader::default());
    let error = std::iter::repeat_with(|| decoder.read_block().map(|block| block.is_some()))
        .find(|step_result| !matches!(step_result, Ok(true)));
    assert!(matches!(error.unwrap().unwrap_err().kind(), ErrorKind::Malformed(_)));
    assert_eq!(decoder.read_block().unwrap(), None);
}

#[test]
fn resampler_is_block_size_invariant_with_bounded_latency() {
    let samples = generate_noise(1, 48_000);
    for (from, to) in [(48_000, 16_000), (44_100, 16_000), (8_000, 16_000), (11_025, 16_000)] {
        let expected = Audio::new(samples.clone(), from).unwrap().resampled(to).unwrap();
        for block_len in [1, 160, 4_097] {
            let (mut resampler, mut output) = (Resampler::new(from, to).unwrap(), Vec::new());
            for (index, block) in samples.chunks(block_len).enumerate() {
                resampler.push(block, &mut output);
                let pushed_seconds = (index * block_len + block.len()) as f64 / f64::from(from);
                assert!(pushed_seconds - output.len() as f64 / f64::from(to) < 0.2);
            }
            resampler.finish(&mut output);
            assert!(output == expected.samples(), "{from} to {to} Hz by {block_len}");
        }
    }
    assert!(matches!(Resampler::new(0, 16_000).unwrap_err().kind(), ErrorKind::OverLimit(_)));
}
