#![doc = include_str!("../README.md")]

mod cosine;
mod error;
mod nontargets;
mod projection;
mod template;

pub use cosine::{compute_cosine, normalise_length};
pub use error::Error;
pub use nontargets::NontargetDistribution;
pub use projection::Projection;
pub use template::Template;
