//! What every kind of resource set can do.

use crate::ffi::boundary::{borrow, bytes, call, guard, optional, status, utf8};
use crate::ffi::handle::{Handle, ppFile};
use crate::resources::{Found, Layer, Lock, MediaType, Options, ResourceSet};
use crate::stdio::cfile;
use hashbrown::HashSet;
use libc::{c_char, c_int, c_void};
use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

/// A game's resources. Any thread may use it. The strings and elements that it gives last until it is closed.
pub struct ResSet {
    pub(super) set: ResourceSet,
    /// The paths of loose files that have been handed out.
    paths: Lock<HashSet<CString>>,
}

/// How to open a set. Start from all zeros, which are the defaults.
#[repr(C)]
#[derive(Default)]
pub struct ResOptions {
    /// TADS: where the numbered resource files are (`-respath`), instead of the game's directory.
    pub resource_dir: *const c_char,
    /// TADS: where loose files are, instead of the game's directory. Tetragon: a folder whose files win over all.
    pub loose_dir: *const c_char,
    /// Tetragon: the locale to start in.
    pub locale: *const c_char,
    /// Tetragon: the locale that missing strings come from, instead of "en".
    pub default_locale: *const c_char,
    /// Zero; room to grow.
    pub reserved: [*mut c_void; 8],
}

/// `ResInfo.layer`: a file of its own.
pub const RES_LAYER_LOOSE: c_int = 0;
/// `ResInfo.layer`: the game file, or the Blorb.
pub const RES_LAYER_GAME: c_int = 1;
/// `ResInfo.layer`: a numbered resource file.
pub const RES_LAYER_RESOURCE_FILE: c_int = 2;
/// `ResInfo.layer`: a local file that a debug build links to.
pub const RES_LAYER_LINK: c_int = 3;
/// `ResInfo.layer`: a Tetragon package.
pub const RES_LAYER_PACKAGE: c_int = 4;

/// `ResInfo.media_type`: none of the following.
pub const RES_MEDIA_UNKNOWN: c_int = 0;
/// .jpg, .jpe or .jpeg
pub const RES_MEDIA_JPEG: c_int = 1;
/// .png
pub const RES_MEDIA_PNG: c_int = 2;
/// .mng
pub const RES_MEDIA_MNG: c_int = 3;
/// .mid or .midi
pub const RES_MEDIA_MIDI: c_int = 4;
/// .wav
pub const RES_MEDIA_WAV: c_int = 5;
/// .mpg, .mp2 or .mp3
pub const RES_MEDIA_MPEG_AUDIO: c_int = 6;
/// .ogg
pub const RES_MEDIA_OGG_VORBIS: c_int = 7;
/// Blorb: an AIFF sound, with its FORM header.
pub const RES_MEDIA_AIFF: c_int = 8;
/// Blorb: tracker music (MOD, IT, XM or S3M).
pub const RES_MEDIA_MOD: c_int = 9;
/// Blorb: a MOD whose samples are other resources.
pub const RES_MEDIA_SONG: c_int = 10;
/// Blorb: a GIF picture.
pub const RES_MEDIA_GIF: c_int = 11;
/// Blorb: a placeholder picture, which is a big-endian width and height.
pub const RES_MEDIA_RECTANGLE: c_int = 12;
/// Blorb: a text data file.
pub const RES_MEDIA_TEXT: c_int = 13;
/// Blorb: a binary data file.
pub const RES_MEDIA_BINARY: c_int = 14;
/// Blorb: a Z-code game.
pub const RES_MEDIA_ZCODE: c_int = 15;
/// Blorb: a Glulx game.
pub const RES_MEDIA_GLULX: c_int = 16;

/// Where a resource is.
#[repr(C)]
#[derive(Default)]
pub struct ResInfo {
    /// Where it starts in the container; 0 in a package.
    pub offset: i64,
    /// Its length.
    pub size: i64,
    /// The absolute path of the file that holds it.
    pub container: *const c_char,
    /// Whether plain `fopen`, `fseek` and `fread` on the container give its bytes. `res_fopen` always does.
    pub is_direct: c_int,
    /// One of `RES_LAYER_*`.
    pub layer: c_int,
    /// The digit of the numbered resource file, or -1.
    pub file_number: c_int,
    /// One of `RES_MEDIA_*`, by the suffix or by the kind of a Blorb's chunk.
    pub media_type: c_int,
    /// Zero; room to grow.
    pub reserved: [*mut c_void; 8],
}

impl ResSet {
    /// A pointer to `path` that lasts as long as the set.
    fn keep(&self, path: Cow<CStr>) -> *const c_char {
        match path {
            Cow::Borrowed(path) => path.as_ptr(),
            Cow::Owned(path) => self.paths.with(|paths| paths.get_or_insert(path).as_ptr()),
        }
    }

