//! `fopen`'s mode string.

use crate::vfs::Access;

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
        let (first, rest) = mode.split_first()?;
        // What follows a comma, such as `ccs=UTF-8`, is no list of letters.
        let has = |letter| rest.iter().take_while(|&&byte| byte != b',').any(|&byte| byte == letter);
        let access = match first {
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
