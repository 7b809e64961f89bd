//! Real copies of members, for code that needs a descriptor or a file name.

use super::Served;
use crate::error::Context;
use crate::formats::Reader;
use crate::os::{self, Shared, Status};
use crate::{Error, Result, name};
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

const PREFIX: &str = "ppfile-copies-";

static DECRYPTED_ON_DISK: AtomicBool = AtomicBool::new(false);

/// Whether a copy of an encrypted member may be written to a temporary file, where there are no files in memory.
pub fn allow_decrypted_on_disk(allowed: bool) {
    DECRYPTED_ON_DISK.store(allowed, Relaxed);
}

fn check_disk_allowed(reader: &Reader, path: &[u8]) -> Result<()> {
    if reader.member().is_secret() && !DECRYPTED_ON_DISK.load(Relaxed) {
        let cause =
            "it is encrypted, and this call would write it to a temporary file: see ppf_allow_decrypted_on_disk";
        return Err(Error::new(libc::EACCES, path, cause));
    }
    Ok(())
}

/// Copies all of the member at `path` into a file that has no name. The reader keeps its position.
pub fn nameless_copy(reader: &mut Reader, path: &[u8]) -> Result<File> {
    let status = reader.origin().map(super::info_of).transpose()?.map(|info| info.status);
    let position = reader.position();
    reader.set_position(0);
    let copy = copy_from_start(reader, path, status.as_ref());
    reader.set_position(position);
    copy
}

#[cfg(target_os = "linux")]
fn copy_from_start(reader: &mut Reader, path: &[u8], status: Option<&Status>) -> Result<File> {
    use crate::posix::member_copy;
    if reader.size() > member_copy::MOST_IN_MEMORY
        && check_disk_allowed(reader, path).is_ok()
        && let Some(copy) = member_copy::on_disk(reader, status)
    {
        return copy.about(path);
    }
    member_copy::in_memory(reader, b"", status).about(path)
}

#[cfg(not(target_os = "linux"))]
fn copy_from_start(reader: &mut Reader, path: &[u8], status: Option<&Status>) -> Result<File> {
    use std::time::{Duration, UNIX_EPOCH};
    check_disk_allowed(reader, path)?;
    os::check_size_limit(reader.size()).about(path)?;
    let copy = os::nameless_file(|file| {
        reader.copy_to(file)?;
        let Some(status) = status else { return Ok(()) };
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(status.mode & 0o777))?;
        let moment = |time: i64| UNIX_EPOCH + Duration::from_nanos(time.max(0) as u64);
        let times = fs::FileTimes::new().set_accessed(moment(status.times.accessed));
        file.set_times(times.set_modified(moment(status.times.modified)))
    });
    copy.about(path)
}

/// A process's private directory. Its lock tells later processes that it has not been left by a crash.
struct CopyDirectory {
    dir: PathBuf,
    process: u32,
    lock: Option<File>,
}

static COPY_DIRECTORY: Shared<Weak<CopyDirectory>> = Shared::new(Weak::new());

impl CopyDirectory {
    fn get() -> std::io::Result<Arc<Self>> {
        if let Some(directory) = COPY_DIRECTORY.read(Weak::upgrade).filter(|directory| directory.is_ours()) {
            return Ok(directory);
        }
        static STARTED: AtomicBool = AtomicBool::new(false);
        if !STARTED.swap(true, Relaxed) {
            extern "C" fn at_exit() {
                if let Some(directory) = COPY_DIRECTORY.read(Weak::upgrade) {
                    directory.remove();
                }
            }
            os::at_exit(at_exit);
            sweep();
        }
        let mut builder = tempfile::Builder::new();
        os::create_with_mode(builder.prefix(PREFIX), 0o700);
        let dir = builder.tempdir()?;
        // It gets its name only once it is held, so that no sweep finds it free.
        let lock = File::create(dir.path().join("new"))?;
        if lock.try_lock().is_ok() {
            fs::rename(dir.path().join("new"), dir.path().join("lock"))?;
        }
        let directory = Arc::new(Self { dir: dir.keep(), process: std::process::id(), lock: Some(lock) });
        // Of two threads that got this far, both use the directory that is removed at exit.
        let other = COPY_DIRECTORY.write(|known| {
            let other = known.upgrade();
            if other.as_ref().is_none_or(|other| other.process != directory.process) {
                *known = Arc::downgrade(&directory);
            }
            other
        });
        Ok(other.filter(|other| other.is_ours()).unwrap_or(directory))
    }

    /// A child of `fork` leaves its parent's files alone.
    fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }

    fn remove(&self) {
        if self.is_ours() {
            let _ = fs::remove_dir_all(&self.dir);
        }
    }
}

impl Drop for CopyDirectory {
    fn drop(&mut self) {
        self.lock = None;
        self.remove();
    }
}

/// Removes what this user's crashed processes have left.
fn sweep() {
    let temporary = std::env::temp_dir();
    let _ = os::read_dir(&os::bytes_of(&temporary), |name, kind, _| {
        if kind != os::Kind::Directory || !name.starts_with(PREFIX.as_bytes()) {
            return Ok(());
        }
        let dir = temporary.join(os::path_of(name));
        let is_ours = os::link_status(&os::bytes_of(&dir)).is_ok_and(|status| os::is_ours(&status));
        if is_ours && File::open(dir.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(dir);
        }
        Ok(())
    });
}

/// An absolute path that any library can open, for as long as this lives.
pub struct RealPath {
    path: Vec<u8>,
    _copy: Option<NamedCopy>,
}

/// A member's copy, alone in a directory that is removed with this.
struct NamedCopy {
    dir: PathBuf,
    parent: Arc<CopyDirectory>,
    /// For an encrypted member, the file in memory to which the copy is a link.
    _in_memory: Option<File>,
}

impl RealPath {
    /// A real file gives its own path. A member is copied, under its own name, into a private directory.
    pub fn new(path: &[u8]) -> Result<Self> {
        let mut reader =
            match super::open_with(path, |path| os::status(path).about(path).map(|_| super::absolute_file(path)))? {
                Served::Real(path) => return Ok(Self { path, _copy: None }),
                Served::Packed(reader) => reader?,
            };
        let spelled = name::forward_slashes(path);
        let leaf = name::split_last(&spelled).1;
        if !os::is_plain_name(leaf) {
            return Err(Error::invalid(path, "a real file cannot have this name"));
        }
        let directory = CopyDirectory::get().about(path)?;
        let dir = tempfile::Builder::new().prefix("").tempdir_in(&directory.dir).about(path)?;
        let target = dir.path().join(os::path_of(leaf));
        let in_memory = match reader.member().is_secret() {
            #[cfg(target_os = "linux")]
            true => {
                let file = nameless_copy(&mut reader, path)?;
                os::name_nameless_file(&file, &target).about(path)?;
                Some(file)
            }
            _ => {
                check_disk_allowed(&reader, path)?;
                os::check_size_limit(reader.size()).about(path)?;
                File::create_new(&target).and_then(|mut file| reader.copy_to(&mut file)).about(path)?;
                None
            }
        };
        let copy = NamedCopy { dir: dir.keep(), parent: directory, _in_memory: in_memory };
        Ok(Self { path: os::bytes_of(&target).into(), _copy: Some(copy) })
    }

    /// The path.
    pub fn as_bytes(&self) -> &[u8] {
        &self.path
    }
}

impl Drop for NamedCopy {
    fn drop(&mut self) {
        if self.parent.is_ours() {
            let _ = fs::remove_dir_all(&self.dir);
        }
    }
}
