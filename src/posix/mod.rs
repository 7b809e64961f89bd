//! POSIX on the merged tree: descriptors, directory streams and the working directory.
