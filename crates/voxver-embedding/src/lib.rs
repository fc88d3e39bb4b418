#![doc = include_str!("../README.md")]

mod campplus;
mod error;
mod general;
mod graph;
mod network;

pub use error::Error;
pub use network::{Engine, Network};
