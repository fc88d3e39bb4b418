//! Selects one assignment per voiced frame, favouring smooth formants and a constant vocal tract
//! length.

use std::array::from_fn;

use super::assignment::{Assignment, CANDIDATE_COUNT, VocalTract};
use super::frame::{FORMANT_COUNT, Formant, FormantFrame};
use super::settings::TRACT_COUNT;

const STATE_COUNT: usize = TRACT_COUNT * CANDIDATE_COUNT;

/// The step at which an assignment's cost has weight 1. Closer frames are correlated.
const NOMINAL_STEP_SECONDS: f64 = 0.01;

/// The cost per unit change in log frequency: a change of 10% costs about 1.
const MOVEMENT_COST: f32 = 10.0;

/// A larger change is a discontinuity, as at a nasal release, and its cost is capped here. The same
/// applies when a formant disappears or reappears.
const MAX_LOG_MOVEMENT: f32 = 0.3;

/// The cost of a change in the tract's length, per unit of its log. A new speaker's first vowel
/// outweighs it.
const TRACT_CHANGE_COST: f32 = 30.0;

/// The number of pending frames before the first check for converged paths.
const MIN_PENDING_FRAMES: usize = 1024;

/// One voiced frame's column of the trellis.
struct Column {
    frame: usize,
    formants: [[Option<Formant>; FORMANT_COUNT]; STATE_COUNT],
    /// Each state's predecessor on its lowest-cost path.
    previous: [u8; STATE_COUNT],
}

/// The Viterbi algorithm, whose states are the candidate assignments of every tract.
pub(super) struct Trellis {
    frame_weight: f32,
    /// The cost of the change of tract from one state to another.
    tract_change_costs: [[f32; STATE_COUNT]; STATE_COUNT],
    /// The pending frames.
    columns: Vec<Column>,
    /// The cost of the lowest-cost path to each state of the last column, less that of the best.
    costs: [f32; STATE_COUNT],
    /// The log of each formant in each state of the last column; 0 if it is missing.
    log_frequencies: [[f32; STATE_COUNT]; FORMANT_COUNT],
}

impl Trellis {
    /// For frames that are `step` seconds apart.
    pub(super) fn new(tracts: &[VocalTract; TRACT_COUNT], step: f64) -> Self {
        let compute_log_ceiling =
            |state: usize| tracts[state / CANDIDATE_COUNT].ceiling.ln() as f32;
        let compute_change_cost = |from, to| {
            TRACT_CHANGE_COST * (compute_log_ceiling(to) - compute_log_ceiling(from)).abs()
        };
        Self {
            frame_weight: (step / NOMINAL_STEP_SECONDS) as f32,
            tract_change_costs: from_fn(|from| from_fn(|to| compute_change_cost(from, to))),
            columns: Vec::new(),
            costs: [0.0; STATE_COUNT],
            log_frequencies: [[0.0; STATE_COUNT]; FORMANT_COUNT],
        }
    }

    /// Adds the next voiced frame. Formant changes across an unvoiced frame have no cost.
    pub(super) fn push(
        &mut self,
        frame: usize,
        assignments: [[Assignment; CANDIDATE_COUNT]; TRACT_COUNT],
    ) {
        let states = assignments.as_flattened();
        let compute_log_frequency =
            |formant: Option<Formant>| formant.map_or(0.0, |formant| formant.frequency.ln());
        let log_frequencies: [[f32; STATE_COUNT]; FORMANT_COUNT] = from_fn(|formant_index| {
            from_fn(|state| compute_log_frequency(states[state].formants[formant_index]))
        });
        let is_consecutive = self.columns.last().is_some_and(|last| last.frame + 1 == frame);
        let move_cost = if is_consecutive { MOVEMENT_COST } else { 0.0 };

        let mut costs = [f32::INFINITY; STATE_COUNT];
        let mut previous = [0; STATE_COUNT];
        for from in 0..STATE_COUNT {
            let mut path_costs =
                self.tract_change_costs[from].map(|change_cost| self.costs[from] + change_cost);
            for (previous_values, current) in self.log_frequencies.iter().zip(&log_frequencies) {
                for (cost, current) in path_costs.iter_mut().zip(current) {
                    *cost +=
                        move_cost * (current - previous_values[from]).abs().min(MAX_LOG_MOVEMENT);
                }
            }
            for to in 0..STATE_COUNT {
                previous[to] = if path_costs[to] < costs[to] { from as u8 } else { previous[to] };
                costs[to] = costs[to].min(path_costs[to]);
            }
        }
        // Only differences matter, and a growing total would round them away.
        let min_cost = costs.into_iter().fold(f32::INFINITY, f32::min);
        self.costs =
            from_fn(|state| costs[state] - min_cost + self.frame_weight * states[state].cost);
        self.log_frequencies = log_frequencies;
        self.columns.push(Column {
            frame,
            formants: from_fn(|state| states[state].formants),
            previous,
        });
    }

