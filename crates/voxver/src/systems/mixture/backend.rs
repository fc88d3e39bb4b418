//! The enrolled speakers' mixtures, and the models that they are scored against.

use std::sync::Arc;

use super::frame_batches::FrameBatches;
use super::global::GlobalMixture;
use super::model::{LikelihoodCache, Model};
use super::scoring::{Against, Population};
use super::settings::Settings;
use super::template::SpeakerTemplate;
use crate::decision::Comparison;
use crate::error::Error;
use crate::failure::{EnrollmentFailure, ScoringError};
use crate::features::{Enrollment, Features};
use crate::parallel::try_par_map;
use crate::pipeline::{
    Backend, ClaimResults, Gallery, ProbeState, Samples, ScoringContext, StateUpdate,
    TemplateChange, TrainingCounters,
};
use crate::speaker_id::SpeakerId;

pub(crate) struct MixtureBackend {
    settings: Settings,
    /// The background speakers' models, if they are the anti-speakers.
    background_models: Vec<Model>,
    /// The global model, if it is the background speakers'.
    background_global: Option<GlobalMixture>,
    background_counters: TrainingCounters,
}

#[derive(Clone, Default)]
pub(crate) struct State {
    /// The enrolled speakers, ascending.
    members: Vec<Member>,
    global: Option<GlobalMixture>,
    counters: TrainingCounters,
}

#[derive(Clone)]
struct Member {
    speaker: SpeakerId,
    person: usize,
    template: Arc<SpeakerTemplate>,
    /// See [`SpeakerTemplate::rank_models`]. Empty unless the number of anti-speakers is limited.
    ranking: Vec<(usize, f64)>,
}

impl State {
    fn find_index(&self, speaker: SpeakerId) -> Result<usize, Error> {
        let index = self.members.binary_search_by_key(&speaker, |member| member.speaker);
        index.map_err(|_| Error::UnknownSpeaker(speaker))
    }
}

impl MixtureBackend {
    pub(crate) fn new(settings: Settings, background: &[Enrollment]) -> Result<Self, Error> {
        let (mut models, mut global, mut counters) =
            (Vec::new(), None, TrainingCounters::default());
        if settings.scoring.uses_background() {
            let speakers = Vec::from_iter(background.iter().map(|speaker| &speaker.samples[..]));
            if settings.scoring.against == Against::AntiSpeakers {
                let train_template = |samples: &[Features]| {
                    SpeakerTemplate::train(&settings.model, samples.to_vec())
                };
                models.extend(
                    try_par_map(speakers, train_template)?
                        .into_iter()
                        .flatten()
                        .map(|template| template.model),
                );
                counters.models_trained = models.len();
            } else if FrameBatches::new(speakers.iter().copied().flatten())?.frame_count() > 0 {
                global = Some(GlobalMixture::train(&settings.model, &speakers, &mut counters)?);
            }
            if models.is_empty() && global.is_none() {
                return Err(Error::NoBackground);
            }
        }
        Ok(Self {
            settings,
            background_models: models,
            background_global: global,
            background_counters: counters,
        })
    }

    /// Updates the global model or the anti-speakers for the members from `previous_count` on.
    fn extend_population(&self, state: &mut State, previous_count: usize) -> Result<(), Error> {
        let Settings { model, scoring, global_model, .. } = &self.settings;
        let State { members, global, counters } = state;
        match (scoring.against, scoring.population) {
            (Against::GlobalModel, Population::Enrolled) => {
                let speakers =
                    Vec::from_iter(members.iter().map(|member| &member.template.samples[..]));
                let settings = (model, global_model);
                *global = Some(GlobalMixture::extend(
                    global.as_ref(),
                    settings,
                    &speakers,
                    previous_count,
                    counters,
                )?);
            }
            (Against::AntiSpeakers, population) if scoring.anti_speakers.is_some() => {
                let models: Vec<&Model> = match population {
                    Population::Enrolled => {
                        members.iter().map(|member| &member.template.model).collect()
                    }
                    Population::Background => self.background_models.iter().collect(),
                };
                let rankings = try_par_map(&*members, |member| {
                    member.template.rank_models(&member.ranking, &models)
                })?;
                members
                    .iter_mut()
                    .zip(rankings)
                    .for_each(|(member, ranking)| member.ranking = ranking);
            }
            _ => {}
        }
        Ok(())
    }

