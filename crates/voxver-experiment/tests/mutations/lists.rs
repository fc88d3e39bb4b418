//! A clean file of each text format, and its reader. The `lists` fuzz target uses this too.

use std::fs;
use std::path::Path;

use voxver::eval::{PairList, ScoreFile, TrialList};
use voxver_experiment::{Config, Experiment};

/// Whether a file in the directory, whose bytes are also given, can be used.
type Reader = fn(&FixtureDirectory, &[u8]) -> bool;

const TRIALS: &str = "ann a2 target\nann b2 nontarget\nbob a2 nontarget\nbob b2 target\n";

const NIST_KEY: &str = "modelid\tsegmentid\tside\ttargettype\tgender\n\
    a1\ta2\tb\ttarget\tf\na1\tb1\ta\tnontarget\t\n";

const NIST_SCORES: &str = "modelid\tsegmentid\tside\tLLR\n\
    ann\ta2\ta\t1.5\nann\tb2\ta\t-2\nbob\ta2\tA\t0\nbob\tb2\ta\t3\n";

const MANIFEST: &str = "Our clips\npath;speaker;sex;session;start;end;channel\n\
    a1;ann;f;1;0;0,2;0\na2;ann;f;2;0,1;0,4;B\n\"b1\";bob;m;1;;\nb2;bob;m;2;;\n";

const CONFIG: &str = "title = 'A \"title\"'\nrepeats = 2\ndata.synthetic = { speakers = 4 }\n\
    protocol.test_seconds = 3\nreport.metrics = ['eer', 'min_dcf']\n\
    [systems.mine]\nbase = 'gsm'\nfront_end = { kind = 'mfcc', bands = 24 }\n\
    [systems.gmm-ubm]\n[sweep]\nprotocol.outsiders = [0, 2]\n";

/// Each file's name, its clean text and its reader.
pub(crate) const FILES: [(&str, &str, Reader); 27] = [
    ("trials", TRIALS, accepts_trials),
    ("pairs", "1 a1 a2\n0 a1 b2\n", accepts_trials),
    ("scores", "ann a2 1.5\nann b2 -2e-1\nbob a2 nan\nbob b2 3\n", accepts_scores),
    ("voxsrc", "1.5 ann a2\n-2 ann b2\n0 bob a2\n3 bob b2\n", accepts_scores),
    ("wespeaker", "ann a2 1.5 target\nann b2 -2 nontarget\n", accepts_scores),
    ("two-columns", "1 0.5\n-1 0.25\n", accepts_scores),
    ("four-columns", "ann ann a2 0.5\nann bob b2 0.25\n", accepts_scores),
    ("cnceleb", "a1 a2 1\na1 b2 0\n", accepts_trials),
    ("nist-key", NIST_KEY, accepts_trials),
    ("nist-scores", NIST_SCORES, accepts_scores),
    ("speechbrain", "a1 a2 1 0.5\na1 b1 0 -1\na1 b2 0 0.25\n", accepts_scores),
    ("decimal-commas", "ann;a2;1,5;target\nann;b2;-0,25;nontarget\n", accepts_scores),
    (
        "quoted",
        "\"ann lee\" \"a\"\"2\" \"1,5\" target\n\"ann lee\" b2 -2 \"nontarget\"\n",
        accepts_scores,
    ),
    ("quoted-csv", "\"ann\",\"a2\",\"1,5\",target\nann,b2,-2,nontarget\n", accepts_scores),
    ("manifest.csv", MANIFEST, |directory, _| directory.prepare("data.corpus = 'manifest.csv'")),
    ("kaldi/wav.scp", "a1 a1\na2 \"a2\"\nb1 b1\nb2 b2\n", accepts_kaldi_directory),
    (
        "kaldi/segments",
        "a1 a1 0 0.3 0\na2 a2 0.1 -1\nb1 b1 0 0.4\nb2 b2 0 0.4\n",
        accepts_kaldi_directory,
    ),
    ("kaldi/utt2spk", "a1 ann\na2 ann\nb1 bob\nb2 bob\n", accepts_kaldi_directory),
    ("kaldi/spk2utt", "ann a1 a2\nbob b1 b2\n", accepts_kaldi_directory),
    ("kaldi/reco2file_and_channel", "a1 a A\na2 a B\nb1 b 1\nb2 b 2\n", accepts_kaldi_directory),
    ("kaldi/reco2channel", "a2 2\nb1 0\n", accepts_kaldi_directory),
    ("kaldi/utt2order", "a1 1\na2 0\nb1 3\nb2 2\n", accepts_kaldi_directory),
    ("kaldi/spk2gender", "ann f\nbob m\n", accepts_kaldi_directory),
    (
        "kaldi/vectors.ark",
        "a1 [ 1 2 ]\na2 [\n 1.5 2 ]\nb1 [ 3 -4 ]\nb2 [ 3e0 5 ]\n",
        |directory, _| directory.prepare("systems = ['formant']\ndata.corpus = 'kaldi'"),
    ),
    ("listed", "1 a1 a2\n0 a1 b2\n", |directory, _| {
        directory.prepare("data.corpus = 'kaldi'\nprotocol.trials = 'listed'")
    }),
    ("listed.tsv", NIST_KEY, |directory, _| {
        directory.prepare("data.corpus = 'kaldi'\nprotocol.trials = 'listed.tsv'")
    }),
    ("config.toml", CONFIG, |directory, _| {
        Config::load(&directory.path().join("config.toml"), &[]).is_ok()
    }),
];

