//! Converting and comparing text. Whatever is not a character becomes a question mark.

use super::optional;
use caseless::Caseless;
use std::ffi::{c_char, c_int};

const UNKNOWN: char = '?';

fn letter(number: u32) -> char {
    char::from_u32(number).filter(|letter| !matches!(letter, '\u{fffe}' | '\u{ffff}')).unwrap_or(UNKNOWN)
}

/// The units of a string up to the 0 that ends it. NULL is an empty string.
unsafe fn units<T: Copy + Default + PartialEq>(text: *const T) -> impl Iterator<Item = T> {
    let units = (0..).map(move |index| if text.is_null() { T::default() } else { unsafe { *text.add(index) } });
    units.take_while(|&unit| unit != T::default())
}

/// The letters of a string in which each unit is one letter: Latin-1, UCS-2 or UCS-4.
unsafe fn from_fixed<T: Copy + Default + PartialEq + Into<u32>>(text: *const T) -> impl Iterator<Item = char> {
    unsafe { units(text) }.map(|unit| letter(unit.into()))
}

unsafe fn from_utf16(text: *const u16) -> impl Iterator<Item = char> {
    char::decode_utf16(unsafe { units(text) }).map(|decoded| decoded.map_or(UNKNOWN, |decoded| letter(decoded.into())))
}

unsafe fn from_utf8(text: *const c_char) -> impl Iterator<Item = char> {
    unsafe { optional(text) }.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid().chars().map(|valid| letter(valid.into()));
        valid.chain(chunk.invalid().iter().map(|_| UNKNOWN))
    })
}

/// Stores as many whole letters as fit in `size` bytes, and a 0. `encode` says how many units it has written.
unsafe fn store<T: Copy + Default>(
    letters: impl Iterator<Item = char>,
    target: *mut T,
    size: u64,
    encode: impl Fn(char, &mut [T; 4]) -> usize,
) {
    let room = size / size_of::<T>() as u64;
    if room == 0 || target.is_null() {
        return;
    }
    let mut length = 0;
    let mut encoded = [T::default(); 4];
    for letter in letters {
        let count = encode(letter, &mut encoded);
        if (length + count) as u64 >= room {
            break;
        }
        unsafe { target.add(length).copy_from_nonoverlapping(encoded.as_ptr(), count) };
        length += count;
    }
    unsafe { target.add(length).write(T::default()) };
}

unsafe fn store_utf8(letters: impl Iterator<Item = char>, target: *mut u8, size: u64) {
    unsafe { store(letters, target, size, |letter, units| letter.encode_utf8(units).len()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8FromLatin1(text: *const u8, target: *mut u8, size: u64) {
    unsafe { store_utf8(from_fixed(text), target, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8FromUcs2(text: *const u16, target: *mut u8, size: u64) {
    unsafe { store_utf8(from_fixed(text), target, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8FromUcs4(text: *const u32, target: *mut u8, size: u64) {
    unsafe { store_utf8(from_fixed(text), target, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8FromUtf16(text: *const u16, target: *mut u8, size: u64) {
    unsafe { store_utf8(from_utf16(text), target, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8ToUcs2(text: *const c_char, target: *mut u16, size: u64) {
    let encode = |letter: char, units: &mut [u16; 4]| {
        units[0] = u16::try_from(letter).unwrap_or(UNKNOWN as u16);
        1
    };
    unsafe { store(from_utf8(text), target, size, encode) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8ToUcs4(text: *const c_char, target: *mut u32, size: u64) {
    let encode = |letter: char, units: &mut [u32; 4]| {
        units[0] = letter.into();
        1
    };
    unsafe { store(from_utf8(text), target, size, encode) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8ToUtf16(text: *const c_char, target: *mut u16, size: u64) {
    unsafe { store(from_utf8(text), target, size, |letter, units| letter.encode_utf16(units).len()) }
}

/// Stores the one to three letters that `number` folds to, and gives their count.
#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_caseFold(number: u32, target: *mut u32) -> c_int {
    let Some(letter) = char::from_u32(number) else {
        unsafe { target.write(number) };
        return 1;
    };
    let mut count = 0;
    for folded in std::iter::once(letter).default_case_fold() {
        unsafe { target.add(count).write(folded.into()) };
        count += 1;
    }
    count as c_int
}

fn compare(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> c_int {
    a.default_case_fold().cmp(b.default_case_fold()) as c_int
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf8stricmp(a: *const c_char, b: *const c_char) -> c_int {
    unsafe { compare(from_utf8(a), from_utf8(b)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_utf16stricmp(a: *const u16, b: *const u16) -> c_int {
    unsafe { compare(from_utf16(a), from_utf16(b)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_ucs4stricmp(a: *const u32, b: *const u32) -> c_int {
    unsafe { compare(from_fixed(a), from_fixed(b)) }
}
