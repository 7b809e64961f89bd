//! The Tetragon resource manager. On a TADS game or a Blorb these calls fail with ENOTSUP.

use super::elements::{ResElement, pointer_to};
use super::sets::ResSet;
use crate::ffi::boundary::{borrow, bytes, call, put, status, string, utf8};
use crate::resources::tetragon::{Family, Manager, ProblemKind};
use crate::{Error, Result};
use libc::{c_char, c_int, c_void};
use std::ffi::CStr;
use std::ptr::{null, null_mut};

/// `res_family`: bytes, for `res_fopen`.
pub const RES_FAMILY_MEDIA: c_int = 1;
/// `res_family`: XML of your own shape.
pub const RES_FAMILY_DATA: c_int = 2;
/// `res_family`: components with properties.
pub const RES_FAMILY_ENTITY: c_int = 3;
/// `res_family`: items with properties and datasets.
pub const RES_FAMILY_LIST: c_int = 4;
/// `res_family`: strings by locale.
pub const RES_FAMILY_TEXT: c_int = 5;
/// `res_family`: global values.
pub const RES_FAMILY_SETTINGS: c_int = 6;
/// `res_family`: an unparsed document, for `res_fopen`.
pub const RES_FAMILY_XML: c_int = 7;
/// `res_family`: a name for several resources.
pub const RES_FAMILY_COLLECTION: c_int = 8;

/// `ResProblem.kind`: a reference to an ID that is not in the index.
pub const RES_PROBLEM_DANGLING_REFERENCE: c_int = 1;
/// `ResProblem.kind`: a reference to a string or item that its resource lacks.
pub const RES_PROBLEM_DANGLING_ITEM: c_int = 2;
/// `ResProblem.kind`: an ID that is in the index, but not in its file.
pub const RES_PROBLEM_UNDEFINED: c_int = 3;
/// `ResProblem.kind`: a file that is absent, unreadable or outside the root.
pub const RES_PROBLEM_MISSING_FILE: c_int = 4;
/// `ResProblem.kind`: XML that is not well-formed, or an index entry that lacks a part.
pub const RES_PROBLEM_MALFORMED: c_int = 5;
/// `ResProblem.kind`: a resource that your parser turned down.
pub const RES_PROBLEM_REJECTED: c_int = 6;

/// Something that is wrong with the tree.
#[repr(C)]
pub struct ResProblem {
    /// The resource that has it; empty if it is a whole file's.
    pub id: *const c_char,
    /// The file to correct.
    pub file: *const c_char,
    /// What is wrong.
    pub message: *const c_char,
    /// The line in `file`.
    pub line: c_int,
    /// One of `RES_PROBLEM_*`.
    pub kind: c_int,
    /// Zero; room to grow.
    pub reserved: [*mut c_void; 4],
}

/// What a reference leads to.
#[repr(C)]
pub struct ResTarget {
    /// The resource.
    pub id: *const c_char,
    /// A string, in the current locale; else NULL.
    pub text: *const c_char,
    /// The definition, list item or string; NULL for media, xml and a whole text.
    pub element: *const ResElement,
    /// One of `RES_FAMILY_*`.
    pub family: c_int,
    /// Zero; room to grow.
    pub reserved: [*mut c_void; 4],
}

fn family_code(family: Family) -> c_int {
    match family {
        Family::Media => RES_FAMILY_MEDIA,
        Family::Data => RES_FAMILY_DATA,
        Family::Entity => RES_FAMILY_ENTITY,
        Family::List => RES_FAMILY_LIST,
        Family::Text => RES_FAMILY_TEXT,
        Family::Settings => RES_FAMILY_SETTINGS,
        Family::Xml => RES_FAMILY_XML,
        Family::Collection => RES_FAMILY_COLLECTION,
    }
}

fn problem_code(kind: ProblemKind) -> c_int {
    match kind {
        ProblemKind::DanglingReference => RES_PROBLEM_DANGLING_REFERENCE,
        ProblemKind::DanglingItem => RES_PROBLEM_DANGLING_ITEM,
        ProblemKind::Undefined => RES_PROBLEM_UNDEFINED,
        ProblemKind::MissingFile => RES_PROBLEM_MISSING_FILE,
        ProblemKind::Malformed => RES_PROBLEM_MALFORMED,
        ProblemKind::Rejected => RES_PROBLEM_REJECTED,
        // Only `ppak check` looks for these.
        ProblemKind::Untranslated | ProblemKind::Cycle => 0,
    }
}

/// The two arguments that most calls have.
pub(super) unsafe fn manager_and_name<'a>(set: *mut ResSet, name: *const c_char) -> Result<(&'a Manager, &'a [u8])> {
    unsafe { Ok((borrow(set)?.set.manager()?, bytes(name)?)) }
}

