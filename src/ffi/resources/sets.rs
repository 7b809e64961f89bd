//! What every kind of resource set can do.

use crate::ffi::boundary::{borrow, bytes, call, guard, optional, status, utf8};
use crate::ffi::handle::{Handle, ppFile};
use crate::os::cfile;
use crate::resources::{Found, Layer, MediaType, Options, ResourceSet};
use hashbrown::HashSet;
use libc::{c_char, c_int, c_void};
use parking_lot::Mutex;
use std::borrow::Cow;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

/// A game's resources. Any thread may use it. The strings and elements that it gives last until it is closed.
pub struct ResSet {
    pub(super) set: ResourceSet,
    /// The paths of loose files that have been handed out.
    paths: Mutex<HashSet<CString>>,
}

/// How to open a set. Start from all zeros, which are the defaults.
#[repr(C)]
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
/// `ResInfo.layer`: the game file.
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

/// Where a resource is.
#[repr(C)]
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
    /// One of `RES_MEDIA_*`, by the suffix.
    pub media_type: c_int,
    /// Zero; room to grow.
    pub reserved: [*mut c_void; 8],
}

impl ResSet {
    fn keep(&self, path: Cow<CStr>) -> *const c_char {
        match path {
            Cow::Borrowed(path) => path.as_ptr(),
            Cow::Owned(path) => self.paths.lock().get_or_insert(path).as_ptr(),
        }
    }

    #[inline]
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

/// Opens a TADS game with its resource files, or a Tetragon `resources.xml`. `options` may be NULL. NULL on failure.
///
/// The path may lead into an archive. For Tetragon it may also be the folder, the `.rif`, or an archive with the index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_set_open(path: *const c_char, options: *const ResOptions) -> *mut ResSet {
    // SAFETY: the caller's string and options.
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
        Ok(Box::into_raw(Box::new(ResSet { set: ResourceSet::open(bytes(path)?, &options)?, paths: Mutex::default() })))
    })
}

/// Closes a set, releasing whatever is loaded. Streams from `res_fopen` stay readable. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_set_close(set: *mut ResSet) {
    // SAFETY: the caller's set, which it gives up. Destructors may still use it, so they run before it is taken over.
    call((), || unsafe {
        if !set.is_null() {
            #[cfg(feature = "tetragon")]
            super::manager::manager(set).inspect(|manager| manager.release_all()).ok();
            drop(Box::from_raw(set));
        }
        Ok(())
    });
}

/// Finds a resource by its TADS name or Tetragon ID. `info` may be NULL. 0, or -1 and errno.
///
/// It is ENOENT if there is none, and EACCES for a URL or a path that leads outside.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_lookup(set: *mut ResSet, name: *const c_char, info: *mut ResInfo) -> c_int {
    // SAFETY: the caller's set, string and structure.
    status(|| unsafe {
        let set = borrow(set)?;
        let found = set.set.lookup(bytes(name)?)?;
        (!info.is_null()).then(|| info.write(set.describe(found)));
        Ok(())
    })
}

/// Opens what `res_lookup` finds, as with the mode "rb". NULL on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_fopen(set: *mut ResSet, name: *const c_char) -> *mut ppFile {
    call(null_mut(), || {
        // SAFETY: the caller's set and string.
        let (set, name) = unsafe { (borrow(set)?, bytes(name)?) };
        Ok(Handle::create(name, set.set.lookup(name)?.open_with(|path| cfile::open(path, c"rb"))?, false))
    })
}

/// How many resources are bundled (TADS) or indexed (Tetragon).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_count(set: *mut ResSet) -> usize {
    // SAFETY: the caller's set.
    guard(0, || Ok(unsafe { borrow(set) }?.set.count()))
}

/// The name or ID of one of them, or NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_at(set: *mut ResSet, index: usize) -> *const c_char {
    // SAFETY: the caller's set.
    guard(null(), || Ok(unsafe { borrow(set) }?.set.name_at(index).map_or(null(), CStr::as_ptr)))
}
