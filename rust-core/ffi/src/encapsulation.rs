//! Encoding and decoding of the encapsulation header, for hosts that put frames on a wire.

use skyhop_routing::host::encapsulation::DataHeader;

use crate::action::Bytes;

/// Writes the encapsulation header of a data packet to `bytes`.
///
/// # Safety
/// `bytes` is valid for writes of `SkyhopDataHeaderSize` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_data_header_encode(header: &DataHeader, bytes: *mut u8) {
    let encoded = header.encode();
    unsafe { bytes.copy_from_nonoverlapping(encoded.as_ptr(), encoded.len()) };
}

/// Decodes the encapsulation header of a data packet from the start of `bytes`. Returns false, and
/// leaves `header` unchanged, if `bytes` is too short or does not start with `SkyhopDataKind`.
///
/// # Safety
/// `bytes` is valid for reads, and `header` for writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_data_header_decode(bytes: Bytes, header: *mut DataHeader) -> bool {
    DataHeader::decode(unsafe { bytes.as_slice() })
        .map(|decoded| unsafe { header.write(decoded) })
        .is_some()
}
