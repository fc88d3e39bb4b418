//! Ogg pages (RFC 3533, section 6), and the packets that they carry.

use std::{io, mem};

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use crate::window::Window;

pub(super) const HEADER_BYTES: usize = 27;

const CAPTURE_PATTERN: &[u8] = b"OggS\0";

const CONTINUES_PACKET: u8 = 1;
const BEGINS_STREAM: u8 = 2;
const ENDS_STREAM: u8 = 4;

/// A segment of this size is not the last of its packet.
const FULL_SEGMENT: u8 = 255;

/// A page whose checksum is right.
#[derive(Clone, Copy)]
pub(super) struct Page {
    pub(super) position: u64,
    len: usize,
    flags: u8,
    /// `None` if no packet ends on the page.
    pub(super) granule_position: Option<u64>,
    pub(super) serial_number: u32,
    pub(super) sequence_number: u32,
}

impl Page {
    /// The first valid page at or after `position`.
    pub(super) fn find(window: &mut Window, mut position: u64) -> io::Result<Option<Self>> {
        loop {
            if let Some(page) = Self::read(window, position)? {
                return Ok(Some(page));
            }
            match window.find(position + 1, CAPTURE_PATTERN)? {
                Some(found) => position = found,
                None => return Ok(None),
            }
        }
    }

    fn read(window: &mut Window, position: u64) -> io::Result<Option<Self>> {
        let bytes = window.peek(position, HEADER_BYTES + 255)?;
        let Some((&header, remaining_bytes)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
            return Ok(None);
        };
        let segment_sizes = remaining_bytes.get(..header[26].into());
        let Some(sizes) = segment_sizes.filter(|_| header.starts_with(CAPTURE_PATTERN)) else {
            return Ok(None);
        };
        let len = HEADER_BYTES + sizes.iter().map(|&size| 1 + usize::from(size)).sum::<usize>();
        let bytes = window.peek(position, len)?;
        let mut checksum = Crc32::new(0);
        for part in [&bytes[..22], &[0; 4], &bytes[26..]] {
            checksum.process_buf_bytes(part);
        }
        let read_u32 =
            |offset: usize| u32::from_le_bytes([0, 1, 2, 3].map(|index| header[offset + index]));
        let granule_position = u64::from(read_u32(10)) << 32 | u64::from(read_u32(6));
        Ok((bytes.len() == len && checksum.crc() == read_u32(22)).then_some(Self {
            position,
            len,
            flags: header[5],
            granule_position: (granule_position.cast_signed() >= 0).then_some(granule_position),
            serial_number: read_u32(14),
            sequence_number: read_u32(18),
        }))
    }

    pub(super) fn end(&self) -> u64 {
        self.position + self.len as u64
    }

    pub(super) fn begins_stream(&self) -> bool {
        self.flags & BEGINS_STREAM != 0
    }

    pub(super) fn ends_stream(&self) -> bool {
        self.flags & ENDS_STREAM != 0
    }

    /// The packets that end on this page.
    ///
    /// `partial_packet` is the start of a packet that the stream's previous page left unfinished, and
    /// becomes this page's. A packet whose start is missing is dropped.
    pub(super) fn read_packets(
        &self,
        window: &mut Window,
        partial_packet: &mut Option<Vec<u8>>,
    ) -> io::Result<Vec<Vec<u8>>> {
        let bytes = window.peek(self.position, self.len)?;
        let (sizes, mut body) = bytes[HEADER_BYTES..].split_at(bytes[26].into());
        if self.flags & CONTINUES_PACKET == 0 {
            *partial_packet = None;
        }
        let mut lacks_start = self.flags & CONTINUES_PACKET != 0 && partial_packet.is_none();
        let mut packets = Vec::new();
        for segments in sizes.split_inclusive(|&size| size < FULL_SEGMENT) {
            let data;
            (data, body) = body.split_at(segments.iter().map(|&size| usize::from(size)).sum());
            if mem::take(&mut lacks_start) {
                continue;
            }
            partial_packet.get_or_insert_default().extend_from_slice(data);
            if segments.last() != Some(&FULL_SEGMENT) {
                packets.extend(partial_packet.take());
            }
        }
        Ok(packets)
    }
}
