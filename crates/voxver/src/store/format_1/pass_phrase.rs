//! Format 1's tables and blobs for a pass-phrase.

use ndarray::Array2;
use rusqlite::Connection;

use super::blobs::{create_converter, decode_values, get_blob};
use crate::dsp::Take;
use crate::systems::pass_phrase::{
    SerialisableTake, SpeakerTakes, State, TakeVectors, VECTOR_INDEX,
};

pub(super) fn create_views(connection: &Connection) -> rusqlite::Result<()> {
    let decode_doubles = |blob: &[u8]| decode_values(blob, f64::from_le_bytes);
    create_converter(connection, "convert_template", |arguments| {
        let [enrollment, updates] = [0, 1].map(|index| decode_takes(get_blob(arguments, index)?));
        Some(SpeakerTakes { enrollment: enrollment?, updates: updates? })
    })?;
    create_converter(connection, "convert_vectors", move |arguments| {
        let [enrollment, updates] =
            [0, 1].map(|index| get_blob(arguments, index).map(decode_doubles));
        Some(TakeVectors { enrollment: enrollment?, updates: updates? })
    })?;
    create_converter(connection, "convert_state", move |arguments| {
        Some(State::new(get_blob(arguments, 0).map(decode_doubles)))
    })?;
    connection.execute_batch(&format!(
        "CREATE TEMP VIEW index_keys (speaker, index_id, key) AS
             SELECT speaker, {VECTOR_INDEX}, convert_vectors(enrolled, learnt) FROM vectors;
         CREATE TEMP VIEW state (state) AS SELECT convert_state((SELECT template FROM phrase));"
    ))
}

/// For each take, the blob has its frame count as a `u32`, and then the frames' values as `f32`.
fn decode_takes(mut blob: &[u8]) -> Option<Vec<SerialisableTake>> {
    let mut takes = Vec::new();
    while !blob.is_empty() {
        let frame_count = u32::from_le_bytes(blob.split_off(..4)?.try_into().ok()?) as usize;
        let values = decode_values(
            blob.split_off(..frame_count.checked_mul(Take::COLUMNS * 4)?)?,
            f32::from_le_bytes,
        );
        let frames = Array2::from_shape_vec((frame_count, Take::COLUMNS), values).ok()?;
        takes.push(SerialisableTake(Take::from_array(frames.view())?.into()));
    }
    Some(takes)
}
