//! EBML elements (RFC 8794), which Matroska and WebM are made of.

use std::iter;

/// Bytes that [`Element::parse`] needs: the longest id and size.
pub(super) const MAX_HEADER_BYTES: usize = 12;

/// The maximum bytes read from one element. An audio block is far smaller.
pub(super) const MAX_ELEMENT_BYTES: u64 = 16 << 20;

/// The start of an element.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) id: u64,
    pub(super) header_len: u64,
    /// `None` if it was unknown when the element was written, as in a live stream.
    pub(super) size: Option<u64>,
}

impl Element {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let mut remaining_bytes = bytes;
        let (id, id_len) = take_variable_integer(&mut remaining_bytes)?;
        let (size, size_len) = take_variable_integer(&mut remaining_bytes)?;
        Some(Self {
            // An id is quoted with the bit that marks its length.
            id: id | 1 << (7 * id_len),
            header_len: u64::from(id_len + size_len),
            size: (size != (1 << (7 * size_len)) - 1).then_some(size),
        })
    }
}

/// Removes a variable-size integer from the start of `bytes`, and returns it and its length.
pub(super) fn take_variable_integer(bytes: &mut &[u8]) -> Option<(u64, u32)> {
    let len = bytes.first().filter(|&&first_byte| first_byte != 0)?.leading_zeros() + 1;
    let value = parse_unsigned(bytes.split_off(..len as usize)?);
    Some((value & ((1 << (7 * len)) - 1), len))
}

pub(super) fn parse_unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// The id and contents of each element in `contents`, up to the first that is malformed.
pub(super) fn iter_children(mut contents: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    iter::from_fn(move || {
        let element = Element::parse(contents)?;
        contents.split_off(..element.header_len as usize)?;
        Some((element.id, contents.split_off(..element.size?.try_into().ok()?)?))
    })
}

/// The contents of the first element in `contents` that has this `id`.
pub(super) fn find_child(contents: &[u8], id: u64) -> Option<&[u8]> {
    iter_children(contents).find(|&(child_id, _)| child_id == id).map(|(_, child)| child)
}
