//! The program's own objects for data resources.

use super::elements::{ResElement, pointer_to};
use super::manager::manager_and_name;
use super::sets::ResSet;
use crate::ffi::boundary::{call, null_argument, status};
use crate::resources::tetragon::{Element, Object};
use libc::{c_char, c_int, c_void};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;

/// The functions and pointers of one call of `res_register_parser`.
#[derive(Clone, Copy)]
struct Callbacks {
    set: *mut ResSet,
    parse: unsafe extern "C" fn(*mut c_void, *mut ResSet, *const c_char, *const ResElement) -> *mut c_void,
    destroy: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>,
    user: *mut c_void,
}

/// What the program's parser made. Dropping it calls the program's destructor.
struct ProgramObject {
    pointer: *mut c_void,
    callbacks: Callbacks,
}

// SAFETY: the pointers are only handed back to the program, whose functions may run on any thread of its own.
unsafe impl Send for Callbacks {}
unsafe impl Sync for Callbacks {}
unsafe impl Send for ProgramObject {}
unsafe impl Sync for ProgramObject {}

impl Callbacks {
    fn make_object(&self, id: &CStr, definition: Element) -> Option<Object> {
        // SAFETY: the set outlives its parsers.
        let pointer = unsafe { (self.parse)(self.user, self.set, id.as_ptr(), pointer_to(definition)) };
        if pointer.is_null() {
            return None;
        }
        Some(Arc::new(ProgramObject { pointer, callbacks: *self }))
    }
}

impl Drop for ProgramObject {
    fn drop(&mut self) {
        if let Some(destroy) = self.callbacks.destroy {
            // SAFETY: the function gets the pointer that its own parser made, once.
            unsafe { destroy(self.callbacks.user, self.pointer) };
        }
    }
}

/// Sets the parser for data resources whose group has this type, in any case. `destroy` may be NULL. 0 or -1.
///
/// `parse` runs once when such a resource is loaded, after the parsers of what it refers to, and makes your object.
/// NULL turns the resource down. `destroy` runs when it is unloaded. No lock is held: both may call back into the set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_register_parser(
    set: *mut ResSet,
    r#type: *const c_char,
    parse: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            set: *mut ResSet,
            id: *const c_char,
            definition: *const ResElement,
        ) -> *mut c_void,
    >,
    destroy: Option<unsafe extern "C" fn(user: *mut c_void, object: *mut c_void)>,
    user: *mut c_void,
) -> c_int {
    status(|| {
        let (manager, kind) = unsafe { manager_and_name(set, r#type) }?;
        let callbacks = Callbacks { set, parse: parse.ok_or_else(null_argument)?, destroy, user };
        manager.register_parser(kind, Arc::new(move |_, id, definition| callbacks.make_object(id, definition)));
        Ok(())
    })
}

/// The object that your parser made for a loaded data resource, until that is unloaded. NULL if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_data(set: *mut ResSet, id: *const c_char) -> *mut c_void {
    call(null_mut(), || {
        let (manager, id) = unsafe { manager_and_name(set, id) }?;
        let object = manager.object(id)?;
        Ok(object.downcast_ref::<ProgramObject>().map_or(null_mut(), |object| object.pointer))
    })
}
