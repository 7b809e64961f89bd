//! Walking a definition. Each call takes NULL and then gives NULL, so that calls can be chained.

use crate::Result;
use crate::ffi::boundary::{borrow, bytes, guard, put, status};
use crate::resources::tetragon::{Document, Element, Node};
use libc::{c_char, c_int};
use std::ptr::null;

/// An XML element: a definition, component, item, dataset, property or setting. It lasts until its set is closed.
pub struct ResElement {
    _opaque: (),
}

pub fn pointer_to(element: Option<Element>) -> *const ResElement {
    element.map_or(null(), |element| std::ptr::from_ref(element.node()).cast())
}

unsafe fn element_at<'a>(pointer: *const ResElement) -> Result<Element<'a>> {
    // SAFETY: the pointer came from `pointer_to`, and a node holds the address of its document, which does not move.
    unsafe {
        let node = borrow(pointer.cast::<Node>())?;
        Ok((*std::ptr::with_exposed_provenance::<Document>(node.document)).element_of(node))
    }
}

/// Asks something of an element. A null one is no new failure: the message about its absence stays.
unsafe fn ask<'a, T>(pointer: *const ResElement, question: impl FnOnce(Element<'a>) -> Option<*const T>) -> *const T {
    // SAFETY: the caller's element.
    if pointer.is_null() {
        null()
    } else {
        guard(null(), || Ok(question(unsafe { element_at(pointer) }?).unwrap_or(null())))
    }
}

unsafe fn ask_element<'a>(
    pointer: *const ResElement,
    question: impl FnOnce(Element<'a>) -> Option<Element<'a>>,
) -> *const ResElement {
    // SAFETY: the caller's element.
    unsafe { ask(pointer, |element| Some(pointer_to(question(element)))) }
}

unsafe fn ask_text<'a>(
    pointer: *const ResElement,
    question: impl FnOnce(Element<'a>) -> Option<&'a str>,
) -> *const c_char {
    // SAFETY: the caller's element.
    unsafe { ask(pointer, |element| Some(element.c_str(question(element)?).as_ptr())) }
}

unsafe fn text<'a>(name: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller's string.
    str::from_utf8(unsafe { bytes(name) }.ok()?).ok()
}

/// Its tag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_name(element: *const ResElement) -> *const c_char {
    // SAFETY: the caller's element.
    unsafe { ask_text(element, |element| Some(element.name())) }
}

/// The text directly in it, trimmed, in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_text(element: *const ResElement) -> *const c_char {
    // SAFETY: the caller's element.
    unsafe { ask_text(element, |element| Some(element.text())) }
}

/// Its text as a decimal number, or a hexadecimal one after "0x". 0, or -1 with `value` untouched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_number(element: *const ResElement, value: *mut f64) -> c_int {
    // SAFETY: the caller's element and number.
    status(|| unsafe { element_at(element)?.number().map(|number| put(value, number)) })
}

/// Its text, "true" or "false" in any case, as 1 or 0. 0, or -1 with `value` untouched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_boolean(element: *const ResElement, value: *mut c_int) -> c_int {
    // SAFETY: the caller's element and flag.
    status(|| unsafe { element_at(element)?.boolean().map(|boolean| put(value, boolean.into())) })
}

/// An attribute's value, such as a component's "classID" or an item's "id", or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_attribute(element: *const ResElement, name: *const c_char) -> *const c_char {
    // SAFETY: the caller's element and string.
    unsafe { ask_text(element, |element| element.attribute(text(name)?)) }
}

/// The name of its attribute with this index, or NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_attribute_at(element: *const ResElement, index: usize) -> *const c_char {
    // SAFETY: the caller's element.
    unsafe { ask_text(element, |element| Some(element.attributes().nth(index)?.0)) }
}

/// Its first child with this tag, or its first child if `name` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_child(element: *const ResElement, name: *const c_char) -> *const ResElement {
    // SAFETY: the caller's element and string.
    unsafe {
        ask_element(
            element,
            |element| if name.is_null() { element.children().next() } else { element.all(text(name)?).next() },
        )
    }
}

/// The next element with the same parent: the next component, item, dataset or property.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_next(element: *const ResElement) -> *const ResElement {
    // SAFETY: the caller's element.
    unsafe { ask_element(element, Element::next) }
}

/// The file that it stands in. `line` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_file(element: *const ResElement, line: *mut c_int) -> *const c_char {
    // SAFETY: the caller's element and number.
    unsafe {
        ask(element, |element| {
            put(line, element.line() as c_int);
            Some(element.file().as_ptr())
        })
    }
}

/// An entity's component of this class, or its first if `class_id` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_component(entity: *const ResElement, class_id: *const c_char) -> *const ResElement {
    // SAFETY: the caller's element and string.
    unsafe {
        ask_element(entity, |entity| {
            entity.components().find(|component| class_id.is_null() || component.attribute("classID") == text(class_id))
        })
    }
}

/// A list item's dataset of this name, or its first if `name` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_dataset(item: *const ResElement, name: *const c_char) -> *const ResElement {
    // SAFETY: the caller's element and string.
    unsafe {
        ask_element(item, |item| item.datasets().find(|dataset| name.is_null() || Some(dataset.name()) == text(name)))
    }
}

/// A property of a component, item, dataset or data resource; for an entity, of the first component that has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_property(element: *const ResElement, name: *const c_char) -> *const ResElement {
    // SAFETY: the caller's element and string.
    unsafe { ask_element(element, |element| element.property(text(name)?)) }
}
