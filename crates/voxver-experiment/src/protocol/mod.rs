//! Enrollments, tests and trials: generated from a corpus, or read from lists.

mod builder;
mod claims;
pub(crate) mod definition;
mod kaldi;
mod leaks;
mod split;
pub(crate) mod trial_list;
