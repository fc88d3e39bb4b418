//! The ids of Matroska's elements (RFC 9559, section 5).

pub(super) const EBML_HEADER: u64 = 0x1a45_dfa3;
pub(super) const SEGMENT: u64 = 0x1853_8067;
pub(super) const TRACKS: u64 = 0x1654_ae6b;
pub(super) const TRACK_ENTRY: u64 = 0xae;
pub(super) const TRACK_NUMBER: u64 = 0xd7;
pub(super) const TRACK_TYPE: u64 = 0x83;
pub(super) const FLAG_DEFAULT: u64 = 0x88;
pub(super) const CLUSTER: u64 = 0x1f43_b675;
pub(super) const CLUSTER_TIMESTAMP: u64 = 0xe7;
pub(super) const SIMPLE_BLOCK: u64 = 0xa3;
pub(super) const BLOCK_GROUP: u64 = 0xa0;
pub(super) const BLOCK: u64 = 0xa1;
pub(super) const DISCARD_PADDING: u64 = 0x75a2;

/// The other children of a segment or a cluster. Any further id is damage.
pub(super) const IGNORED_IDS: [u64; 12] = [
    0x114d_9b74, // SeekHead
    0x1549_a966, // Info
    TRACKS,
    0x1c53_bb6b, // Cues
    0x1254_c367, // Tags
    0x1941_a469, // Attachments
    0x1043_a770, // Chapters
    0xec,        // Void
    0xbf,        // CRC-32
    0xa7,        // Position
    0xab,        // PrevSize
    0x5854,      // SilentTracks
];
