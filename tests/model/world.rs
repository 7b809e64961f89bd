//! A random world on the disk, the changes that are made to it, and its unpacked copy.
//!
//! A name is always a directory, or always a file, or always a link, so that merging layers has one right answer.

use crate::at;
use crate::node::{Contents, Node};
use ppfile::vfs::Tree;
use std::fs;
use std::path::{Path, PathBuf};

pub const DIRECTORIES: &[&str] = &["a", "b", "c"];
pub const FILES: &[&str] = &["x", "y", "z.txt"];
const LINKS: &[&str] = &["l", "m"];
/// In the order in which they serve a stem.
pub const SUFFIXES: &[&str] = &["tre", "zip", "bak"];
/// The game lies this deep, so that `..` stays inside the world.
const GAME: &str = "1/2/3/4/5/6/7/8/9/game";
/// How many things there are to mount. That is enough for the tree to index them.
const MODS: usize = 9;

pub struct Question {
    /// The path that the tree is given.
    pub typed: String,
    pub in_reference: PathBuf,
}

pub struct World {
    pub random: fastrand::Rng,
    /// Real names are then in upper case on the disk, and questions are spelled at random.
    pub has_dos_paths: bool,
    pub base: tempfile::TempDir,
    pub contents: Contents,
    /// The archives to choose from: `.tre` files, and ZIPs.
    tres: Vec<Vec<u8>>,
    zips: Vec<Vec<u8>>,
    /// The number of each mod that is mounted, and its point below the game. The oldest comes first.
    mounts: Vec<(usize, String)>,
    history: Vec<String>,
}

impl World {
    pub fn new(seed: u64, has_dos_paths: bool) -> Self {
        let mut world = Self {
            random: fastrand::Rng::with_seed(seed),
            has_dos_paths,
            base: crate::scratch_directory(),
            contents: Contents::new(),
            tres: Vec::new(),
            zips: Vec::new(),
            mounts: Vec::new(),
            history: Vec::new(),
        };
        for number in 0..12 {
            world.make_archive(number % 4 == 1);
        }
        fs::create_dir_all(world.on_disk("")).unwrap();
        fs::create_dir(world.base.path().join("mods")).unwrap();
        world
    }

    pub fn note(&mut self, event: String) {
        self.history.push(event);
    }

    pub fn history(&self) -> String {
        self.history.join("\n")
    }

