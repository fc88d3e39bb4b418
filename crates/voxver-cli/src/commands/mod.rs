//! One module for each subcommand.

mod compare;
mod corpus;
pub(crate) mod dispatch;
mod embed;
mod eval;
mod features;
mod formants;
mod model;
mod output;
mod rate;
mod recording;
mod rule;
pub(crate) mod run;
mod score;
mod store;
mod train;
