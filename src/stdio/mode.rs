//! `fopen`'s mode string.

use crate::vfs::Access;
use std::ffi::{CStr, CString};

/// A parsed mode. Letters that concern only real files are left to the C library.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    /// What it does.
    pub access: Access,
    /// Whether line ends are translated, as the Windows C runtime does unless told `b`.
    pub text: bool,
}

impl Mode {
    /// `None` unless it starts with `r`, `w` or `a`.
    #[inline]
    pub fn parse(mode: &[u8]) -> Option<Self> {
        let has = |letter| has_letter(mode, letter);
        let access = match mode.first()? {
            b'r' if has(b'+') => Access::Update,
            b'r' => Access::Read,
            b'w' | b'a' if has(b'x') => Access::Create,
            b'w' => Access::Replace,
            b'a' => Access::Append,
            _ => return None,
        };
        Some(Self { access, text: cfg!(windows) && !has(b'b') })
    }
}

/// Splits a mode at its comma. What follows that, such as `ccs=UTF-8`, is no list of letters.
#[inline]
fn split(mode: &[u8]) -> (&[u8], &[u8]) {
    mode.split_at(mode.iter().position(|&byte| byte == b',').unwrap_or(mode.len()))
}

/// Whether `letter` is among a mode's letters.
#[inline]
pub fn has_letter(mode: &[u8], letter: u8) -> bool {
    split(mode).0.contains(&letter)
}

/// The same mode, but for `letter`.
pub fn without_letter(mode: &CStr, letter: u8) -> CString {
    let (letters, rest) = split(mode.to_bytes());
    let kept: Vec<u8> = letters.iter().filter(|&&byte| byte != letter).chain(rest).copied().collect();
    CString::new(kept).expect("a part of a C string has no NUL")
}