    fn describe(&self, found: Found) -> ResInfo {
        let (layer, file_number) = match found.layer {
            Layer::Loose => (RES_LAYER_LOOSE, -1),
            Layer::Game => (RES_LAYER_GAME, -1),
            Layer::ResourceFile(digit) => (RES_LAYER_RESOURCE_FILE, digit.into()),
            Layer::Link => (RES_LAYER_LINK, -1),
            Layer::Package => (RES_LAYER_PACKAGE, -1),
        };
        let media_type = match found.media_type {
            MediaType::Unknown => RES_MEDIA_UNKNOWN,
            MediaType::Jpeg => RES_MEDIA_JPEG,
            MediaType::Png => RES_MEDIA_PNG,
            MediaType::Mng => RES_MEDIA_MNG,
            MediaType::Midi => RES_MEDIA_MIDI,
            MediaType::Wav => RES_MEDIA_WAV,
            MediaType::MpegAudio => RES_MEDIA_MPEG_AUDIO,
            MediaType::OggVorbis => RES_MEDIA_OGG_VORBIS,
            MediaType::Aiff => RES_MEDIA_AIFF,
            MediaType::Mod => RES_MEDIA_MOD,
            MediaType::Song => RES_MEDIA_SONG,
            MediaType::Gif => RES_MEDIA_GIF,
            MediaType::Rectangle => RES_MEDIA_RECTANGLE,
            MediaType::Text => RES_MEDIA_TEXT,
            MediaType::Binary => RES_MEDIA_BINARY,
            MediaType::ZCode => RES_MEDIA_ZCODE,
            MediaType::Glulx => RES_MEDIA_GLULX,
        };
        ResInfo {
            offset: found.offset as i64,
            size: found.size as i64,
            container: self.keep(found.container),
            is_direct: found.is_direct.into(),
            layer,
            file_number,
            media_type,
            reserved: [null_mut(); 8],
        }
    }
}

/// Opens a TADS game with its resource files, a Blorb, or a Tetragon `resources.xml`. NULL on failure.
///
/// `options` may be NULL. The path may lead into an archive.
/// For Tetragon it may also be the folder, the `.rif`, or an archive with the index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_set_open(path: *const c_char, options: *const ResOptions) -> *mut ResSet {
    call(null_mut(), || unsafe {
        let options = match options.as_ref() {
            None => Options::default(),
            Some(given) => Options {
                resource_dir: optional(given.resource_dir).into(),
                loose_dir: optional(given.loose_dir).into(),
                locale: utf8(optional(given.locale))?.into(),
                default_locale: utf8(optional(given.default_locale))?.into(),
            },
        };
        let set = ResourceSet::open(bytes(path)?, &options)?;
        Ok(Box::into_raw(Box::new(ResSet { set, paths: Lock::default() })))
    })
}

/// Closes a set, releasing whatever is loaded. Streams from `res_fopen` stay readable. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_set_close(set: *mut ResSet) {
    if set.is_null() {
        return;
    }
    call((), || {
        // The program's destructors may still use the set, so they run before it is freed.
        #[cfg(feature = "tetragon")]
        if let Ok(manager) = unsafe { borrow(set) }?.set.manager() {
            manager.release_all();
        }
        drop(unsafe { Box::from_raw(set) });
        Ok(())
    });
}

/// Finds a resource by its TADS name, its Blorb name such as "Pict/1", or its Tetragon ID. 0, or -1 and errno.
///
/// `info` may be NULL. It is ENOENT if there is none, and EACCES for a URL or a path that leads outside.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_lookup(set: *mut ResSet, name: *const c_char, info: *mut ResInfo) -> c_int {
    status(|| unsafe {
        let set = borrow(set)?;
        let found = set.set.lookup(bytes(name)?)?;
        if !info.is_null() {
            info.write(set.describe(found));
        }
        Ok(())
    })
}

/// Opens what `res_lookup` finds, as with the mode "rb". NULL on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_fopen(set: *mut ResSet, name: *const c_char) -> *mut ppFile {
    call(null_mut(), || {
        let name = unsafe { bytes(name) }?;
        let found = unsafe { borrow(set) }?.set.lookup(name)?;
        let opened = found.open_with(|path| cfile::open(path, c"rb"))?;
        Ok(Handle::create(name, opened, false))
    })
}

/// How many resources are bundled (TADS, Blorb) or indexed (Tetragon).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_count(set: *mut ResSet) -> usize {
    guard(0, || Ok(unsafe { borrow(set) }?.set.count()))
}

/// The name or ID of one of them, or NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_at(set: *mut ResSet, index: usize) -> *const c_char {
    guard(null(), || Ok(unsafe { borrow(set) }?.set.name_at(index).map_or(null(), CStr::as_ptr)))
}
