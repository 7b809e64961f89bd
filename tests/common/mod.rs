//! What the tests share.
#![allow(dead_code, reason = "each test file uses a part")]

use ppfile::formats::{self, Archive, Reader};
use ppfile::os::Kind;
use ppfile::source::{Bytes, MemorySource, Source};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

pub const PPAK: &str = env!("CARGO_BIN_EXE_ppak");

pub type Files = BTreeMap<String, Vec<u8>>;

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Other people's files, which are tested against only where they are at hand.
pub fn public_samples(path: &str) -> Option<PathBuf> {
    Some(project("../shared/samples/public").join(path)).filter(|path| path.exists())
}

pub fn bytes_of(path: &Path) -> Vec<u8> {
    ppfile::os::bytes_of(path).into()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The rows of a table, without its heading.
pub fn table(path: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read(path).unwrap();
    String::from_utf8_lossy(&text).lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// Bytes that compress to about half.
pub fn sample(seed: u64, len: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.u8(b'a'..b'q')).collect()
}

pub fn files<const N: usize>(pairs: [(&str, &[u8]); N]) -> Files {
    pairs.into_iter().map(|(name, bytes)| (name.into(), bytes.into())).collect()
}

pub fn source(bytes: &[u8]) -> Arc<dyn Source> {
    Arc::new(MemorySource::new(b"memory", Bytes::new(bytes.to_vec())))
}

pub fn open(bytes: &[u8]) -> ppfile::Result<Arc<dyn Archive>> {
    formats::open(&source(bytes), &ppfile::vfs::options())
}

pub fn reader(archive: &Arc<dyn Archive>, name: &str) -> ppfile::Result<Reader> {
    archive.clone().open(&archive.entry(name.as_bytes())?).map(Reader::new)
}

pub fn read(archive: &Arc<dyn Archive>, name: &str) -> ppfile::Result<Vec<u8>> {
    reader(archive, name)?.into_vec()
}

pub fn read_all(archive: &Arc<dyn Archive>) -> Files {
    let mut all = Files::new();
    let mut visit = |path: &[u8], entry: ppfile::Result<&formats::Entry>| {
        let entry = entry?;
        if entry.kind == Kind::File {
            all.insert(String::from_utf8_lossy(path).into(), Reader::new(archive.clone().open(entry)?).into_vec()?);
        }
        Ok(true)
    };
    archive.walk(&mut visit).unwrap();
    all
}

/// A directory of the test's own.
pub struct Place(tempfile::TempDir);

impl Place {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn put_all(&self, dir: &str, files: &Files) {
        for (name, bytes) in files {
            self.put(&format!("{dir}/{name}"), bytes);
        }
    }

    pub fn get(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The files of the archive `name`.
    pub fn members(&self, name: &str) -> Files {
        read_all(&open(&self.get(name)).unwrap())
    }

    pub fn names(&self, dir: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(dir)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs a shell command here, with `ppak` on the path.
    pub fn run(&self, command: &str) -> Output {
        let path = format!("{}:{}", Path::new(PPAK).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-ec", command]).current_dir(self.0.path()).env("PATH", path).env("PROJECT", project(""));
        shell.env_remove("SOURCE_DATE_EPOCH").output().unwrap()
    }

    /// Runs a command that must exit with `code`, and gives all that it printed.
    #[track_caller]
    pub fn exits(&self, code: i32, command: &str) -> String {
        let output = self.run(command);
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "{command}\n{text}");
        text
    }

    #[track_caller]
    pub fn ok(&self, command: &str) -> String {
        self.exits(0, command)
    }

    /// Runs a command that must fail, and say each of `words`.
    #[track_caller]
    pub fn fails(&self, command: &str, words: &[&str]) {
        says(&self.exits(1, command), words);
    }

    /// Runs a command that must fail, say each of `words`, and leave `file` as it was.
    #[track_caller]
    pub fn refuses(&self, command: &str, file: &str, words: &[&str]) {
        let before = self.get(file);
        self.fails(command, words);
        assert!(self.get(file) == before, "{command} changed {file}");
    }

    /// Runs a command, and parses its standard output.
    #[track_caller]
    pub fn json(&self, command: &str) -> serde_json::Value {
        let output = self.run(command);
        let parsed = serde_json::from_slice(&output.stdout);
        parsed.unwrap_or_else(|error| panic!("{command}: {error}\n{}", String::from_utf8_lossy(&output.stderr)))
    }
}

/// Checks that `text` holds each of `words`.
#[track_caller]
pub fn says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}
