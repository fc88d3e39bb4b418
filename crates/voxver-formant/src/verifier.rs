//! The gallery of references: enrollment, scoring and updating.

use std::borrow::Cow;

use ndarray::ArrayView2;

use crate::reference::Reference;
use crate::scorer::Scorer;
use crate::updating::Estimate;
use crate::{Construction, EnrollmentFailure, Error, Scoring, Settings, Updating, construct};

/// The enrollment samples of one reference.
#[derive(Clone, Copy, Debug)]
pub struct Enrollment<'a> {
    /// The speaker's identifier. References of the same speaker are never each other's impostors.
    #[doc(alias = "speaker")]
    pub person: usize,
    /// One utterance per row, in time order. There may be more or fewer than N.
    pub samples: ArrayView2<'a, f64>,
}

/// The result of a successful enrollment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EnrolledReference {
    /// The reference's index, for scoring and updating. Indices count from 0 in enrollment order.
    pub reference: usize,
    /// The indices of the selected sample rows, ascending.
    pub selected_rows: Vec<usize>,
}

/// A gallery of references (speaker templates), with their pooled statistics.
///
/// The [crate's front page](crate) has an example.
#[derive(Clone, Debug)]
#[doc(alias = "gallery")]
pub struct Verifier {
    settings: Settings,
    /// Either empty, or of at least two speakers.
    references: Vec<Reference>,
    scorer: Scorer,
}

impl Verifier {
    /// Creates an empty verifier. The first references fix its dimension.
    ///
    /// # Errors
    ///
    /// Same as [`Settings::check`].
    pub fn new(settings: Settings) -> Result<Self, Error> {
        settings.check()?;
        let scorer = Scorer::fit(settings.scoring(), &[]);
        Ok(Self { settings, references: Vec::new(), scorer })
    }