/// Loads a resource and all that it refers to, or counts it again. 0 or -1. A failure changes no count.
///
/// What is wrong with something that it refers to is no failure: see `res_problem`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_acquire(set: *mut ResSet, id: *const c_char) -> c_int {
    status(|| {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        manager.acquire(id)
    })
}

/// Undoes one `res_acquire`, and unloads all that nothing else holds. 0, or -1 and EINVAL if it was not acquired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_release(set: *mut ResSet, id: *const c_char) -> c_int {
    status(|| {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        manager.release(id)
    })
}

/// Its acquires plus the distinct loaded resources that refer to it; 0 when it is not loaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_refcount(set: *mut ResSet, id: *const c_char) -> c_int {
    call(0, || {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        Ok(manager.refcount(id).try_into().unwrap_or(c_int::MAX))
    })
}

/// One of `RES_FAMILY_*`, or -1 if the index has no such ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_family(set: *mut ResSet, id: *const c_char) -> c_int {
    call(-1, || {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        let (family, _) = manager.describe(id)?;
        Ok(family_code(family))
    })
}

/// The type of its group, or its kind of media ("image", "mp3"); empty if it has none; NULL for an unknown ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_type(set: *mut ResSet, id: *const c_char) -> *const c_char {
    string(|| {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        let (_, kind) = manager.describe(id)?;
        Ok(kind)
    })
}

/// The ID of a collection's member, or NULL past the last. A substitution has one member: its present choice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_member(set: *mut ResSet, id: *const c_char, index: usize) -> *const c_char {
    call(null(), || {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        Ok(manager.members(id)?.nth(index).map_or(null(), CStr::as_ptr))
    })
}

/// Switches to a locale such as "de-AT". 0 or -1. Strings that were handed out stay valid, in the old language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_set_locale(set: *mut ResSet, tag: *const c_char) -> c_int {
    status(|| {
        let (manager, tag) = unsafe { manager_and_name(set, tag) }?;
        manager.set_locale(utf8(tag)?)
    })
}

/// The string "resource/string" of a loaded text in UTF-8, or NULL. Each string falls back: de-AT, de, the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_text(set: *mut ResSet, id: *const c_char) -> *const c_char {
    string(|| {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        manager.text(id)
    })
}

/// The definition of a loaded entity, list or data resource, or the item "list/item". NULL if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element(set: *mut ResSet, id: *const c_char) -> *const ResElement {
    call(null(), || {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        let element = manager.follow(id)?.element;
        element.map(pointer_to).ok_or_else(|| Error::new(libc::ENOENT, id, "it has no element"))
    })
}

/// Finds what a reference, "id" or "resource/item", leads to. It must be loaded. `target` may be NULL. 0 or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_resolve(set: *mut ResSet, reference: *const c_char, target: *mut ResTarget) -> c_int {
    status(|| {
        let (manager, reference) = unsafe { manager_and_name(set, reference) }?;
        let found = manager.follow(reference)?;
        let described = ResTarget {
            id: found.id.as_ptr(),
            text: found.string().map_or(null(), CStr::as_ptr),
            element: found.element.map_or(null(), pointer_to),
            family: family_code(found.family),
            reserved: [null_mut(); 4],
        };
        unsafe { put(target, described) };
        Ok(())
    })
}

/// `res_resolve` for the reference in a property, such as `res_property(unit, "nameID")`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_follow(set: *mut ResSet, property: *const ResElement, target: *mut ResTarget) -> c_int {
    unsafe { res_resolve(set, super::elements::res_element_text(property), target) }
}

/// A setting's element, for `res_element_text`, `res_element_number` or `res_element_boolean`. NULL if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_setting(set: *mut ResSet, name: *const c_char) -> *const ResElement {
    call(null(), || {
        let (manager, name) = unsafe { manager_and_name(set, name) }?;
        manager.setting(name).map(pointer_to)
    })
}

/// Describes one of the problems found so far, oldest first. 0, or -1 past the last. Loading more may find more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_problem(set: *mut ResSet, index: usize, problem: *mut ResProblem) -> c_int {
    status(|| {
        let manager = unsafe { borrow(set) }?.set.manager()?;
        let found =
            manager.problem_at(index).ok_or_else(|| Error::new(libc::ENOENT, "", "there are no more problems"))?;
        // The manager keeps every problem, so these strings last as long as the set.
        let described = ResProblem {
            id: found.resource.as_ptr(),
            file: found.file.as_ptr(),
            message: found.message.as_ptr(),
            line: found.line as c_int,
            kind: problem_code(found.kind),
            reserved: [null_mut(); 4],
        };
        unsafe { put(problem, described) };
        Ok(())
    })
}
