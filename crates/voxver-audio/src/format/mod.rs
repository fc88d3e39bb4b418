//! File formats: from bytes to the timed packets of one audio track.

mod chunk;
mod container;
mod demuxer;
mod elementary;
mod flac;
mod header_repair;
mod matroska;
mod mp4;
mod ogg;
mod parts;
mod pcm;
mod signature;
mod sphere;
mod wav;

use self::demuxer::get_track;
pub(crate) use self::demuxer::{Demuxer, Edit, End, Event, Timestamp, Timing, Track};
use self::pcm::Pcm;
use self::signature::Format;
use crate::ErrorKind;
use crate::input::Input;

/// The first of the files that were joined end to end, which is usually the only one.
pub(crate) struct OpenPart {
    pub(crate) demuxer: Box<dyn Demuxer>,
    pub(crate) track: Track,
    /// The other files, unless the demuxer finds them itself.
    pub(crate) next_part: Option<Input>,
}

/// Opens an audio track. The format is detected from the bytes alone, since extensions are often
/// wrong.
pub(crate) fn open(mut input: Input, track_index: usize) -> Result<OpenPart, ErrorKind> {
    fn into_boxed((demuxer, track): (impl Demuxer + 'static, Track)) -> (Box<dyn Demuxer>, Track) {
        (Box::new(demuxer), track)
    }
    let format = signature::detect_format(&mut input)?;
    let next_part = parts::split_off_next_part(&mut input, format)?;
    if !matches!(format, Format::Mp4 | Format::Matroska | Format::Ogg) {
        get_track(&[()], track_index)?;
    }
    let (demuxer, track) = match format {
        Format::Wav => match wav::read_layout(&input)? {
            Some(layout) => into_boxed(Pcm::open(input, &layout)?),
            None => into_boxed(container::open_chunked(input)?),
        },
        Format::Sphere => into_boxed(Pcm::open(input.clone(), &sphere::read_layout(&input)?)?),
        Format::Aiff | Format::Caf => into_boxed(container::open_chunked(input)?),
        Format::Flac => into_boxed(flac::Flac::open(input)?),
        Format::Mp4 => into_boxed(mp4::open(input, track_index)?),
        Format::Matroska => into_boxed(matroska::Matroska::open(input, track_index)?),
        Format::Ogg => into_boxed(ogg::Ogg::open(input, track_index)?),
        Format::Elementary => into_boxed(elementary::ElementaryStream::open(input)?),
    };
    Ok(OpenPart { demuxer, track, next_part })
}

/// For each audio track, whether the file marks it as a default.
pub(crate) fn list_default_flags(mut input: Input) -> Result<Vec<bool>, ErrorKind> {
    Ok(match signature::detect_format(&mut input)? {
        Format::Mp4 => mp4::list_default_flags(&input),
        Format::Matroska => matroska::list_default_flags(input)?,
        Format::Ogg => vec![true; ogg::count_audio_streams(input)?],
        _ => vec![true],
    })
}

/// The duration in seconds of all the parts, if it can be known for sure without decoding.
pub(crate) fn read_duration(input: Input, track_index: usize) -> Result<Option<f64>, ErrorKind> {
    let mut part = open(input, track_index)?;
    let (Some(rate), mut frame_count) = (part.track.params.sample_rate, 0) else { return Ok(None) };
    while part.track.params.sample_rate == Some(rate)
        && let Some(part_frames @ 1..) = part.demuxer.count_frames()
    {
        frame_count += part_frames;
        match part.next_part.map(|input| open(input, track_index)) {
            None => return Ok(Some(frame_count as f64 / f64::from(rate))),
            Some(Ok(next_part)) => part = next_part,
            Some(Err(_)) => break,
        }
    }
    Ok(None)
}
