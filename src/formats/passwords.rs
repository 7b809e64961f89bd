//! The passwords that are tried on ZIP and 7z archives.

use zeroize::Zeroizing;

/// Passwords as bytes. Each is wiped when it is dropped.
#[derive(Clone, Default)]
pub struct Passwords(Vec<Zeroizing<Vec<u8>>>);

impl Passwords {
    /// Adds a password. One that is there already is kept once.
    pub fn add(&mut self, password: &[u8]) {
        self.0.retain(|known| known.as_slice() != password);
        self.0.push(Zeroizing::new(password.to_vec()));
    }

    /// The passwords, newest first.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().rev().map(|password| password.as_slice())
    }
}
