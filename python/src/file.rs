//! The binary file object.

use crate::errors::{Failure, Outcome};
use crate::stream::Stream;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBytes, PyMemoryView};
use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A read of up to this many bytes gets room for all of them, without asking how many are left.
const SMALL_READ: usize = 1 << 16;

/// A binary file, with the methods of `io.BufferedIOBase`.
#[pyclass(frozen, weakref, module = "ppfile")]
pub struct File {
    stream: Mutex<Option<Stream>>,
    #[pyo3(get)]
    name: Py<PyAny>,
    #[pyo3(get)]
    mode: &'static str,
}

/// Python's sizes are unlimited when they are `None` or negative.
fn limit_of(size: Option<isize>) -> Option<usize> {
    size.and_then(|size| usize::try_from(size).ok())
}

/// The bytes of any contiguous object with the buffer protocol, whatever the type of its items.
fn byte_buffer(object: &Bound<'_, PyAny>) -> PyResult<PyBuffer<u8>> {
    match PyBuffer::get(object) {
        Ok(buffer) if buffer.is_c_contiguous() => Ok(buffer),
        _ => PyBuffer::get(&PyMemoryView::from(object)?.call_method1("cast", ("B",))?),
    }
}

impl File {
    pub fn new(stream: Stream, name: &Bound<'_, PyAny>) -> Self {
        let mode = match (stream.is_readable, stream.is_writable) {
            (true, true) => "rb+",
            (true, false) => "rb",
            (false, _) => "wb",
        };
        Self { stream: Mutex::new(Some(stream)), name: name.clone().unbind(), mode }
    }

