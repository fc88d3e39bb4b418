//! A phrase template as a chain of states, and Viterbi alignment of a take to it.
//!
//! The template is a left-to-right hidden Markov model (HMM) with diagonal Gaussian states, trained
//! by segmental k-means.

use std::array::from_fn;

use super::take::{AlignmentFeatures, FEATURE_COUNT, Frame, Take};

/// Frames per state at initialisation. A phone then has two or three states.
const FRAMES_PER_STATE: usize = 3;

/// The cap on a frame's cost, in nats. It keeps a cough or an inserted syllable from distorting the
/// alignment.
pub(super) const MAX_FRAME_COST: f32 = 12.0;

/// The cost of skipping a state, in nats.
const SKIP_COST: f32 = MAX_FRAME_COST / 2.0;

/// The prior on a state's variance, as a fraction of the global variance, and its weight in frames.
const PRIOR_VARIANCE: f32 = 0.5;
const PRIOR_FRAMES: f32 = 10.0;

/// The minimum variance of a state, as a fraction of the global variance. It allows for unseen
/// speakers.
const VARIANCE_FLOOR: f32 = 0.3;

/// The number of takes tried as the initialisation, and the number that each is evaluated on.
const INITIALISATION_COUNT: usize = 8;
const SELECTION_TAKE_COUNT: usize = 32;

/// Training iterations for each initialisation, and then for the best one on all takes.
const SELECTION_ITERATIONS: usize = 3;
const FINAL_ITERATIONS: usize = 6;

/// A diagonal Gaussian density of alignment features.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub(super) mean: AlignmentFeatures,
    pub(super) precision: AlignmentFeatures,
    pub(super) log_determinant: f32,
}

impl State {
    fn new(mean: AlignmentFeatures, variance: AlignmentFeatures) -> Self {
        let log_determinant = variance.iter().map(|variance| variance.ln()).sum();
        Self { mean, precision: variance.map(f32::recip), log_determinant }
    }

    /// The negative log density, up to a constant.
    fn compute_cost(&self, features: &AlignmentFeatures) -> f32 {
        let terms: AlignmentFeatures =
            from_fn(|k| (features[k] - self.mean[k]).powi(2) * self.precision[k]);
        0.5 * (terms.iter().sum::<f32>() + self.log_determinant)
    }
}

/// The sums that a state is estimated from.
#[derive(Clone, Default)]
struct Moments {
    frame_count: f64,
    sums: [f64; FEATURE_COUNT],
    squares: [f64; FEATURE_COUNT],
}

impl Moments {
    fn from_features<'a>(features: impl Iterator<Item = &'a AlignmentFeatures>) -> Self {
        let mut moments = Self::default();
        features.for_each(|features| moments.add(features));
        moments
    }

    fn add(&mut self, features: &AlignmentFeatures) {
        self.frame_count += 1.0;
        for (k, feature) in features.map(f64::from).into_iter().enumerate() {
            self.sums[k] += feature;
            self.squares[k] += feature * feature;
        }
    }

    fn mean(&self) -> AlignmentFeatures {
        self.sums.map(|sum| (sum / self.frame_count) as f32)
    }

    fn variance(&self) -> AlignmentFeatures {
        from_fn(|k| {
            (self.squares[k] / self.frame_count - (self.sums[k] / self.frame_count).powi(2)) as f32
        })
    }

    /// Estimates a state from these frames, with `background` as the prior.
    fn estimate_state(&self, background: &State) -> State {
        let (sample_variance, frame_count) = (self.variance(), self.frame_count as f32);
        let variance = from_fn(|k| {
            let fraction = (frame_count * sample_variance[k] * background.precision[k]
                + PRIOR_FRAMES * PRIOR_VARIANCE)
                / (frame_count + PRIOR_FRAMES);
            fraction.max(VARIANCE_FLOOR) / background.precision[k]
        });
        State::new(self.mean(), variance)
    }
}

/// The alignment of one frame.
#[derive(Debug, Clone, Copy)]
pub(super) struct AlignedFrame {
    pub(super) state: usize,
    /// The frame's cost above that of its best-matching density, from 0 to [`MAX_FRAME_COST`].
    pub(super) cost: f32,
}

/// One entry per frame of a take, with non-decreasing states.
pub(super) struct Alignment {
    pub(super) aligned_frames: Vec<AlignedFrame>,
    /// The total cost of frames and skipped states. Unlike a frame's, it is comparable across
    /// templates.
    cost: f32,
}

#[derive(Debug, Clone)]
pub(super) struct Template {
    /// Never empty.
    pub(super) states: Vec<State>,
    /// The density of all frames, which best matches a sound that is not in the phrase.
    pub(super) background: State,
}