    pub fn pick(&mut self, names: &[&'static str]) -> &'static str {
        names[self.random.usize(..names.len())]
    }

    pub fn new_content(&mut self) -> Vec<u8> {
        format!("{:08x}", self.random.u32(..)).into_bytes()
    }

    /// Up to `most` names of directories, with a slash after each.
    pub fn random_folder(&mut self, most: usize) -> String {
        (0..self.random.usize(..=most)).map(|_| format!("{}/", self.pick(DIRECTORIES))).collect()
    }

    /// Some files in folders, and perhaps an archive or two that were made earlier.
    pub fn random_content(&mut self) -> Node {
        let mut node = Node::empty();
        for _ in 0..self.random.usize(1..9) {
            let (name, bytes) = if self.zips.len() < 3 || self.zips.len() > 6 || self.random.u8(..5) > 0 {
                (self.pick(FILES).to_string(), self.new_content())
            } else {
                (format!("{}.zip", self.pick(DIRECTORIES)), self.zips[self.random.usize(..3)].clone())
            };
            node = node.over(at(&(self.random_folder(2) + &name), Node::File(bytes)));
        }
        node
    }

    fn make_archive(&mut self, is_tre: bool) {
        let mut content = self.random_content();
        if self.random.u8(..4) == 0 {
            content = at(self.pick(DIRECTORIES), content);
        }
        let spell = if self.has_dos_paths && self.random.bool() { str::to_uppercase } else { str::to_lowercase };
        let bytes = if is_tre { content.as_tre(spell) } else { content.as_zip(spell) };
        self.contents.insert(bytes.clone(), content);
        if is_tre { &mut self.tres } else { &mut self.zips }.push(bytes);
    }

    pub fn random_archive(&mut self, suffix: &str) -> Vec<u8> {
        let is_tre = suffix == "tre" || (suffix == "bak" && self.random.bool());
        let choices = if is_tre { &self.tres } else { &self.zips };
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn as_on_disk(&self, path: &str) -> String {
        if self.has_dos_paths { path.to_uppercase() } else { path.into() }
    }

    /// The real path of something below the game.
    fn on_disk(&self, path: &str) -> PathBuf {
        self.base.path().join("world").join(GAME).join(self.as_on_disk(path))
    }

    /// The path in the unpacked copy that `typed` means from the working directory.
    pub fn in_reference(&self, typed: &str) -> PathBuf {
        let working = std::env::current_dir().unwrap();
        let below = working.strip_prefix(self.base.path().join("world")).unwrap().to_str().unwrap().to_lowercase();
        self.base.path().join("copy").join(below).join(typed)
    }

    /// A relative path to what may be a directory.
    pub fn random_directory(&mut self) -> String {
        let parts: Vec<_> = (0..self.random.usize(1..5))
            .map(|_| match self.random.u8(..20) {
                0..=11 => self.pick(DIRECTORIES),
                12..=13 => self.pick(LINKS),
                14..=16 => ".",
                _ => "..",
            })
            .collect();
        parts.join("/")
    }

    fn random_path(&mut self) -> String {
        let directory = self.random_directory();
        match self.random.u8(..20) {
            0..=12 => format!("{directory}/{}", self.pick(FILES)),
            13 => format!("{directory}/{}.{}", self.pick(DIRECTORIES), self.pick(SUFFIXES)),
            14 => format!("{directory}//{}/{}", self.pick(FILES), self.pick(&["", "x", ".."])),
            15 => format!("{directory}/n{}", self.random.usize(..MODS)),
            16 => format!("{directory}/"),
            _ => directory,
        }
    }

    pub fn random_question(&mut self) -> Question {
        let path = self.random_path();
        let mut typed = path.clone();
        if self.has_dos_paths {
            let respell = |letter: char| match (letter, self.random.bool()) {
                ('/', true) => '\\',
                (_, true) => letter.to_ascii_uppercase(),
                (_, false) => letter,
            };
            typed = typed.chars().map(respell).collect();
        }
        if self.history.is_empty() || self.random.u8(..4) == 0 {
            let typed = format!("{}{typed}", self.on_disk("").display());
            return Question { typed, in_reference: self.base.path().join("copy").join(GAME).join(path) };
        }
        Question { typed, in_reference: self.in_reference(&path) }
    }

    /// Writes a file, either in place or by a rename over it.
    pub fn put(&mut self, path: &Path, bytes: &[u8]) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if self.random.bool() {
            fs::write(path, bytes).unwrap();
        } else {
            fs::write(self.base.path().join("new"), bytes).unwrap();
            fs::rename(self.base.path().join("new"), path).unwrap();
        }
    }

    /// Makes one random change behind the tree's back, or to its mounts. A change that cannot be made is left out.
    pub fn change(&mut self, tree: &Tree) {
        let folder = self.random_folder(2);
        let directory = format!("{folder}{}", self.pick(DIRECTORIES));
        let suffix = self.pick(SUFFIXES);
        let event = match self.random.u8(..20) {
            _ if self.history.is_empty() => self.enter(""),
            0..=1 => {
                let path = folder + self.pick(FILES);
                let content = self.new_content();
                self.put(&self.on_disk(&path), &content);
                format!("put {path}")
            }
            2..=5 => {
                let content = if self.random.u8(..8) == 0 && suffix == "bak" {
                    self.new_content()
                } else {
                    self.random_archive(suffix)
                };
                self.put(&self.on_disk(&format!("{directory}.{suffix}")), &content);
                format!("put {directory}.{suffix}")
            }
            6..=8 => {
                let path = if self.random.bool() {
                    format!("{directory}.{suffix}")
                } else {
                    folder + self.pick(&["x", "y", "l", "m"])
                };
                format!("remove {path}: {:?}", fs::remove_file(self.on_disk(&path)).is_ok())
            }
            9 => {
                let removed = fs::remove_dir_all(self.on_disk(&directory)).is_ok();
                format!("remove {directory}: {removed}; {}", self.enter(""))
            }
            10 => {
                let other = self.random_folder(2) + self.pick(DIRECTORIES);
                format!(
                    "rename {directory} {other}: {}",
                    fs::rename(self.on_disk(&directory), self.on_disk(&other)).is_ok()
                )
            }
            11..=12 => {
                let name = self.pick(LINKS);
                let link = self.on_disk(&(folder + name));
                let mut target =
                    PathBuf::from(if self.random.bool() { self.random_path() } else { self.random_directory() });
                if self.random.u8(..4) == 0 {
                    target = self.on_disk("").join(target);
                }
                let _ = fs::remove_file(&link);
                format!("link {link:?} -> {target:?}: {}", std::os::unix::fs::symlink(&target, &link).is_ok())
            }
            13 => self.enter(&folder),
            14..=15 => self.change_mod(),
            _ => self.toggle_mount(tree),
        };
        self.note(event);
    }

    fn enter(&mut self, folder: &str) -> String {
        format!("chdir {folder}: {}", std::env::set_current_dir(self.on_disk(folder)).is_ok())
    }

    /// The first four mods are directories, and the others archives.
    fn mod_path(&self, number: usize) -> PathBuf {
        self.base.path().join(if number < 4 { format!("mods/{number}") } else { format!("mods/{number}.zip") })
    }

    fn write_mod(&mut self, number: usize) {
        let path = self.mod_path(number);
        if number >= 4 {
            let suffix = self.pick(SUFFIXES);
            let archive = self.random_archive(suffix);
            return self.put(&path, &archive);
        }
        let _ = fs::remove_dir_all(&path);
        let inner = at(&format!("{}.zip", self.pick(DIRECTORIES)), Node::File(self.random_archive("zip")));
        let target = self.random_folder(2) + self.pick(FILES);
        let link = Node::Link(self.on_disk("").join(target));
        self.random_content().over(inner).over(at(&format!("n{number}"), link)).write(&path, str::to_lowercase);
    }

    fn change_mod(&mut self) -> String {
        let number = self.random.usize(..MODS);
        if self.random.u8(..4) == 0 {
            return format!("remove mod {number}: {}", fs::remove_file(self.mod_path(number)).is_ok());
        }
        self.write_mod(number);
        format!("write mod {number}")
    }

    fn toggle_mount(&mut self, tree: &Tree) -> String {
        let number = self.random.usize(..MODS);
        let path = self.mod_path(number).into_os_string().into_encoded_bytes();
        if self.mounts.iter().any(|mount| mount.0 == number) {
            if self.random.u8(..3) > 0 {
                return "no change".into();
            }
            tree.unmount(&path).unwrap();
            self.mounts.retain(|mount| mount.0 != number);
            return format!("unmount {number}");
        }
        self.write_mod(number);
        let point = if self.random.u8(..4) == 0 { self.random_folder(2) } else { String::new() };
        tree.mount(&path, self.on_disk(&point).as_os_str().as_encoded_bytes()).unwrap();
        self.mounts.push((number, point.clone()));
        format!("mount {number} at {point}")
    }

    /// Makes the reference anew: archives on the way at the bottom, then each mount, then the real files.
    pub fn unpack(&mut self) {
        let world = self.base.path().join("world");
        let copy = self.base.path().join("copy");
        let real = Node::scan(&world).unwrap();
        let mut merged = real.unpacked(&self.contents);
        for (number, point) in &self.mounts {
            let content = match Node::scan(&self.mod_path(*number)) {
                Some(Node::File(bytes)) => self.contents[&bytes].unpacked(&self.contents),
                Some(directory) => directory.unpacked(&self.contents),
                // The way to a mount point exists even while there is nothing to mount.
                None => {
                    let above = Path::new(point).parent().unwrap_or(Path::new("")).to_str().unwrap();
                    merged = at(&format!("{GAME}/{above}"), Node::empty()).over(merged);
                    continue;
                }
            };
            merged = at(&format!("{GAME}/{point}"), content).over(merged);
        }
        merged = real.over(merged);
        // `Path::strip_prefix` would tidy the target, so this works on its text.
        let moved = |target: &Path| target.to_str().unwrap().replace(world.to_str().unwrap(), copy.to_str().unwrap());
        merged.change_links(&copy, &|_, target| Node::Link(moved(target).into()));
        let _ = fs::remove_dir_all(&copy);
        merged.write(&copy, str::to_lowercase);
    }
}
