//! Results as tables, plots and a page.

mod html;
mod latex;
mod markdown;
mod plot;
pub(crate) mod sanitise;
pub(crate) mod table;
pub(crate) mod tables;
pub(crate) mod writer;
