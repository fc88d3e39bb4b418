//! The commands that work on a store of enrolled speakers.

mod calibrate;
mod claims;
pub(crate) mod dispatch;
mod enroll;
mod options;
mod speakers;