    fn lock(&self, py: Python<'_>) -> MutexGuard<'_, Option<Stream>> {
        self.stream.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work` on the stream, unless it is closed. A failure names the file.
    fn with_stream<T>(&self, py: Python<'_>, work: impl FnOnce(&mut Stream) -> Outcome<T>) -> PyResult<T> {
        let outcome = self.lock(py).as_mut().ok_or(Failure::Closed).and_then(work);
        outcome.map_err(|failure| failure.about(self.name.bind(py)))
    }

    /// As `with_stream`, but lets other Python threads run meanwhile.
    fn detached<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Stream) -> Outcome<T> + Send) -> PyResult<T> {
        self.with_stream(py, |stream| py.detach(|| work(stream)))
    }
}

/// Reads up to `limit` bytes, straight into the object that is returned if the file's size is known.
fn read_bytes<'py>(py: Python<'py>, stream: &mut Stream, limit: usize) -> Outcome<Bound<'py, PyBytes>> {
    let mut expected = limit;
    if limit > SMALL_READ {
        expected = usize::try_from(stream.remaining()).unwrap_or(usize::MAX).min(limit);
    }
    let (bytes, room) = uninitialised_bytes(py, expected)?;
    // SAFETY: nothing else has seen the new object.
    let room = unsafe { std::slice::from_raw_parts_mut(room, expected) };
    let (count, more) = py.detach(|| {
        let count = stream.read(room)?;
        // A real file can be longer than it said.
        let more = if count == expected { stream.read_up_to(limit - count)? } else { Vec::new() };
        Ok((count, more))
    })?;
    if count == expected && more.is_empty() {
        return Ok(bytes);
    }
    let joined = PyBytes::new_with(py, count + more.len(), |joined| {
        // SAFETY: `read` has written that many.
        joined[..count].copy_from_slice(unsafe { room[..count].assume_init_ref() });
        joined[count..].copy_from_slice(&more);
        Ok(())
    });
    joined.map_err(|_| Failure::OutOfMemory)
}

/// A new `bytes` object and its content, which must be written before Python sees it.
fn uninitialised_bytes(py: Python<'_>, size: usize) -> Outcome<(Bound<'_, PyBytes>, *mut MaybeUninit<u8>)> {
    let size = isize::try_from(size).map_err(|_| Failure::OutOfMemory)?;
    // SAFETY: without a source, the call returns a new reference to an unfilled `bytes`, or NULL with an exception set.
    unsafe {
        let object = Bound::from_owned_ptr_or_err(py, ffi::PyBytes_FromStringAndSize(std::ptr::null(), size));
        let bytes: Bound<'_, PyBytes> = object.map_err(|_| Failure::OutOfMemory)?.cast_into_unchecked();
        let content = ffi::PyBytes_AsString(bytes.as_ptr()).cast();
        Ok((bytes, content))
    }
}

#[pymethods]
impl File {
    #[pyo3(signature = (size = None, /))]
    fn read<'py>(&self, py: Python<'py>, size: Option<isize>) -> PyResult<Bound<'py, PyBytes>> {
        self.with_stream(py, |stream| read_bytes(py, stream, limit_of(size).unwrap_or(usize::MAX)))
    }

    #[pyo3(signature = (size = None, /))]
    fn read1<'py>(&self, py: Python<'py>, size: Option<isize>) -> PyResult<Bound<'py, PyBytes>> {
        self.with_stream(py, |stream| read_bytes(py, stream, limit_of(size).unwrap_or(SMALL_READ)))
    }

    fn readinto(&self, py: Python<'_>, buffer: &Bound<'_, PyAny>) -> PyResult<usize> {
        let buffer = byte_buffer(buffer)?;
        if buffer.readonly() {
            return Err(PyTypeError::new_err("readinto() needs a writable buffer"));
        }
        if buffer.len_bytes() == 0 {
            return self.with_stream(py, |stream| stream.read(&mut []));
        }
        // SAFETY: the object keeps this memory in place while `buffer` is held.
        let room = unsafe { std::slice::from_raw_parts_mut(buffer.buf_ptr().cast(), buffer.len_bytes()) };
        self.detached(py, |stream| stream.read(room))
    }

    fn readinto1(&self, py: Python<'_>, buffer: &Bound<'_, PyAny>) -> PyResult<usize> {
        self.readinto(py, buffer)
    }

    #[pyo3(signature = (size = None, /))]
    fn readline<'py>(&self, py: Python<'py>, size: Option<isize>) -> PyResult<Bound<'py, PyBytes>> {
        self.with_stream(py, |stream| match limit_of(size) {
            Some(limit) => Ok(PyBytes::new(py, &py.detach(|| stream.read_line_up_to(limit))?)),
            None => Ok(PyBytes::new(py, py.detach(|| stream.read_line())?)),
        })
    }

    #[pyo3(signature = (hint = None, /))]
    fn readlines<'py>(&self, py: Python<'py>, hint: Option<isize>) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let enough = limit_of(hint).filter(|&hint| hint > 0).unwrap_or(usize::MAX);
        let mut lines = Vec::new();
        let mut total = 0;
        while total <= enough {
            let Some(line) = self.__next__(py)? else { break };
            total += line.as_bytes().len();
            lines.push(line);
        }
        Ok(lines)
    }

    fn write(&self, py: Python<'_>, data: &Bound<'_, PyAny>) -> PyResult<usize> {
        let bytes = byte_buffer(data)?.to_vec(py)?;
        self.detached(py, |stream| stream.write(&bytes))?;
        Ok(bytes.len())
    }

    fn writelines(&self, py: Python<'_>, lines: &Bound<'_, PyAny>) -> PyResult<()> {
        for line in lines.try_iter()? {
            self.write(py, &line?)?;
        }
        Ok(())
    }

    #[pyo3(signature = (offset, whence = 0, /))]
    fn seek(&self, py: Python<'_>, offset: i64, whence: i32) -> PyResult<i64> {
        if !(0..=2).contains(&whence) {
            return Err(PyValueError::new_err(format!("whence value {whence} unsupported")));
        }
        self.detached(py, |stream| stream.seek(offset, whence))
    }

    fn tell(&self, py: Python<'_>) -> PyResult<i64> {
        self.with_stream(py, Stream::tell)
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.detached(py, Stream::flush)
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let Some(stream) = self.lock(py).take() else { return Ok(()) };
        let outcome = if stream.is_writable { py.detach(|| stream.close()) } else { stream.close() };
        outcome.map_err(|failure| failure.about(self.name.bind(py)))
    }

    #[getter]
    fn closed(&self, py: Python<'_>) -> bool {
        self.lock(py).is_none()
    }

    fn readable(&self, py: Python<'_>) -> PyResult<bool> {
        self.with_stream(py, |stream| Ok(stream.is_readable))
    }

    fn writable(&self, py: Python<'_>) -> PyResult<bool> {
        self.with_stream(py, |stream| Ok(stream.is_writable))
    }

    fn seekable(&self, py: Python<'_>) -> PyResult<bool> {
        self.with_stream(py, |stream| Ok(stream.tell().is_ok()))
    }

    fn isatty(&self, py: Python<'_>) -> PyResult<bool> {
        self.with_stream(py, |_| Ok(false))
    }

    fn fileno(&self) -> PyResult<i32> {
        Err(Failure::Unsupported("fileno").into())
    }

    #[pyo3(signature = (_size = None, /))]
    fn truncate(&self, _size: Option<i64>) -> PyResult<i64> {
        Err(Failure::Unsupported("truncate").into())
    }

    fn __enter__(this: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        this.get().with_stream(this.py(), |_| Ok(()))?;
        Ok(this)
    }

    #[pyo3(signature = (_kind, _value, _traceback, /))]
    fn __exit__(
        &self,
        py: Python<'_>,
        _kind: &Bound<'_, PyAny>,
        _value: &Bound<'_, PyAny>,
        _traceback: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.close(py)
    }

    fn __iter__(this: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        Self::__enter__(this)
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let line = self.readline(py, None)?;
        Ok(if line.as_bytes().is_empty() { None } else { Some(line) })
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<ppfile.File name={} mode='{}'>", self.name.bind(py).repr()?, self.mode))
    }
}
