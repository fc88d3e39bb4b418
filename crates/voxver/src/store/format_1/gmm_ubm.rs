//! Format 1's tables and blobs for a system of kind `adapted`.

use ndarray::Array2;
use rusqlite::Connection;

use super::blobs::{create_converter, decode_values, get_blob};
use crate::systems::gmm_ubm::{
    Band, BandStatistics, BaumWelchStatistics, DIGEST_INDEX, GlobalModel, Model, SpeakerTemplate,
    State,
};

/// The shapes of each band's UBMs.
type Shapes = [Vec<(usize, usize)>; 2];

pub(super) fn create_views(connection: &Connection, model: &Model) -> rusqlite::Result<()> {
    let shapes = Band::ALL.map(|band| model.list_ubm_shapes(band));
    create_converter(connection, "convert_template", move |arguments| {
        let [enrollment, updates] =
            [0, 1].map(|index| decode_statistics(get_blob(arguments, index)?, &shapes));
        Some(SpeakerTemplate::new(enrollment?, updates?))
    })?;
    // Its arguments are each band's speaker count and sum, which are null if it has no speakers.
    create_converter(connection, "convert_state", |arguments| {
        Some(State::new([0, 2].map(|index| GlobalModel {
            speaker_count: arguments.get::<u32>(index).unwrap_or(0) as usize,
            sum: decode_values(
                get_blob(arguments, index + 1).unwrap_or_default(),
                i64::from_le_bytes,
            ),
        })))
    })?;

    let digests = match connection.table_exists(Some("main"), "digests")? {
        true => format!("UNION ALL SELECT speaker, {DIGEST_INDEX}, digest FROM digests"),
        false => String::new(),
    };
    let [telephone, wideband] = Band::ALL.map(Band::index_id);
    connection.execute_batch(&format!(
        "CREATE TEMP VIEW index_keys (speaker, index_id, key) AS
             SELECT speaker, iif(band = 'wideband', {wideband}, {telephone}), signs FROM shortlist {digests};
         CREATE TEMP VIEW state (state) AS
             SELECT convert_state(telephone.speakers, telephone.sum, wideband.speakers, wideband.sum)
             FROM (SELECT NULL)
             LEFT JOIN global_models AS telephone ON telephone.band = 'telephone'
             LEFT JOIN global_models AS wideband ON wideband.band = 'wideband';"
    ))
}

/// For each band, the blob has its seconds as an `f64`. Unless they are 0, each stream's occupancies
/// and first-order statistics follow as `f32`.
fn decode_statistics(mut blob: &[u8], shapes: &Shapes) -> Option<BandStatistics> {
    let mut bands = BandStatistics::default();
    for (band, shapes) in Band::ALL.into_iter().zip(shapes) {
        let seconds = f64::from_le_bytes(blob.split_off(..8)?.try_into().ok()?);
        if seconds == 0.0 {
            continue;
        }
        let mut take_values =
            |count: usize| Some(decode_values(blob.split_off(..count * 4)?, f32::from_le_bytes));
        let take_stream = |shape @ (component_count, dimension): (usize, usize)| {
            let occupancies = take_values(component_count)?.into();
            Some((
                occupancies,
                Array2::from_shape_vec(shape, take_values(component_count * dimension)?).ok()?,
            ))
        };
        let streams = shapes.iter().copied().map(take_stream).collect::<Option<_>>()?;
        bands.0.insert(band, BaumWelchStatistics::from_parts(seconds, streams).ok()?);
    }
    blob.is_empty().then_some(bands)
}
