//! The POSIX calls that change directories and names.
