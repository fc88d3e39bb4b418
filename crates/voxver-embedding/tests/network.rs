//! Both engines against ONNX Runtime, on the tiny networks of `fixtures/embedding`.

use std::path::Path;

use ndarray::{Array1, Array2, ArrayView1, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use voxver_embedding::{Engine, Error, Network};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/embedding");

fn read_network(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(FIXTURES).join(name).with_extension("onnx")).unwrap()
}

fn create_frames(frame_count: usize) -> Array2<f32> {
    Array2::from_shape_fn((frame_count, 80), |(frame, bin)| {
        ((frame * frame + 7 * frame * bin + bin) % 23) as f32 - 11.0
    })
}

fn compute_relative_error(actual: &Array1<f32>, expected: ArrayView1<'_, f32>) -> f32 {
    let difference = actual - &expected;
    (difference.dot(&difference) / expected.dot(&expected)).sqrt()
}

#[test]
fn engines_agree_with_onnx_runtime() {
    let (campplus, pooling) = (read_network("campplus"), read_network("pooling"));
    // The tolerances are 13-bit activations through 20 layers, and rounding in `f32`.
    for (name, network, engine, tolerance) in [
        ("campplus", Network::from_bytes(&campplus), Engine::Fused, 3e-3),
        ("campplus", Network::from_bytes_unquantised(&campplus), Engine::General, 1e-5),
        ("pooling", Network::from_bytes(&pooling), Engine::General, 1e-5),
    ] {
        let network = network.unwrap();
        assert_eq!((network.engine(), network.embedding_dimension()), (engine, 48));
        assert_eq!((network.input_name(), &*network.metadata()["framework"]), ("x", "3d-speaker"));
        let expected: Array2<f32> =
            ndarray_npy::read_npy(format!("{FIXTURES}/{name}.npy")).unwrap();
        for (frame_count, expected) in [10, 201, 333].into_iter().zip(expected.rows()) {
            let actual = network.embed(create_frames(frame_count).view()).unwrap();
            let error = compute_relative_error(&actual, expected);
            assert!(error < tolerance, "{name} on {engine:?}, {frame_count} frames: {error}");
        }
    }
}

#[test]
fn fused_engine_agrees_with_general_at_any_length_and_scale() {
    let bytes = read_network("campplus");
    let fused = Network::from_bytes(&bytes).unwrap();
    let general = Network::from_bytes_unquantised(&bytes).unwrap();
    let lengths = (10..24).chain(198..204).map(|frame_count| (frame_count, 1.0));
    for (frame_count, scale) in lengths.chain([(50, 0.0), (50, 1e-6), (50, 1e3)]) {
        let frames = create_frames(frame_count) * scale;
        let [actual, expected] =
            [&fused, &general].map(|network| network.embed(frames.view()).unwrap());
        // As above, with room for the sigmoids that a large input saturates.
        let error = compute_relative_error(&actual, expected.view());
        assert!(error < 1e-2, "{frame_count} frames at scale {scale}: {error}");
    }
}

#[test]
fn long_recording_is_mean_of_equal_windows() {
    let network = Network::from_bytes(&read_network("campplus")).unwrap();
    let frames = create_frames(Network::MAX_WINDOW_FRAMES + 2);
    let halves = [frames.slice(s![..3001, ..]), frames.slice(s![3001.., ..])];
    let [first, second] = halves.map(|half| network.embed(half).unwrap());
    assert_eq!(network.embed(frames.view()).unwrap(), (first + second) / 2.0);
}

#[test]
fn batch_equals_single_recordings_at_any_thread_count() {
    let recordings = [333, 10, 13_000, 57].map(create_frames);
    let views = recordings.each_ref().map(|array| array.view());
    for name in ["campplus", "pooling"] {
        // A network reuses its buffers, so each expected value comes from a new one.
        let load_network = || Network::from_bytes(&read_network(name)).unwrap();
        let (expected, network) =
            (views.map(|frames| load_network().embed(frames)), load_network());
        for thread_count in [1, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            assert_eq!(pool.install(|| network.embed_batch(&views)), expected);
        }
    }
}

#[test]
fn embed_rejects_invalid_frames() {
    let network = Network::from_bytes(&read_network("campplus")).unwrap();
    let get_error = |frames: Array2<f32>| network.embed(frames.view()).unwrap_err();
    assert_eq!(
        get_error(Array2::zeros((20, 40))),
        Error::DimensionMismatch { expected: 80, actual: 40 }
    );
    assert_eq!(
        get_error(create_frames(9)),
        Error::InsufficientFrames { frame_count: 9, min_frame_count: 10 }
    );
    let mut frames = create_frames(20);
    frames[(7, 3)] = f32::INFINITY;
    assert_eq!(get_error(frames), Error::NonFiniteInput { frame: 7, value: f32::INFINITY });
}

#[test]
fn truncated_or_mutated_file_gives_error_or_finite_embedding() {
    let (bytes, mut rng) = (read_network("campplus"), ChaCha8Rng::seed_from_u64(0));
    for len in [0, 1, 100, bytes.len() / 2] {
        assert!(matches!(Network::from_bytes(&bytes[..len]), Err(Error::InvalidNetwork(_))));
    }
    let mut fused_count = 0;
    for _ in 0..300 {
        let mut mutated = bytes.clone();
        // The nodes come before the weights.
        mutated[rng.random_range(..12_000_usize)] ^= 1 << rng.random_range(0..7);
        let network = Network::from_bytes(&mutated).ok();
        if let Some(network) = network.filter(|network| network.engine() == Engine::Fused) {
            fused_count += 1;
            let embedding = network.embed(create_frames(12).view());
            assert!(embedding.iter().flatten().all(|value| value.is_finite()));
        }
    }
    assert!(fused_count > 0);
}
