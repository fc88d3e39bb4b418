//! The kinds of experiment: a list of trials, growing enrollment, attempts in time order, and
//! stores.

pub(crate) mod attempts;
mod dispatch;
mod extract;
mod growth;
pub(crate) mod job;
pub(crate) mod result;
mod session;
mod stores;
