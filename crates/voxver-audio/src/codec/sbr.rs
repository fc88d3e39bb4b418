//! Recognises HE-AAC that is labelled as plain AAC.
//!
//! HE-AAC is an AAC stream of the lower frequencies, with spectral band replication (SBR) for the
//! rest in a fill element of each packet. symphonia skips those elements, and would silently output
//! a low-passed recording. The syntax is that of ISO/IEC 14496-3, `raw_data_block`.

/// Other bits resemble an SBR element in about one packet in fifty, but not in this many
/// consecutive packets.
const MIN_CONSECUTIVE_PACKETS: u32 = 8;

const FILL_ELEMENT: usize = 0b110;

/// Detects SBR in the packets of an AAC track.
#[derive(Default)]
pub(crate) struct SbrDetector {
    consecutive_count: u32,
    previous_packet: Vec<u8>,
}

impl SbrDetector {
    /// Examines the next packet, and returns whether the track is now known to have SBR.
    pub(super) fn detect(&mut self, packet: &[u8]) -> bool {
        // A repeated packet, as in silence, is no new evidence.
        if packet != self.previous_packet {
            self.consecutive_count =
                if ends_in_sbr(packet) { self.consecutive_count + 1 } else { 0 };
            packet.clone_into(&mut self.previous_packet);
        }
        self.consecutive_count >= MIN_CONSECUTIVE_PACKETS
    }
}

/// Parsing forward to the fill element needs a full AAC decoder, so this tries each possible length
/// backward from the `111` and zero bits that end the packet.
fn ends_in_sbr(packet: &[u8]) -> bool {
    let Some(last_byte) = packet.last() else { return false };
    let end = (8 * packet.len()).saturating_sub(last_byte.trailing_zeros() as usize + 3);
    let read_bit = |bit_index: usize| usize::from(packet[bit_index / 8] >> (7 - bit_index % 8) & 1);
    (1..=269).any(|payload_bytes| {
        // The count has four bits, and eight more from 15 bytes up.
        let (header, header_bits) = match payload_bytes {
            ..15 => (FILL_ELEMENT << 4 | payload_bytes, 7),
            _ => (FILL_ELEMENT << 12 | 15 << 8 | (payload_bytes - 14), 15),
        };
        end.checked_sub(header_bits + 8 * payload_bytes).is_some_and(|start| {
            let candidate = (start..start + header_bits + 4)
                .fold(0, |bits, bit_index| bits << 1 | read_bit(bit_index));
            // The payload's type: SBR, without or with a checksum.
            candidate >> 4 == header && matches!(candidate & 15, 0b1101 | 0b1110)
        })
    })
}
