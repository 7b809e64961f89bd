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

    /// Adds each line of a password file that is not empty, and gives their number. Spaces are part of a password.
    pub fn add_lines(&mut self, file: &[u8]) -> usize {
        let text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let mut count = 0;
        for line in text.split(|byte| matches!(byte, b'\r' | b'\n')).filter(|line| !line.is_empty()) {
            self.add(line);
            count += 1;
        }
        count
    }

    /// The passwords, newest first.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().rev().map(|password| password.as_slice())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_file_may_come_from_any_editor() {
        let mut passwords = Passwords::default();
        assert_eq!(passwords.add_lines("\u{feff}first\r\n\r\n two words \nlast".as_bytes()), 3);
        assert_eq!(passwords.iter().collect::<Vec<_>>(), [&b"last"[..], b" two words ", b"first"]);
    }
}
