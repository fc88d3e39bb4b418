//! The trials among held-out speakers that a calibration is fitted to.

use super::band_model::BandModel;
use super::calibration::Calibration;
use super::global_model::GlobalModel;
use super::score::ProbeEmbedding;
use super::scoring::Scoring;
use super::statistics::BaumWelchStatistics;
use crate::error::Error;
use crate::parallel::try_par_map;

/// The sizes of the simulated galleries. Each holds neighbours in the data, since they are the
/// likeliest to share a room and a microphone, as a store's users do.
const GALLERY_SIZES: [usize; 4] = [1, 3, 8, 24];
/// How many of the following speakers are tried against each gallery as unenrolled impostors.
const IMPOSTOR_COUNT: usize = 8;

pub(super) struct HeldOutSpeaker {
    pub(super) enrollment: BaumWelchStatistics,
    pub(super) tests: Vec<BaumWelchStatistics>,
}

pub(super) fn fit_calibration(
    model: &BandModel,
    scoring: &Scoring,
    speakers: &[HeldOutSpeaker],
) -> Result<Calibration, Error> {
    let enrollments = Vec::from_iter(speakers.iter().map(|speaker| &speaker.enrollment));
    let templates = model.embed_speakers(&enrollments, scoring)?;
    let mut probes = try_par_map(speakers, |speaker| {
        let embeddings = model.embed_probes(&Vec::from_iter(&speaker.tests), scoring)?;
        Ok::<_, Error>(Vec::from_iter(embeddings.into_iter().map(ProbeEmbedding::new)))
    })?;

    let (mut nontargets, mut targets) = (Vec::new(), Vec::new());
    for size in GALLERY_SIZES {
        for (first_index, gallery) in (0..).step_by(size).zip(templates.chunks(size)) {
            let mut global_model = GlobalModel::default();
            gallery.iter().for_each(|template| global_model.add(template));
            for offset in 0..speakers.len().min(gallery.len() + IMPOSTOR_COUNT) {
                for probe in &mut probes[(first_index + offset) % speakers.len()] {
                    let scores = probe.score_group(gallery, &global_model, model, scoring);
                    for (claimed_index, input) in scores.into_iter().enumerate() {
                        if claimed_index == offset { &mut targets } else { &mut nontargets }
                            .push(input);
                    }
                }
            }
        }
    }
    Calibration::fit(&targets, &nontargets)
}
