//! PhysicsFS's error codes, and each thread's last one.

use rustix::io::Errno;
use std::cell::Cell;
use std::ffi::{CStr, c_int};

/// A `PHYSFS_ErrorCode`. A program may set one that has no name here.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(pub c_int);

pub type Result<T> = std::result::Result<T, Code>;

macro_rules! codes {
    ($($number:literal $name:ident $text:literal,)*) => {
        impl Code {
            $(pub const $name: Self = Self($number);)*

            pub fn text(self) -> Option<&'static CStr> {
                match self {
                    $(Self::$name => Some($text),)*
                    _ => None,
                }
            }
        }
    };
}

codes! {
    0 OK c"no error",
    1 OTHER c"unknown error",
    2 OUT_OF_MEMORY c"out of memory",
    3 NOT_INITIALISED c"not initialized",
    4 IS_INITIALISED c"already initialized",
    5 NO_PROGRAM_NAME c"the program's name is missing",
    6 UNSUPPORTED c"unsupported",
    7 PAST_END c"past end of file",
    8 FILES_STILL_OPEN c"files still open",
    9 INVALID_ARGUMENT c"invalid argument",
    10 NOT_MOUNTED c"not mounted",
    11 NOT_FOUND c"not found",
    12 LINK_FORBIDDEN c"symbolic links are not permitted",
    13 NO_WRITE_DIR c"there is no write directory",
    14 OPEN_FOR_READING c"file open for reading",
    15 OPEN_FOR_WRITING c"file open for writing",
    16 NOT_A_FILE c"not a file",
    17 READ_ONLY c"read-only filesystem",
    18 CORRUPT c"corrupted",
    19 LINK_LOOP c"the symbolic links form a loop",
    20 IO c"i/o error",
    21 PERMISSION c"permission denied",
    22 NO_SPACE c"no space is left",
    23 BAD_NAME c"the file name is not allowed",
    24 BUSY c"the file is in use by the system",
    25 NOT_EMPTY c"the directory is not empty",
    26 OS c"the system reported an error",
    27 DUPLICATE c"it exists already",
    28 BAD_PASSWORD c"bad password",
    29 CALLBACK c"the program's callback failed",
}

thread_local! {
    static LAST: Cell<Code> = const { Cell::new(Code::OK) };
}

impl Code {
    /// Makes it this thread's last error. `OK` changes nothing.
    pub fn report(self) {
        if self != Self::OK {
            LAST.set(self);
        }
    }

    /// Gives this thread's last error, and clears it.
    pub fn take() -> Self {
        LAST.replace(Self::OK)
    }

    /// Why one of the program's callbacks has just failed. It says so through `PHYSFS_setErrorCode`.
    pub fn of_callback() -> Self {
        match LAST.get() {
            Self::OK => Self::OTHER,
            code => code,
        }
    }

    fn of_errno(errno: i32) -> Self {
        match errno {
            libc::ENOENT | libc::ENOTDIR => Self::NOT_FOUND,
            libc::EACCES | libc::EPERM => Self::PERMISSION,
            libc::ENOSPC | libc::EDQUOT | libc::EMLINK => Self::NO_SPACE,
            libc::EBUSY | libc::ETXTBSY => Self::BUSY,
            libc::EIO => Self::IO,
            libc::EISDIR => Self::NOT_A_FILE,
            libc::ELOOP => Self::LINK_LOOP,
            libc::ENAMETOOLONG => Self::BAD_NAME,
            libc::ENOMEM => Self::OUT_OF_MEMORY,
            libc::ENOTEMPTY => Self::NOT_EMPTY,
            libc::EROFS => Self::READ_ONLY,
            _ => Self::OS,
        }
    }
}

impl From<Errno> for Code {
    fn from(errno: Errno) -> Self {
        Self::of_errno(errno.raw_os_error())
    }
}

impl From<std::io::Error> for Code {
    fn from(error: std::io::Error) -> Self {
        error.raw_os_error().map_or(Self::OS, Self::of_errno)
    }
}

/// The code for a failure to read an archive.
impl From<ppfile::Error> for Code {
    fn from(error: ppfile::Error) -> Self {
        match error.errno() {
            libc::EIO => Self::CORRUPT,
            libc::EINVAL | libc::ENOTSUP => Self::UNSUPPORTED,
            libc::EACCES => Self::BAD_PASSWORD,
            libc::ECANCELED => Self::of_callback(),
            errno => Self::of_errno(errno),
        }
    }
}

/// Carries a stream's failure through ppfile's readers. The code itself waits as the thread's last error.
impl From<Code> for ppfile::Error {
    fn from(code: Code) -> Self {
        code.report();
        Self::os(libc::ECANCELED, "")
    }
}

/// Runs the body of a function that C calls. An error or a panic is reported, and gives `failure`.
#[inline]
pub fn call<T>(failure: T, work: impl FnOnce() -> Result<T>) -> T {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    outcome.unwrap_or(Err(Code::OTHER)).unwrap_or_else(|code| {
        code.report();
        failure
    })
}

/// As [`call`], for a function that gives 1 for success and 0 for failure.
#[inline]
pub fn status(work: impl FnOnce() -> Result<()>) -> c_int {
    call(0, || work().map(|()| 1))
}
