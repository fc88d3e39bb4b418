//! Fitting a back end to a user's speakers.

use ndarray::{Array1, Array2, Axis, stack};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::channel::Channel;
use super::embedder::{Embedder, SegmentEmbedding};
use super::embeddings::BandEmbeddings;
use super::model::{BackendModel, ScoringVectors};
use super::settings::{Settings, TrainingConfig};
use super::signature::Signature;
use crate::audio::Audio;
use crate::audio_input::{SAMPLE_RATE, is_wideband};
use crate::backend::{NontargetDistribution, Projection, compute_cosine, normalise_length};
use crate::dsp::augment::Degradation;
use crate::error::Error;
use crate::features::Enrollment;
use crate::parallel::try_par_map;
use crate::systems::screening::SpeechSum;
use crate::systems::segments::{Segment, cut_segments};

/// The duration of a typical probe.
const SEGMENT_SECONDS: f64 = 3.5;
const MIN_SPEECH_SECONDS: f64 = 1.0;
/// With one segment each, they give [`NontargetDistribution::MIN_SCORE_COUNT`] trials.
const MIN_SPEAKER_COUNT: usize = 33;
/// Each speaker is tried against this many others, so that the time is linear in the corpus.
const MAX_NONTARGET_SPEAKERS: usize = 200;

/// One segment through each channel.
struct ChannelEmbeddings {
    /// As it would be enrolled.
    enrollment: BandEmbeddings,
    /// As it would be tested on the telephone: as it was recorded, or else through the GSM codec.
    telephone_probe: BandEmbeddings,
    /// Unit embeddings.
    wideband: Option<Array1<f32>>,
    narrowband: Vec<Array1<f32>>,
}

impl BackendModel {
    /// Fits a back end to the network of `settings`, by their `training` section or the default one.
    /// The `speakers` have [audio](crate::FrontEnd::Audio), and should not be enrolled later.
    ///
    /// # Errors
    ///
    /// Those of [`Embedder::new`], or [`Error::Model`] if fewer than 33 speakers have speech.
    pub fn train(settings: &Settings, speakers: &[Enrollment]) -> Result<Self, Error> {
        let (embedder, signature) = Embedder::load(settings)?;
        Self::fit(&embedder, signature, &settings.training.unwrap_or_default(), speakers)
    }

    pub(super) fn fit(
        embedder: &Embedder,
        signature: Signature,
        config: &TrainingConfig,
        speakers: &[Enrollment],
    ) -> Result<Self, Error> {
        config.check()?;
        let segments =
            cut_segments(speakers, SEGMENT_SECONDS, config.seconds_per_speaker, |_| true)?;
        check_speaker_count(segments.len())?;
        let mut speakers = try_par_map(segments, |segments| {
            let embeddings =
                try_par_map(segments, |segment| embed_channels(embedder, segment, config.seed))?;
            Ok::<_, Error>(Vec::from_iter(embeddings.into_iter().flatten()))
        })?;
        speakers.retain(|segments| !segments.is_empty());
        check_speaker_count(speakers.len())?;
        let segments = || speakers.iter().flatten();

        let mut model = Self::untrained(signature, embedder.dimension());
        model.narrowband.mean = compute_mean(segments().flat_map(|segment| &segment.narrowband));
        let is_wideband = |segments: &&Vec<ChannelEmbeddings>| {
            segments.iter().any(|segment| segment.wideband.is_some())
        };
        model.wideband.take_if(|_| speakers.iter().filter(is_wideband).count() < MIN_SPEAKER_COUNT);
        if let Some(band) = &mut model.wideband {
            band.mean = compute_mean(segments().flat_map(|segment| &segment.wideband));
        }
        let groups = Vec::from_iter(segments().map(|segment| model.centre_embeddings(segment)));
        let groups = Vec::from_iter(groups.iter().map(|array| array.view()));
        model.projection = Some(Projection::fit(&groups, config.nuisance_rank, config.shrinkage)?);
        model.measure_nontargets(&speakers)?;
        Ok(model)
    }

    fn centre_embeddings(&self, segment: &ChannelEmbeddings) -> Array2<f32> {
        let wideband = segment
            .wideband
            .iter()
            .zip(&self.wideband)
            .map(|(embedding, band)| embedding - &band.mean);
        let narrowband =
            segment.narrowband.iter().map(|embedding| embedding - &self.narrowband.mean);
        let rows = Vec::from_iter(wideband.chain(narrowband));
        stack(Axis(0), &Vec::from_iter(rows.iter().map(|array| array.view())))
            .expect("there are rows of one length")
    }

