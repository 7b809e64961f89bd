//! Private trees, and formats that a program registers.