impl Template {
    /// Trains a template on one or more non-empty takes.
    pub(super) fn learn(takes: &[&Take]) -> Self {
        let global_moments = Moments::from_features(
            takes.iter().flat_map(|take| &take.frames).map(|frame| &frame.features),
        );
        let background = State::new(
            global_moments.mean(),
            global_moments.variance().map(|variance| variance.max(1e-6)),
        );

        // A take may lack a syllable or be another phrase, so several initialisations are tried.
        let selection_takes = subsample(takes, SELECTION_TAKE_COUNT);
        let candidates =
            subsample(&selection_takes, INITIALISATION_COUNT).into_iter().map(|take| {
                let state = |frames: &[Frame]| {
                    Moments::from_features(frames.iter().map(|frame| &frame.features))
                        .estimate_state(&background)
                };
                let states = take.frames.chunks(FRAMES_PER_STATE).map(state).collect();
                Self { states, background: background.clone() }
                    .refine(&selection_takes, SELECTION_ITERATIONS)
            });
        let (best_template, _) =
            candidates.min_by(|a, b| a.1.total_cmp(&b.1)).expect("takes is not empty");
        best_template.refine(takes, FINAL_ITERATIONS).0
    }

    pub(super) fn len(&self) -> usize {
        self.states.len()
    }

    /// Iterates segmental k-means `iteration_count` times, and also returns the total cost of the last
    /// alignments.
    fn refine(mut self, takes: &[&Take], iteration_count: usize) -> (Self, f32) {
        let mut cost = 0.0;
        for _ in 0..iteration_count {
            cost = 0.0;
            let mut moments = vec![Moments::default(); self.len()];
            let mut visit_counts = vec![0; self.len()];
            for take in takes {
                let alignment = self.align(take);
                cost += alignment.cost;
                for (aligned_frame, frame) in alignment.aligned_frames.iter().zip(&take.frames) {
                    moments[aligned_frame.state].add(&frame.features);
                }
                for run in alignment.aligned_frames.chunk_by(|a, b| a.state == b.state) {
                    visit_counts[run[0].state] += 1;
                }
            }
            // A state that most takes skip is an artefact of the initialisation.
            let max_visit_count = visit_counts.iter().copied().max().unwrap_or(0);
            let retained_states = moments
                .iter()
                .zip(visit_counts)
                .filter(|&(_, visit_counts)| 2 * visit_counts >= max_visit_count);
            self.states = retained_states
                .map(|(moments, _)| moments.estimate_state(&self.background))
                .collect();
        }
        (self, cost)
    }

    /// Finds the lowest-cost state sequence by the Viterbi algorithm.
    pub(super) fn align(&self, take: &Take) -> Alignment {
        let state_count = self.len();
        let mut costs = Vec::with_capacity(take.frames.len() * state_count);
        let mut backpointers = Vec::with_capacity(costs.capacity());
        let mut totals: Vec<f32> =
            (0..state_count).map(|skipped_count| SKIP_COST * skipped_count as f32).collect();
        let mut baseline_cost = 0.0;
        for frame in &take.frames {
            let start = costs.len();
            costs.extend(self.states.iter().map(|state| state.compute_cost(&frame.features)));
            let min_cost = costs[start..]
                .iter()
                .copied()
                .fold(self.background.compute_cost(&frame.features), f32::min);
            baseline_cost += min_cost;
            // The lowest cost of entering this state from an earlier one, and that predecessor.
            let mut entry = (f32::INFINITY, 0);
            for (state, (total, cost)) in totals.iter_mut().zip(&mut costs[start..]).enumerate() {
                let self_loop = (*total, state);
                let (previous_total, predecessor) =
                    if entry.0 < self_loop.0 { entry } else { self_loop };
                entry = if self_loop.0 < entry.0 + SKIP_COST {
                    self_loop
                } else {
                    (entry.0 + SKIP_COST, entry.1)
                };
                *cost = (*cost - min_cost).min(MAX_FRAME_COST);
                *total = previous_total + *cost;
                backpointers.push(predecessor as u32);
            }
        }

        let final_costs = (0..state_count)
            .map(|last| (totals[last] + SKIP_COST * (state_count - 1 - last) as f32, last));
        let (cost, mut state) = final_costs
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("a template has at least one state");
        let backtrace = costs.chunks(state_count).zip(backpointers.chunks(state_count)).rev().map(
            |(costs, backpointers)| {
                let aligned_frame = AlignedFrame { state, cost: costs[state] };
                state = backpointers[state] as usize;
                aligned_frame
            },
        );
        let mut aligned_frames: Vec<AlignedFrame> = backtrace.collect();
        aligned_frames.reverse();
        Alignment { aligned_frames, cost: cost + baseline_cost }
    }
}

/// Selects at most `max_count` evenly spaced `items`.
pub(super) fn subsample<T: Copy>(items: &[T], max_count: usize) -> Vec<T> {
    let count = max_count.min(items.len());
    (0..count).map(|index| items[index * items.len() / count]).collect()
}
