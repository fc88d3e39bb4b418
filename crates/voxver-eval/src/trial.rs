//! The ids and the label of one trial.

/// The two sides of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair<'a> {
    /// The enrolled speaker or recording, exactly as the list spells it.
    pub enrolled: &'a str,
    /// The test recording, exactly as the list spells it.
    pub test: &'a str,
    /// Its line in the list, from 1.
    pub line: usize,
}

/// A claim that a test recording is of an enrolled speaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trial<'a> {
    /// The enrolled speaker or recording, exactly as the list spells it.
    pub enrolled: &'a str,
    /// The test recording, exactly as the list spells it.
    pub test: &'a str,
    /// Whether it is a target trial.
    pub target: bool,
    /// Its line in the list, from 1.
    pub line: usize,
}
