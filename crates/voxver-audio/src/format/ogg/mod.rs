//! Ogg, page by page. Sequence numbers tell lost pages from pauses, which symphonia does not
//! report.

mod mapping;
mod page;

use std::collections::VecDeque;
use std::io;

use symphonia::core::packet::Packet;

use self::mapping::{Mapping, compute_opus_seconds};
use self::page::{HEADER_BYTES, Page};
use super::demuxer::{Demuxer, End, Event, Timestamp, Timing, Track, create_packet, get_track};
use crate::ErrorKind;
use crate::input::Input;
use crate::window::Window;

/// Far more logical streams than any file interleaves.
const MAX_STREAMS: usize = 256;

/// A logical stream, as its first page describes it.
struct Stream {
    serial_number: u32,
    /// `None` if it is not audio.
    mapping: Option<Mapping>,
}

/// The audio packets that end on one page.
struct AudioPage {
    packets: Vec<Vec<u8>>,
    granule_position: Option<u64>,
    follows_loss: bool,
}

/// One audio stream of the first link of a chain.
pub(super) struct Ogg {
    input: Input,
    window: Window,
    streams: Vec<Stream>,
    /// Where the pages that begin `streams` end. A later such page begins the next link.
    streams_end: u64,
    serial_number: u32,
    mapping: Mapping,
    /// Where the search for the next page starts.
    position: u64,
    previous_page: Option<Page>,
    partial_packet: Option<Vec<u8>>,
    /// Bytes in no valid page, since `previous_page`.
    skipped_bytes: u64,
    /// Whether pages were lost since the last audio page.
    has_lost_pages: bool,
    /// The header packets, until the first audio page is found.
    headers: Option<Vec<Vec<u8>>>,
    /// The next two pages, or fewer at the end, since the last one is trimmed.
    lookahead: VecDeque<AudioPage>,
    /// Set once there are no more pages to look ahead to.
    end: Option<End>,
    /// Granule positions a second.
    granule_rate: f64,
}

pub(super) fn count_audio_streams(input: Input) -> io::Result<usize> {
    let (streams, _) = read_streams(&mut Window::new(input))?;
    Ok(streams.iter().filter(|stream| stream.mapping.is_some()).count())
}

/// The streams that begin at the start of the file, and where their first pages end.
fn read_streams(window: &mut Window) -> io::Result<(Vec<Stream>, u64)> {
    let (mut streams, mut position) = (Vec::<Stream>::new(), 0);
    while streams.len() < MAX_STREAMS
        && let Some(page) = Page::find(window, position)?.filter(Page::begins_stream)
        && streams.iter().all(|stream| stream.serial_number != page.serial_number)
    {
        let packets = page.read_packets(window, &mut None)?;
        let mapping = packets.first().and_then(|packet| Mapping::detect(packet));
        streams.push(Stream { serial_number: page.serial_number, mapping });
        position = page.end();
    }
    Ok((streams, position))
}

impl Ogg {
    pub(super) fn open(input: Input, track_index: usize) -> Result<(Self, Track), ErrorKind> {
        let mut window = Window::new(input.clone());
        let (streams, streams_end) = read_streams(&mut window)?;
        if streams.is_empty() {
            return Err(ErrorKind::malformed("the first Ogg page is corrupt or truncated"));
        }
        let audio_streams =
            streams.iter().filter_map(|stream| Some((stream.serial_number, stream.mapping?)));
        let &(serial_number, mapping) = get_track(&Vec::from_iter(audio_streams), track_index)?;
        let mut ogg = Self {
            input,
            window,
            streams,
            streams_end,
            serial_number,
            mapping,
            position: 0,
            previous_page: None,
            partial_packet: None,
            skipped_bytes: 0,
            has_lost_pages: false,
            headers: Some(Vec::new()),
            lookahead: VecDeque::new(),
            end: None,
            granule_rate: 0.0,
        };
        ogg.fill_lookahead()?;
        let params = mapping.read_params(&ogg.headers.take().unwrap_or_default())?;
        let declared_rate = f64::from(params.sample_rate.unwrap_or(0));
        ogg.granule_rate = ogg.measure_granule_rate().unwrap_or(declared_rate);
        Ok((ogg, Track::new(params)))
    }

