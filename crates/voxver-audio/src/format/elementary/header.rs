//! The frame headers of MPEG audio layers II and III (ISO/IEC 11172-3 and 13818-3), and of AAC in
//! ADTS (ISO/IEC 14496-3).

/// Bytes that [`Header::parse`] needs.
pub(super) const HEADER_BYTES: usize = 7;

/// In kb/s, by the header's index.
const MPEG1_LAYER2_BIT_RATES: [u32; 14] =
    [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384];
const MPEG1_LAYER3_BIT_RATES: [u32; 14] =
    [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
const MPEG2_BIT_RATES: [u32; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];

/// In Hz, by the header's index. MPEG-2 halves MPEG-1's, and MPEG-2.5 quarters them.
const MPEG1_SAMPLE_RATES: [u32; 3] = [44_100, 48_000, 32_000];
const ADTS_SAMPLE_RATES: [u32; 13] = [
    96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8_000,
    7_350,
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coding {
    Layer2,
    Layer3,
    Aac,
}

/// What all the frames of a stream have in common.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct StreamFormat {
    pub(super) coding: Coding,
    pub(super) sample_rate: u32,
    channel_configuration: u8,
    /// Of each channel.
    pub(super) samples_per_frame: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) format: StreamFormat,
    /// The size of the frame, this header included.
    pub(super) frame_bytes: usize,
    /// Where in the frame the codec's packet starts.
    pub(super) packet_offset: usize,
}

impl Header {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        match *bytes.first_chunk::<HEADER_BYTES>()? {
            header @ [0xff, 0xf0 | 0xf1 | 0xf8 | 0xf9, ..] => Self::parse_adts(header),
            [0xff, identity @ 0xe0..=0xff, rates, mode, ..] => {
                Self::parse_mpeg(identity, rates, mode)
            }
            _ => None,
        }
    }

    fn parse_mpeg(identity: u8, rates: u8, mode: u8) -> Option<Self> {
        let rate_divisor = [Some(4), None, Some(2), Some(1)][usize::from(identity >> 3 & 3)]?;
        // Layer I is not used for recordings, and arbitrary bytes often resemble it.
        let (coding, bit_rates, samples_per_frame) = match (identity >> 1 & 3, rate_divisor) {
            (1, 1) => (Coding::Layer3, &MPEG1_LAYER3_BIT_RATES, 1152),
            (1, _) => (Coding::Layer3, &MPEG2_BIT_RATES, 576),
            (2, 1) => (Coding::Layer2, &MPEG1_LAYER2_BIT_RATES, 1152),
            (2, _) => (Coding::Layer2, &MPEG2_BIT_RATES, 1152),
            _ => return None,
        };
        let bit_rate = 1000 * bit_rates.get(usize::from(rates >> 4).checked_sub(1)?)?;
        let sample_rate = MPEG1_SAMPLE_RATES.get(usize::from(rates >> 2 & 3))? / rate_divisor;
        let padding = u32::from(rates >> 1 & 1);
        let channel_configuration = if mode >> 6 == 3 { 1 } else { 2 };
        Some(Self {
            format: StreamFormat { coding, sample_rate, channel_configuration, samples_per_frame },
            frame_bytes: (samples_per_frame / 8 * bit_rate / sample_rate + padding) as usize,
            packet_offset: 0,
        })
    }

    fn parse_adts(header: [u8; HEADER_BYTES]) -> Option<Self> {
        let bits = header.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let read_field =
            |offset: u32, width: u32| (bits >> (56 - offset - width)) as usize % (1 << width);
        let has_checksum = read_field(15, 1) == 0;
        let packet_offset = HEADER_BYTES + if has_checksum { 2 } else { 0 };
        let frame_bytes = read_field(30, 13);
        let format = StreamFormat {
            coding: Coding::Aac,
            sample_rate: *ADTS_SAMPLE_RATES.get(read_field(18, 4))?,
            channel_configuration: read_field(23, 3) as u8,
            samples_per_frame: 1024 * (read_field(54, 2) as u32 + 1),
        };
        (frame_bytes > packet_offset).then_some(Self { format, frame_bytes, packet_offset })
    }

    /// Whether `frame` holds no audio, but an encoder's description of the file that it starts.
    pub(super) fn is_info_frame(&self, frame: &[u8]) -> bool {
        let side_info_bytes =
            match (self.format.samples_per_frame, self.format.channel_configuration) {
                (1152, 2) => 32,
                (576, 1) => 9,
                _ => 17,
            };
        // The side information is zero, after the header and the optional checksum.
        let has_id = |offset: usize, id: &[u8]| {
            frame.get(offset..offset + 4) == Some(id) && frame[6..offset].iter().all(|&b| b == 0)
        };
        self.format.coding == Coding::Layer3
            && (has_id(4 + side_info_bytes, b"Xing")
                || has_id(4 + side_info_bytes, b"Info")
                || has_id(36, b"VBRI"))
    }

    /// Whether `frame` can be the first of a recording. A later one of layer III usually starts
    /// its data in the frames before it.
    pub(super) fn can_start_recording(&self, frame: &[u8]) -> bool {
        let has_checksum = frame[1] & 1 == 0;
        self.format.coding == Coding::Layer3 && frame[if has_checksum { 6 } else { 4 }] == 0
    }
}
