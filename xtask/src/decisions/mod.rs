//! `cargo xtask decisions`: what a store with default settings decides in the field.

pub(crate) mod command;
mod conditions;
mod protocol;
mod rates;
mod safeguards;