    /// Some writers of Opus count granule positions at the input's rate, and not at 48 kHz. This
    /// is the rate at which the first two pages count, if they agree.
    fn measure_granule_rate(&self) -> Option<f64> {
        let [first_page, second_page] = [0, 1].map(|index| self.lookahead.get(index));
        let (first_page, second_page) =
            (first_page.filter(|_| self.mapping == Mapping::Opus)?, second_page?);
        let compute_rate = |page: &AudioPage, start: u64| {
            let seconds: f64 = page.packets.iter().map(|packet| compute_opus_seconds(packet)).sum();
            Some((page.granule_position?.checked_sub(start)? as f64 / seconds).round())
        };
        let rate = compute_rate(first_page, 0).filter(|rate| rate.is_normal())?;
        (compute_rate(second_page, first_page.granule_position?)? == rate).then_some(rate)
    }

    fn fill_lookahead(&mut self) -> io::Result<()> {
        while self.lookahead.len() < 2
            && self.end.is_none()
            && let Some(page) = self.find_page()?
        {
            let missing_count = self.previous_page.replace(page).map_or(0, |previous| {
                page.sequence_number.saturating_sub(previous.sequence_number).saturating_sub(1)
            });
            // A capture of a live stream has the stream's headers, and then its current page.
            let is_capture_start = self.headers.is_some()
                && self.lookahead.is_empty()
                && self.skipped_bytes < u64::from(missing_count) * HEADER_BYTES as u64;
            if missing_count > 0 {
                self.partial_packet = None;
                self.has_lost_pages |= !is_capture_start;
            }
            self.skipped_bytes = 0;

            let mut packets = page.read_packets(&mut self.window, &mut self.partial_packet)?;
            let headers = packets.extract_if(.., |packet| self.mapping.is_header(packet));
            match &mut self.headers {
                Some(collected) => collected.extend(headers),
                None => headers.for_each(drop),
            }
            if !packets.is_empty() {
                let follows_loss = std::mem::take(&mut self.has_lost_pages);
                let granule_position = page.granule_position;
                self.lookahead.push_back(AudioPage { packets, granule_position, follows_loss });
            }
        }
        Ok(())
    }

    /// The stream's next page. If there is none, this sets `end`.
    fn find_page(&mut self) -> io::Result<Option<Page>> {
        let mut has_unknown_stream = false;
        let next_link = loop {
            let page = Page::find(&mut self.window, self.position)?;
            self.skipped_bytes +=
                page.map_or(self.window.len(), |page| page.position) - self.position;
            match page {
                None => break None,
                Some(page) if page.begins_stream() && page.position >= self.streams_end => {
                    break Some(self.input.slice_from(page.position));
                }
                Some(page) => {
                    self.position = page.end();
                    if page.serial_number == self.serial_number {
                        return Ok(Some(page));
                    }
                    // These are of a link whose first page is lost.
                    has_unknown_stream |= self
                        .streams
                        .iter()
                        .all(|stream| stream.serial_number != page.serial_number);
                }
            }
        };
        // Many recorders never flag their last page, so only a part of a page or packet is a
        // truncation.
        let has_end_of_stream_flag = self.previous_page.is_some_and(|page| page.ends_stream());
        let is_partial = self.skipped_bytes > 0 || self.partial_packet.is_some();
        let is_truncated = has_unknown_stream || (is_partial && !has_end_of_stream_flag);
        self.end = Some(End { is_truncated, next_part: next_link });
        Ok(None)
    }
}

impl Demuxer for Ogg {
    fn read_packets(&mut self, packets: &mut Vec<Packet>) -> Result<Event, ErrorKind> {
        self.fill_lookahead()?;
        let Some(page) = self.lookahead.pop_front() else {
            return Ok(Event::End(self.end.take().unwrap_or_default()));
        };
        packets.extend(page.packets.into_iter().map(create_packet));
        let seconds = page.granule_position.map(|position| position as f64 / self.granule_rate);
        Ok(Event::Packets(Timing {
            timestamp: seconds.map(Timestamp::End),
            follows_loss: page.follows_loss,
            is_last: self.lookahead.is_empty(),
            padding: 0.0,
        }))
    }
}
