//! NIST SPHERE files.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use voxver_fuzz::{Parser, decode};

fuzz_target!(|file: &[u8]| -> Corpus { decode(file, Parser::Sphere) });