    /// The models that a claim to be `claimed` is scored against. Empty if there are none.
    fn select_competitors<'a>(
        &'a self,
        context: ScoringContext<'a, Self>,
        claimed: &Member,
    ) -> Vec<&'a Model> {
        let (State { members, global, .. }, scoring) = (context.state, &self.settings.scoring);
        let is_other_person = |member: &Member| member.person != claimed.person;
        let get_anti_speaker = |index: usize| match scoring.population {
            Population::Background => self.background_models.get(index),
            Population::Enrolled => (members.get(index))
                .filter(|member| {
                    is_other_person(member) && !context.excluded.contains(&member.speaker)
                })
                .map(|member| &member.template.model),
        };
        match (scoring.against, scoring.anti_speakers) {
            (Against::Nothing, _) => Vec::new(),
            (Against::GlobalModel, _) => {
                // The global model of one person is that person's model, and is uninformative.
                let enrolled_global_model =
                    global.iter().filter(|_| members.iter().any(is_other_person));
                enrolled_global_model
                    .chain(&self.background_global)
                    .map(|global| &global.model)
                    .collect()
            }
            (Against::AntiSpeakers, Some(max_count)) => {
                let indices = claimed.ranking.iter().map(|&(index, _)| index);
                indices.filter_map(get_anti_speaker).take(max_count.get()).collect()
            }
            (Against::AntiSpeakers, None) => (0..members.len().max(self.background_models.len()))
                .filter_map(get_anti_speaker)
                .collect(),
        }
    }

    fn score_claim(
        &self,
        context: ScoringContext<'_, Self>,
        ProbeState { extraction, cache }: &mut ProbeState<Self>,
        speaker: SpeakerId,
    ) -> Result<Comparison, ScoringError> {
        let claimed_member = &context.state.members[context.state.find_index(speaker)?];
        let frames = extraction.frames()?;
        if frames.nrows() == 0 {
            return Err(ScoringError::NoSpeech);
        }
        let (scoring, frame_count) = (&self.settings.scoring, frames.nrows() as f64);
        let competitors = self.select_competitors(context, claimed_member);
        let totals = competitors.iter().map(|model| model.compute_log_likelihood(frames, cache));
        let competitor_total = match (scoring.against, &totals.collect::<Result<Vec<_>, _>>()?[..])
        {
            (Against::Nothing, _) => 0.0,
            (_, []) => return Err(ScoringError::NoCompetitors),
            (Against::GlobalModel, totals) => totals[0],
            (Against::AntiSpeakers, totals) => scoring.combine.apply(totals, frame_count),
        };
        let total = claimed_member.template.model.compute_log_likelihood(frames, cache)?;
        let speech_seconds = frame_count * self.settings.front_end.step_ms / 1000.0;
        let competitor_count = context.state.members.len() - 1;
        Ok(Comparison::new(
            scoring.scale.apply(total, competitor_total, frame_count),
            speech_seconds,
            competitor_count,
        ))
    }
}

impl Backend for MixtureBackend {
    type Extraction = Features;
    type Template = SpeakerTemplate;
    type State = State;
    type ProbeCache = LikelihoodCache;

    fn create_template(
        &self,
        previous: Option<&SpeakerTemplate>,
        samples: Samples<'_, Features>,
    ) -> Result<Result<SpeakerTemplate, EnrollmentFailure>, Error> {
        let previous = previous.into_iter().flat_map(|template| template.samples.iter().cloned());
        SpeakerTemplate::train(
            &self.settings.model,
            previous.map(Ok).chain(samples).collect::<Result<_, _>>()?,
        )
    }

    fn update_template(
        &self,
        template: &SpeakerTemplate,
        sample: Features,
    ) -> Result<SpeakerTemplate, Error> {
        template.with_update(&self.settings.model, &sample)
    }

    /// An update of a template changes neither the global model nor anyone's anti-speakers.
    fn update_state(
        &self,
        state: &mut State,
        gallery: &dyn Gallery<SpeakerTemplate>,
        changes: &[TemplateChange<SpeakerTemplate>],
    ) -> Result<StateUpdate, Error> {
        let mut updated_state = state.clone();
        for &TemplateChange { speaker, ref current, .. } in changes {
            let template = current.clone().ok_or(Error::CannotRemove)?;
            match updated_state.find_index(speaker) {
                Ok(index) => updated_state.members[index].template = template,
                Err(_) => {
                    let person = gallery.get_person(speaker);
                    updated_state.members.push(Member {
                        speaker,
                        person,
                        template,
                        ranking: Vec::new(),
                    });
                }
            }
        }
        if updated_state.members.len() > state.members.len() {
            self.extend_population(&mut updated_state, state.members.len())?;
        }
        *state = updated_state;
        Ok(StateUpdate::default())
    }

    fn score_claims(
        &self,
        context: ScoringContext<'_, Self>,
        probe: &mut ProbeState<Self>,
        claims: &[SpeakerId],
    ) -> ClaimResults {
        Ok(claims.iter().map(|&speaker| self.score_claim(context, probe, speaker)).collect())
    }

    fn count_evaluations(probe: &ProbeState<Self>) -> usize {
        probe.cache.evaluation_count()
    }

    fn count_training(&self, state: &State) -> TrainingCounters {
        let [background, gallery_counters] = [self.background_counters, state.counters];
        TrainingCounters {
            models_trained: background.models_trained + gallery_counters.models_trained,
            global_model_frames: background.global_model_frames
                + gallery_counters.global_model_frames,
        }
    }
}
