//! Resources by name. `ppfile.Resources` adds the documentation.

use crate::c_api::{self, Handle, ResInfo, ResOptions, ResSet};
use crate::errors::{check_pointer, check_status};
use crate::file::File;
use crate::paths::{decode, encode_optional, pointer_or_null, with_path};
use crate::stream::Stream;
use pyo3::prelude::*;
use std::ffi::CStr;

type Object<'py> = Bound<'py, PyAny>;

/// The calls on `handle` are sound because it stays open until this is dropped, as do the strings that it gives.
#[pyclass(frozen, module = "ppfile._native")]
pub struct ResourceSet {
    handle: Handle<ResSet>,
}

#[pymethods]
impl ResourceSet {
    #[new]
    fn new(
        path: &Object<'_>,
        resource_dir: Option<&Object<'_>>,
        loose_dir: Option<&Object<'_>>,
        locale: Option<&Object<'_>>,
    ) -> PyResult<Self> {
        let resource_dir = encode_optional(resource_dir)?;
        let loose_dir = encode_optional(loose_dir)?;
        let locale = encode_optional(locale)?;
        let handle = with_path(path, |path| {
            let options = ResOptions {
                resource_dir: pointer_or_null(&resource_dir),
                loose_dir: pointer_or_null(&loose_dir),
                locale: pointer_or_null(&locale),
                ..ResOptions::default()
            };
            check_pointer(unsafe { c_api::res_set_open(path.as_ptr(), &options) })
        })?;
        Ok(Self { handle })
    }

    /// Returns the container, then the other fields of `ResInfo` in their order.
    fn lookup<'py>(&self, name: &Object<'py>) -> PyResult<(Object<'py>, i64, i64, bool, i32, i32, i32)> {
        let (container, offset, size, is_direct, layer, file_number, media_type) = with_path(name, |name| {
            let mut info = ResInfo::default();
            check_status(unsafe { c_api::res_lookup(self.handle.get(), name.as_ptr(), &mut info) })?;
            let container = unsafe { CStr::from_ptr(info.container) };
            Ok((container, info.offset, info.size, info.is_direct != 0, info.layer, info.file_number, info.media_type))
        })?;
        Ok((decode(name.py(), container)?, offset, size, is_direct, layer, file_number, media_type))
    }

    fn open(&self, name: &Object<'_>) -> PyResult<File> {
        let stream = with_path(name, |name| unsafe {
            let handle = check_pointer(c_api::res_fopen(self.handle.get(), name.as_ptr()))?;
            Ok(Stream::new(handle, "rb"))
        })?;
        Ok(File::new(stream, name))
    }

    fn names<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        let count = unsafe { c_api::res_count(self.handle.get()) };
        (0..count).map(|index| decode(py, unsafe { CStr::from_ptr(c_api::res_at(self.handle.get(), index)) })).collect()
    }
}

impl Drop for ResourceSet {
    fn drop(&mut self) {
        unsafe { c_api::res_set_close(self.handle.get()) }
    }
}
