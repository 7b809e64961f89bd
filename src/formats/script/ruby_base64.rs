//! Decoding Base64 as Ruby's `unpack1("m")` does: it skips foreign characters, stops at padding, and needs none.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

const WITHOUT_PADDING: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone),
);

fn is_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// Appends the bytes to `into`. Says whether `text` was nothing but proper Base64 and white space.
pub fn decode(text: &str, into: &mut Vec<u8>) -> bool {
    let mut digits = Vec::with_capacity(text.len());
    let mut is_clean = true;
    let mut rest = text.as_bytes();
    loop {
        let run_len = rest.iter().position(|&byte| !is_digit(byte)).unwrap_or(rest.len());
        digits.extend_from_slice(&rest[..run_len]);
        let Some((&other, after)) = rest[run_len..].split_first() else {
            is_clean &= digits.len().is_multiple_of(4);
            break;
        };
        // An `=` is padding only after the second or third digit of a group.
        if other == b'=' && digits.len() % 4 >= 2 {
            is_clean &= after.iter().all(|&byte| byte.is_ascii_whitespace() || byte == b'=');
            break;
        }
        is_clean &= other.is_ascii_whitespace();
        rest = after;
    }
    // One digit alone makes no byte.
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    WITHOUT_PADDING.decode_vec(digits, into).is_ok() && is_clean
}
