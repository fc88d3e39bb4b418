//! From a TOML file and its overrides to checked cases: a system and a setup for each table row.

pub(crate) mod case;
pub(crate) mod conditions;
pub(crate) mod data;
mod entry;
pub(crate) mod front_end;
mod layers;
pub(crate) mod loader;
pub(crate) mod modes;
pub(crate) mod protocol;
pub(crate) mod schema;
pub(crate) mod setup;
