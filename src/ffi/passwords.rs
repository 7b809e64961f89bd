//! Passwords, and the encoding of names in archives.