fn accepts_trials(_: &FixtureDirectory, bytes: &[u8]) -> bool {
    let pairs = PairList::read(bytes, None).map(|list| list.iter().last().is_some());
    let trials = TrialList::read(bytes, None).map(|list| list.iter().last().is_some());
    assert!(pairs.is_ok() || trials.is_err(), "a trial list is a list of pairs");
    trials.is_ok()
}

fn accepts_scores(_: &FixtureDirectory, bytes: &[u8]) -> bool {
    let list = TrialList::parse(TRIALS).unwrap();
    let compute_eer = |list| Some(ScoreFile::read(bytes, list, None).ok()?.scores().ok()?.eer());
    let eers = [Some(&list), None].map(compute_eer);
    assert!(eers.iter().flatten().all(|eer| (0.0..=1.0).contains(eer)), "{eers:?}");
    eers != [None; 2]
}

fn accepts_kaldi_directory(directory: &FixtureDirectory, _: &[u8]) -> bool {
    directory.prepare("data.corpus = 'kaldi'")
}

/// Holds the clean files, and the recordings that they name.
pub(crate) struct FixtureDirectory(tempfile::TempDir);

impl FixtureDirectory {
    pub(crate) fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        fs::create_dir(directory.path().join("kaldi")).unwrap();
        for (name, valid_contents, _) in FILES {
            fs::write(directory.path().join(name), valid_contents).unwrap();
        }
        let clip = include_bytes!("../../../../fixtures/audio/a-law.wav");
        for name in ["a1", "a2", "b1", "b2"] {
            // With its name after the audio, no recording is a copy of another.
            fs::write(directory.path().join(name), [clip, name.as_bytes()].concat()).unwrap();
        }
        directory
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// Whether `FILES[file]` can be used with these bytes in it.
    pub(crate) fn accepts(&self, file_index: usize, mut bytes: Vec<u8>) -> bool {
        // No path in it may lead out of the directory.
        bytes.retain(|byte| !b"/\\".contains(byte));
        let (name, valid_contents, reader) = FILES[file_index];
        fs::write(self.path().join(name), &bytes).unwrap();
        let is_accepted = reader(self, &bytes);
        fs::write(self.path().join(name), valid_contents).unwrap();
        is_accepted
    }

    fn prepare(&self, config: &str) -> bool {
        let path = self.path().join("experiment.toml");
        fs::write(&path, config).unwrap();
        Experiment::prepare(Config::load(&path, &[]).unwrap(), &self.path().join("runs")).is_ok()
    }
}