    /// Enrolls speakers together, and returns the outcome for each, in order.
    ///
    /// A speaker's samples are verified against the existing references and the first N samples of
    /// the other new speakers, so the order of `enrollments` does not matter. The first call needs
    /// at least two speakers.
    ///
    /// A new reference changes the pooled statistics. With distance scoring it is also an impostor
    /// to the others, so every threshold is refitted, in time quadratic in the number of
    /// references: enroll many in one call where you can.
    ///
    /// # Errors
    ///
    /// [`Error::Sample`] if a sample has the wrong dimension or an invalid value. Then no speaker
    /// is enrolled.
    pub fn enroll(
        &mut self,
        enrollments: &[Enrollment<'_>],
    ) -> Result<Vec<Result<EnrolledReference, EnrollmentFailure>>, Error> {
        self.check_samples(enrollments)?;
        let selections = self.select_samples(enrollments);

        let scoring = self.settings.scoring();
        let previous_count = self.references.len();
        let mut results = Vec::with_capacity(enrollments.len());
        for (enrollment, selection) in enrollments.iter().zip(selections) {
            results.push(selection.and_then(|selected_rows| {
                let reference = enrollment.build_reference(&selected_rows, scoring)?;
                self.references.push(reference);
                Ok(EnrolledReference { reference: self.references.len() - 1, selected_rows })
            }));
        }

        if !has_multiple_speakers(&self.references) {
            self.references.clear();
            let reject_enrollment =
                |result: Result<_, _>| result.and(Err(EnrollmentFailure::NoImpostors));
            return Ok(results.into_iter().map(reject_enrollment).collect());
        }
        if self.references.len() > previous_count {
            self.scorer = Scorer::fit(scoring, &self.references);
            (0..self.references.len()).for_each(|reference| self.set_threshold(reference));
        }
        Ok(results)
    }

    /// The score of `vector` by the settings' [`Scoring`]. Above zero is an acceptance.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownReference`], [`Error::Dimension`], [`Error::Value`] or
    /// [`Error::NoCommonParameters`].
    #[inline]
    pub fn score(&self, reference: usize, vector: &[f64]) -> Result<f64, Error> {
        self.scorer.score(self.get_claimed_reference(reference, vector)?, vector)
    }

    /// Updates the reference with an utterance that the caller has accepted as its speaker's.
    ///
    /// Method 6 skips an utterance whose score is not well above zero. The variances are pooled, so
    /// other references' scores change slightly too.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownReference`], [`Error::Dimension`] or [`Error::Value`].
    pub fn update(&mut self, reference: usize, vector: &[f64]) -> Result<(), Error> {
        self.get_claimed_reference(reference, vector)?;
        let Settings { samples, updating, .. } = self.settings;
        let scoring = self.settings.scoring();
        scoring.check(vector)?;
        let Some(schedule) = updating.get_schedule(samples) else { return Ok(()) };

        let claimed_reference = &mut self.references[reference];
        let update_vector = match (&self.scorer, updating) {
            (Scorer::LikelihoodRatio(population), Updating::Guarded) => {
                population.guard_update(&claimed_reference.template, vector).map(Cow::Owned)
            }
            _ => Some(Cow::Borrowed(vector)),
        };
        let Some(vector) = update_vector else { return Ok(()) };
        claimed_reference.push_utterance(&vector, samples);
        if !claimed_reference.accepted_count.is_multiple_of(schedule.period) {
            return Ok(());
        }
        let old_variance = claimed_reference.template.variance.clone();
        match (schedule.estimate, scoring) {
            (Estimate::Recursion, Scoring::Distance) => {
                claimed_reference.template.update_recursively(&vector, samples);
            }
            (Estimate::Recursion, Scoring::LikelihoodRatio) => {
                claimed_reference.template.update_exponentially(&vector, samples);
            }
            (Estimate::Window, _) => {
                claimed_reference.template =
                    scoring.estimate(&claimed_reference.window, vector.len());
            }
        }
        match &mut self.scorer {
            Scorer::Distance(weighting) => {
                weighting.update_variance(&old_variance, &claimed_reference.template.variance);
            }
            Scorer::LikelihoodRatio(population) => population.record_update(&self.references),
        }
        if schedule.updates_threshold {
            self.set_threshold(reference);
        }
        Ok(())
    }

    /// The reference, if it exists and `vector` has its dimension.
    #[inline]
    fn get_claimed_reference(&self, reference: usize, vector: &[f64]) -> Result<&Reference, Error> {
        let Some(claimed_reference) = self.references.get(reference) else {
            return Err(Error::UnknownReference { reference, enrolled: self.references.len() });
        };
        check_dimension(claimed_reference.dimension(), vector.len())?;
        Ok(claimed_reference)
    }

    fn set_threshold(&mut self, reference: usize) {
        let Self { settings, references, scorer: Scorer::Distance(weighting) } = self else {
            return;
        };
        references[reference].threshold =
            references[reference].fit_threshold(settings.threshold, references, weighting);
    }

    fn check_samples(&self, enrollments: &[Enrollment<'_>]) -> Result<(), Error> {
        let mut dimension = self.references.first().map(Reference::dimension);
        for (enrollment, Enrollment { samples, .. }) in enrollments.iter().enumerate() {
            for (sample, row) in samples.outer_iter().enumerate() {
                check_dimension(*dimension.get_or_insert(row.len()), row.len())
                    .and_then(|()| self.settings.scoring().check(row))
                    .map_err(|cause| Error::Sample { enrollment, sample, cause: cause.into() })?;
            }
        }
        Ok(())
    }

    /// Runs the construction procedure on each enrollment.
    fn select_samples(
        &self,
        enrollments: &[Enrollment<'_>],
    ) -> Vec<Result<Vec<usize>, EnrollmentFailure>> {
        let Settings { samples, initial_samples, threshold, construction, .. } = self.settings;
        let scoring = self.settings.scoring();
        let select_reference_samples =
            |procedure, enrollment: &Enrollment<'_>, is_accepted: AcceptPredicate<'_>| {
                construct(
                    procedure,
                    enrollment.samples.nrows(),
                    initial_samples..=samples,
                    is_accepted,
                )
            };

        // The procedure needs impostors and pooled variances before any new speaker has a
        // reference, so unverified provisional references are used.
        let provisional_references: Vec<Result<Reference, EnrollmentFailure>> = enrollments
            .iter()
            .map(|enrollment| {
                enrollment.build_reference(
                    &select_reference_samples(Construction::Plain, enrollment, &|_, _| true)?,
                    scoring,
                )
            })
            .collect();
        let references: Vec<Reference> = self
            .references
            .iter()
            .chain(provisional_references.iter().flatten())
            .cloned()
            .collect();
        let has_impostors = has_multiple_speakers(&references);
        let scorer = Scorer::fit(scoring, &references);

        let verify_enrollment = |(enrollment, provisional_reference): (
            &Enrollment<'_>,
            Result<Reference, EnrollmentFailure>,
        )| {
            let provisional_reference = provisional_reference?;
            if !has_impostors {
                return Err(EnrollmentFailure::NoImpostors);
            }
            select_reference_samples(construction, enrollment, &|selected_rows, candidate| {
                let trial_reference =
                    Reference::new(enrollment.person, enrollment.samples, selected_rows, scoring);
                let candidate = enrollment.samples.row(candidate).to_vec();
                scorer.would_accept(
                    (&provisional_reference, trial_reference),
                    &references,
                    threshold,
                    &candidate,
                )
            })
        };
        enrollments.iter().zip(provisional_references).map(verify_enrollment).collect()
    }
}

type AcceptPredicate<'a> = &'a dyn Fn(&[usize], usize) -> bool;

impl Enrollment<'_> {
    /// Builds a reference from the selected samples, if they have non-zero variance.
    fn build_reference(
        &self,
        selected_rows: &[usize],
        scoring: Scoring,
    ) -> Result<Reference, EnrollmentFailure> {
        // Zero-length vectors are identical too.
        (self.samples.ncols() > 0)
            .then(|| Reference::new(self.person, self.samples, selected_rows, scoring))
            .filter(|reference| reference.template.has_variance())
            .ok_or(EnrollmentFailure::IdenticalSamples)
    }
}

fn has_multiple_speakers(references: &[Reference]) -> bool {
    references.iter().any(|reference| reference.person != references[0].person)
}

#[inline]
fn check_dimension(expected: usize, actual: usize) -> Result<(), Error> {
    if actual == expected { Ok(()) } else { Err(Error::Dimension { expected, actual }) }
}
