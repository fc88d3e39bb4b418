//! A Matroska block: a timestamp, and one or more packets of a track (RFC 9559, section 10).

use super::ebml::take_variable_integer;

pub(super) struct Block<'a> {
    pub(super) track_number: u64,
    /// In ticks from its cluster's timestamp.
    pub(super) relative_timestamp: i16,
    lacing: u8,
    payload: &'a [u8],
}

impl<'a> Block<'a> {
    pub(super) fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let (track_number, _) = take_variable_integer(&mut bytes)?;
        let (&[high, low, flags], payload) = bytes.split_first_chunk()?;
        let relative_timestamp = i16::from_be_bytes([high, low]);
        Some(Self { track_number, relative_timestamp, lacing: flags >> 1 & 3, payload })
    }

    /// `None` if the sizes of laced packets do not fit the block.
    pub(super) fn split_packets(&self) -> Option<Vec<&'a [u8]>> {
        const XIPH_LACING: u8 = 1;
        const FIXED_LACING: u8 = 2;
        const EBML_LACING: u8 = 3;
        let mut bytes = self.payload;
        // The last packet has no size, and takes what is left.
        let size_count = if self.lacing == 0 { 0 } else { usize::from(*bytes.split_off_first()?) };
        let mut sizes: Vec<usize> = Vec::with_capacity(size_count);
        for _ in 0..size_count {
            sizes.push(match (self.lacing, sizes.last()) {
                (XIPH_LACING, _) => {
                    let len = bytes.iter().position(|&byte| byte < 255)? + 1;
                    bytes.split_off(..len)?.iter().map(|&byte| usize::from(byte)).sum()
                }
                (FIXED_LACING, _) => bytes.len() / (size_count + 1),
                (EBML_LACING, Some(&previous_size)) => {
                    let (biased_difference, len) = take_variable_integer(&mut bytes)?;
                    let size = (previous_size as u64 + biased_difference)
                        .checked_sub((1 << (7 * len - 1)) - 1)?;
                    size.try_into().ok()?
                }
                _ => take_variable_integer(&mut bytes)?.0.try_into().ok()?,
            });
        }
        let packets = sizes.into_iter().map(|size| bytes.split_off(..size));
        let mut packets = packets.collect::<Option<Vec<_>>>()?;
        packets.push(bytes);
        Some(packets)
    }
}