    /// Periodically writes out and drops the frames that later ones cannot change: those before the
    /// column where the survivor paths of all states merge.
    pub(super) fn flush_converged(&mut self, frames: &mut [FormantFrame]) {
        // Doubling the interval keeps the total time linear even if the paths never merge.
        if self.columns.len() < MIN_PENDING_FRAMES || !self.columns.len().is_power_of_two() {
            return;
        }
        let mut states: [usize; STATE_COUNT] = from_fn(|state| state);
        for column_count in (1..self.columns.len()).rev() {
            states = states.map(|state| self.columns[column_count].previous[state].into());
            if states == [states[0]; STATE_COUNT] {
                return self.trace_back(column_count, states[0], frames);
            }
        }
    }

    /// Writes out the rest of the lowest-cost path.
    pub(super) fn finish(mut self, frames: &mut [FormantFrame]) {
        let best_state = (0..STATE_COUNT).min_by(|&a, &b| self.costs[a].total_cmp(&self.costs[b]));
        self.trace_back(self.columns.len(), best_state.unwrap_or(0), frames);
    }

    /// Takes the first `column_count` columns, along the path that is in `state` at the last of
    /// them.
    fn trace_back(&mut self, column_count: usize, mut state: usize, frames: &mut [FormantFrame]) {
        for column in self.columns.drain(..column_count).rev() {
            frames[column.frame].formants = column.formants[state];
            state = column.previous[state].into();
        }
    }
}

/// Interpolates each formant across gaps of at most `max_gap` frames in a voiced `run`, as when it
/// merges with its neighbour, unless that would put the formants out of order.
pub(super) fn bridge_gaps(run: &mut [FormantFrame], max_gap: usize) {
    for formant_index in 0..FORMANT_COUNT {
        let mut last_present: Option<(usize, Formant)> = None;
        for end in 0..run.len() {
            let Some(to) = run[end].formants[formant_index] else { continue };
            let previous_formant = last_present.replace((end, to));
            let Some((start, from)) =
                previous_formant.filter(|(start, _)| end - start <= max_gap + 1)
            else {
                continue;
            };
            for (offset, frame) in run[start..end].iter_mut().enumerate().skip(1) {
                let fraction = offset as f32 / (end - start) as f32;
                frame.formants[formant_index] = Some(Formant {
                    frequency: from.frequency + fraction * (to.frequency - from.frequency),
                    bandwidth: from.bandwidth + fraction * (to.bandwidth - from.bandwidth),
                });
                if !frame.formants.iter().flatten().is_sorted_by(|a, b| a.frequency < b.frequency) {
                    frame.formants[formant_index] = None;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bridge_gaps_interpolates_only_short_interior_gaps() {
        let formant =
            |frequency| (frequency > 0.0).then_some(Formant { frequency, bandwidth: 90.0 });
        let mut run = [0.0, 1000.0, 0.0, 1200.0, 0.0, 0.0, 1500.0].map(|f2| {
            let formants = [500.0, f2, 2500.0, 0.0].map(formant);
            FormantFrame { time: 0.0, formants, energy: 1.0, voicing: 1.0 }
        });
        bridge_gaps(&mut run, 1);
        let expected = [0.0, 1000.0, 1100.0, 1200.0, 0.0, 0.0, 1500.0].map(formant);
        assert_eq!(run.map(|frame| frame.formants[1]), expected);
    }
}
