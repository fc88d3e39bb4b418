/// The ten steady vowels of American English, each named for a word that holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vowel {
    /// /i/
    Heed,
    /// /ɪ/
    Hid,
    /// /ɛ/
    Head,
    /// /æ/
    Had,
    /// /ɑ/
    Hod,
    /// /ɔ/
    Hawed,
    /// /ʊ/
    Hood,
    /// /u/
    Hoot,
    /// /ʌ/
    Hut,
    /// /ɝ/
    Heard,
}

impl Vowel {
    /// Every vowel, in the order of declaration.
    pub const ALL: [Self; 10] = [
        Self::Heed,
        Self::Hid,
        Self::Head,
        Self::Had,
        Self::Hod,
        Self::Hawed,
        Self::Hood,
        Self::Hoot,
        Self::Hut,
        Self::Heard,
    ];

    /// F1 to F3 of a typical man, in Hz.
    pub(super) fn typical_formants(self) -> [f64; 3] {
        match self {
            Self::Heed => [270.0, 2290.0, 3010.0],
            Self::Hid => [390.0, 1990.0, 2550.0],
            Self::Head => [530.0, 1840.0, 2480.0],
            Self::Had => [660.0, 1720.0, 2410.0],
            Self::Hod => [730.0, 1090.0, 2440.0],
            Self::Hawed => [570.0, 840.0, 2410.0],
            Self::Hood => [440.0, 1020.0, 2240.0],
            Self::Hoot => [300.0, 870.0, 2240.0],
            Self::Hut => [640.0, 1190.0, 2390.0],
            Self::Heard => [490.0, 1350.0, 1690.0],
        }
    }
}
