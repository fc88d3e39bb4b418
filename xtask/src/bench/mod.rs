//! The speed table: voxver beside its peers, on the same input in the same run.
//!
//! To add a job, write a module like [`mixtures`] and a script in `xtask/peers/` for each peer.

pub(crate) mod args;
mod commands;
mod components;
mod embeddings;
mod evaluation;
mod features;
mod formants;
mod frames;
mod job;
mod mixtures;
mod peer;
mod process;
mod resampling;
pub(crate) mod runner;
mod store;
mod timing;
mod tolerance;