    /// Enrolls each speaker on all their segments, and tests the others' one at a time.
    fn measure_nontargets(&mut self, speakers: &[Vec<ChannelEmbeddings>]) -> Result<(), Error> {
        let transform_side = |select: fn(&ChannelEmbeddings) -> &BandEmbeddings| {
            try_par_map(speakers, |segments| {
                let mut total = BandEmbeddings::default();
                segments.iter().try_for_each(|segment| total.add(select(segment)))?;
                let probes = segments.iter().map(|segment| self.transform(select(segment)));
                Ok::<_, Error>((self.transform(&total)?, probes.collect::<Result<_, _>>()?))
            })
        };
        let recordings = transform_side(|segment| &segment.enrollment)?;
        let narrowband = transform_side(|segment| &segment.telephone_probe)?;
        let narrowband_side: Side<'_> = (&narrowband, |vectors| &vectors.narrowband);
        self.narrowband.nontargets = fit_nontargets(narrowband_side, narrowband_side)?;
        self.cross_band = self.narrowband.nontargets;
        if let Some(band) = &mut self.wideband {
            let wideband_side: Side<'_> = (&recordings, |vectors| &vectors.wideband);
            band.nontargets = fit_nontargets(wideband_side, wideband_side)?;
            self.cross_band =
                fit_nontargets((&recordings, |vectors| &vectors.cross_band), narrowband_side)?;
        }
        Ok(())
    }
}

/// Each speaker's template and probes, and which of their vectors is compared.
type Side<'a> =
    (&'a [(ScoringVectors, Vec<ScoringVectors>)], fn(&ScoringVectors) -> &Option<Array1<f32>>);

fn fit_nontargets(
    (templates, select_template): Side<'_>,
    (probes, select_probe): Side<'_>,
) -> Result<NontargetDistribution, Error> {
    let speaker_count = templates.len();
    let cosines = try_par_map(0..speaker_count, |speaker| {
        let offsets = (1..speaker_count).take(MAX_NONTARGET_SPEAKERS);
        let probes = offsets.flat_map(|offset| &probes[(speaker + offset) % speaker_count].1);
        let template = select_template(&templates[speaker].0).as_ref();
        let pairs = probes.filter_map(|probe| template.zip(select_probe(probe).as_ref()));
        pairs
            .map(|(template, probe)| compute_cosine(template.view(), probe.view()))
            .collect::<Result<Vec<_>, _>>()
    })?;
    Ok(NontargetDistribution::fit(cosines.concat())?)
}

/// `None` if the segment has too little speech.
fn embed_channels(
    embedder: &Embedder,
    segment: Segment<'_>,
    seed: u64,
) -> Result<Option<ChannelEmbeddings>, Error> {
    let audio = Audio::new(segment.read_samples()?, SAMPLE_RATE)?;
    let recorded = embedder.embed_segment(audio.samples())?;
    let Some(recorded) = recorded.filter(|recorded| recorded.speech_seconds >= MIN_SPEECH_SECONDS)
    else {
        return Ok(None);
    };
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(segment.index);
    let mut degraded = audio.samples().to_vec();
    draw_degradation(&mut rng).apply(&mut degraded, SAMPLE_RATE, rng.random())?;
    let degraded = Audio::new(degraded, SAMPLE_RATE)?;

    let embed_transmitted =
        |channel: Channel, audio| embedder.embed_segment(channel.transmit(audio)?.samples());
    let [mobile, landline] = Channel::SIMULATED.map(|channel| embed_transmitted(channel, &audio));
    let (Some(mobile), Some(landline), Some(degraded)) =
        (mobile?, landline?, embed_transmitted(Channel::Plain, &degraded)?)
    else {
        return Ok(None);
    };
    let is_wideband = is_wideband(&audio);
    let simulated = [&mobile, &landline].into_iter().filter(|_| is_wideband);
    let normalise = |segment: &SegmentEmbedding| normalise_length(segment.values.view());
    let narrowband =
        [&mobile, &landline, &degraded].into_iter().chain((!is_wideband).then_some(&recorded));
    Ok(Some(ChannelEmbeddings {
        enrollment: BandEmbeddings::from_segment(&recorded, is_wideband, simulated)?,
        telephone_probe: BandEmbeddings::from_segment(
            if is_wideband { &mobile } else { &recorded },
            false,
            [],
        )?,
        wideband: is_wideband.then(|| normalise(&recorded)),
        narrowband: narrowband.map(normalise).collect(),
    }))
}

/// The room, the noise and the microphone of an ordinary call.
fn draw_degradation(rng: &mut ChaCha8Rng) -> Degradation {
    Degradation {
        reverberation_seconds: if rng.random() { rng.random_range(0.1..0.6) } else { 0.0 },
        direct_to_reverberant_db: rng.random_range(3.0..15.0),
        snr_db: Some(rng.random_range(15.0..40.0)),
        equaliser_db: rng.random_range(0.0..12.0),
        ..Degradation::default()
    }
}

/// There is at least one embedding.
fn compute_mean<'a>(embeddings: impl Iterator<Item = &'a Array1<f32>>) -> Array1<f32> {
    let terms = embeddings.map(|embedding| (embedding.mapv(f64::from), 1.0));
    let total = terms.reduce(|(sum, count), (embedding, _)| (sum + embedding, count + 1.0));
    let (sum, count) = total.expect("the speakers were counted");
    sum.mapv(|sum| (sum / count) as f32)
}

fn check_speaker_count(speaker_count: usize) -> Result<(), Error> {
    if speaker_count >= MIN_SPEAKER_COUNT {
        return Ok(());
    }
    Err(Error::Model(format!(
        "a back end requires {MIN_SPEAKER_COUNT} speakers with a second of speech, and the corpus has {speaker_count}"
    )))
}
