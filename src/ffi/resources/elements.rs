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

pub fn pointer_to(element: Element) -> *const ResElement {
    std::ptr::from_ref(element.node()).cast()
}

unsafe fn element_at<'a>(pointer: *const ResElement) -> Result<Element<'a>> {
    // SAFETY: the pointer came from `pointer_to`, and a node holds the address of its document, which does not move.
    unsafe {
        let node = borrow(pointer.cast::<Node>())?;
        let document = &*std::ptr::with_exposed_provenance::<Document>(node.document);
        Ok(document.element_of(node))
    }
}

/// Gives the pointer that `get` takes from an element, or NULL.
///
/// A NULL element sets no error, so that the message about why it is NULL survives a chain of calls.
unsafe fn get_pointer<'a, T>(
    element: *const ResElement,
    get: impl FnOnce(Element<'a>) -> Option<*const T>,
) -> *const T {
    if element.is_null() {
        return null();
    }
    guard(null(), || {
        let element = unsafe { element_at(element) }?;
        Ok(get(element).unwrap_or(null()))
    })
}

/// [`get_pointer`] for another element.
unsafe fn get_element<'a>(
    element: *const ResElement,
    get: impl FnOnce(Element<'a>) -> Option<Element<'a>>,
) -> *const ResElement {
    unsafe { get_pointer(element, |element| get(element).map(pointer_to)) }
}

/// [`get_pointer`] for one of the element's strings.
unsafe fn get_string<'a>(
    element: *const ResElement,
    get: impl FnOnce(Element<'a>) -> Option<&'a str>,
) -> *const c_char {
    unsafe { get_pointer(element, |element| get(element).map(|text| element.c_str(text).as_ptr())) }
}

/// A name to look for. One that is NULL or not UTF-8 matches nothing.
unsafe fn text<'a>(name: *const c_char) -> Option<&'a str> {
    let name = unsafe { bytes(name) }.ok()?;
    str::from_utf8(name).ok()
}

/// Its tag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_name(element: *const ResElement) -> *const c_char {
    unsafe { get_string(element, |element| Some(element.name())) }
}

/// The text directly in it, trimmed, in UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_text(element: *const ResElement) -> *const c_char {
    unsafe { get_string(element, |element| Some(element.text())) }
}

/// Its text as a decimal number, or a hexadecimal one after "0x". 0, or -1 with `value` untouched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_number(element: *const ResElement, value: *mut f64) -> c_int {
    status(|| {
        let number = unsafe { element_at(element) }?.number()?;
        unsafe { put(value, number) };
        Ok(())
    })
}

/// Its text, "true" or "false" in any case, as 1 or 0. 0, or -1 with `value` untouched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_boolean(element: *const ResElement, value: *mut c_int) -> c_int {
    status(|| {
        let boolean = unsafe { element_at(element) }?.boolean()?;
        unsafe { put(value, boolean.into()) };
        Ok(())
    })
}

/// An attribute's value, such as a component's "classID" or an item's "id", or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_attribute(element: *const ResElement, name: *const c_char) -> *const c_char {
    unsafe { get_string(element, |element| element.attribute(text(name)?)) }
}

/// The name of its attribute with this index, or NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_attribute_at(element: *const ResElement, index: usize) -> *const c_char {
    unsafe { get_string(element, |element| element.attributes().nth(index).map(|(name, _)| name)) }
}

/// Its first child with this tag, or its first child if `name` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_child(element: *const ResElement, name: *const c_char) -> *const ResElement {
    if name.is_null() {
        return unsafe { get_element(element, |element| element.children().next()) };
    }
    unsafe { get_element(element, |element| element.all(text(name)?).next()) }
}

/// The next element with the same parent: the next component, item, dataset or property.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_next(element: *const ResElement) -> *const ResElement {
    unsafe { get_element(element, Element::next) }
}

/// The file that it stands in. `line` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_element_file(element: *const ResElement, line: *mut c_int) -> *const c_char {
    unsafe {
        get_pointer(element, |element| {
            put(line, element.line() as c_int);
            Some(element.file().as_ptr())
        })
    }
}

/// An entity's component of this class, or its first if `class_id` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_component(entity: *const ResElement, class_id: *const c_char) -> *const ResElement {
    let is_wanted =
        |component: &Element| class_id.is_null() || component.attribute("classID") == unsafe { text(class_id) };
    unsafe { get_element(entity, |entity| entity.components().find(is_wanted)) }
}

/// A list item's dataset of this name, or its first if `name` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_dataset(item: *const ResElement, name: *const c_char) -> *const ResElement {
    let is_wanted = |dataset: &Element| name.is_null() || Some(dataset.name()) == unsafe { text(name) };
    unsafe { get_element(item, |item| item.datasets().find(is_wanted)) }
}

/// A property of a component, item, dataset or data resource; for an entity, of the first component that has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn res_property(element: *const ResElement, name: *const c_char) -> *const ResElement {
    unsafe { get_element(element, |element| element.property(text(name)?)) }
}
