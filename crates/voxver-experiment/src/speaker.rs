//! A speaker of a protocol or of a score file.

use voxver_corpus::Sex;

#[derive(Clone, Debug)]
pub(crate) struct Speaker {
    pub(crate) name: String,
    pub(crate) sex: Option<Sex>,
}
