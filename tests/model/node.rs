//! A tree of files in memory, and the naive rules by which archives and mounts merge into it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{CString, c_char, c_int, c_void};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub enum Node {
    File(Vec<u8>),
    /// Its names are in lower case.
    Directory(BTreeMap<String, Node>),
    Link(PathBuf),
}

/// What each archive that the test has made holds, by the archive's bytes.
pub type Contents = HashMap<Vec<u8>, Node>;

impl Node {
    pub fn empty() -> Self {
        Self::Directory(BTreeMap::new())
    }

    /// Reads what is on the disk.
    pub fn scan(path: &Path) -> Option<Self> {
        let kind = fs::symlink_metadata(path).ok()?.file_type();
        if kind.is_symlink() {
            return Some(Self::Link(fs::read_link(path).unwrap()));
        } else if kind.is_file() {
            return Some(Self::File(fs::read(path).unwrap()));
        }
        let child = |entry: std::io::Result<fs::DirEntry>| {
            let entry = entry.unwrap();
            (entry.file_name().to_string_lossy().to_lowercase(), Self::scan(&entry.path()).unwrap())
        };
        Some(Self::Directory(fs::read_dir(path).unwrap().map(child).collect()))
    }

    /// Writes it to the disk, with each name as `spell` gives it.
    pub fn write(&self, path: &Path, spell: fn(&str) -> String) {
        match self {
            Self::File(bytes) => fs::write(path, bytes).unwrap(),
            Self::Link(target) => std::os::unix::fs::symlink(target, path).unwrap(),
            Self::Directory(children) => {
                fs::create_dir_all(path).unwrap();
                children.iter().for_each(|(name, child)| child.write(&path.join(spell(name)), spell));
            }
        }
    }

    /// Lays `self` over `lower`.
    pub fn over(self, lower: Self) -> Self {
        match (self, lower) {
            (Self::Directory(upper), Self::Directory(mut merged)) => {
                for (name, child) in upper {
                    let child = match merged.remove(&name) {
                        Some(lower) => child.over(lower),
                        None => child,
                    };
                    merged.insert(name, child);
                }
                Self::Directory(merged)
            }
            (upper, _) => upper,
        }
    }

    /// Unpacks each archive under the directory of its stem, below what is there already.
    pub fn unpacked(&self, contents: &Contents) -> Self {
        let Self::Directory(children) = self else { return self.clone() };
        let mut result =
            Self::Directory(children.iter().map(|(name, child)| (name.clone(), child.unpacked(contents))).collect());
        for stem in crate::world::DIRECTORIES {
            let archive = |suffix: &&str| match children.get(&format!("{stem}.{suffix}")) {
                Some(Self::File(bytes)) => Some((contents.get(bytes)?, bytes.starts_with(b"PK"))),
                _ => None,
            };
            let Some((mut content, is_zip)) = crate::world::SUFFIXES.iter().find_map(archive) else { continue };
            if let Self::Directory(top) = content
                && is_zip
                && top.len() == 1
            {
                content = top.get(*stem).unwrap_or(content);
            }
            result = result.over(crate::at(stem, content.unpacked(contents)));
        }
        result
    }

    /// Changes the target of each link. `change` is given the link's directory, below `path`.
    pub fn change_links(&mut self, path: &Path, change: &dyn Fn(&Path, &Path) -> Self) {
        let Self::Directory(children) = self else { return };
        for (name, child) in children {
            match child {
                Self::Link(target) => *child = change(path, target),
                _ => child.change_links(&path.join(name), change),
            }
        }
    }

    /// The paths of its files, with their bytes.
    fn files(&self, path: &str, found: &mut Vec<(String, Vec<u8>)>) {
        match self {
            Self::File(bytes) => found.push((path[1..].into(), bytes.clone())),
            Self::Directory(children) => {
                children.iter().for_each(|(name, child)| child.files(&format!("{path}/{name}"), found))
            }
            Self::Link(_) => unreachable!("the test packs no links"),
        }
    }

    /// A ZIP of it, with no entries for directories.
    pub fn as_zip(&self, spell: fn(&str) -> String) -> Vec<u8> {
        let mut files = Vec::new();
        self.files("", &mut files);
        let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
        for (path, bytes) in files {
            let path = spell(&path);
            let (mut entry, config) = zip.new_file(path.as_str()).start().unwrap();
            let mut writer = config.wrap(&mut entry);
            writer.write_all(&bytes).unwrap();
            let (_, descriptor) = writer.finish().unwrap();
            entry.finish(descriptor).unwrap();
        }
        zip.finish().unwrap()
    }

    /// A `.tre` of it.
    #[allow(unsafe_code)]
    pub fn as_tre(&self, spell: fn(&str) -> String) -> Vec<u8> {
        unsafe extern "C" {
            fn ppf_pack(archive: *const c_char, input: *const c_char, options: *const c_void) -> c_int;
        }
        let place = crate::scratch_directory();
        self.write(&place.path().join("input"), spell);
        let c_path = |name| CString::new(place.path().join(name).to_str().unwrap()).unwrap();
        // SAFETY: both strings are terminated, and the options may be null.
        assert_eq!(unsafe { ppf_pack(c_path("out.tre").as_ptr(), c_path("input").as_ptr(), std::ptr::null()) }, 0);
        fs::read(place.path().join("out.tre")).unwrap()
    }
}
