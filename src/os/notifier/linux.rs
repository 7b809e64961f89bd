//! The kernel's reports of changes to files, directories and mounts: inotify and `/proc/self/mountinfo`.

use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::fs::{Mode, OFlags};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::{Event, Interest, Pending};

/// The `statfs` types of the file systems on which every change passes through this kernel.
const LOCAL_FILE_SYSTEMS: &[u32] = &[
    0x0000_ef53, // ext2, ext3 and ext4
    0x0102_1994, // tmpfs
    0x8584_58f6, // ramfs
    0x9123_683e, // Btrfs
    0x5846_5342, // XFS
    0xf2f5_2010, // F2FS
    0xca45_1a4e, // bcachefs
    0x2fc1_2fc1, // ZFS
    0x794c_7630, // overlayfs
    0x7371_7368, // SquashFS
    0xe0f5_e1e2, // EROFS
    0x0000_9660, // ISO 9660
    0x0000_4d44, // FAT
    0x2011_bab0, // exFAT
    0x7366_746e, // NTFS, by the kernel's own driver
];

/// `fcntl` commands that set and get the signal for `O_ASYNC`. We never turn that on, so the value can serve as a mark.
const F_SETSIG: i32 = 10;
const F_GETSIG: i32 = 11;
const MARK: i32 = 59;

/// How epoll names its two descriptors.
const FILES: u64 = 1;
const MOUNTS: u64 = 2;

/// For how many microseconds the descriptors are taken to be ours after `poll` has shown it. A host cannot close them
/// all and make an epoll instance of its own in that time, since closing the queue waits for a thread of the kernel.
const PROOF_LASTS: u64 = 25;

/// A descriptor that the host may close behind our back, and whose number it may then use for a file of its own.
struct Marked(ManuallyDrop<OwnedFd>);

impl Marked {
    fn new(descriptor: OwnedFd) -> Option<Self> {
        // A program that starts with a standard stream closed must not find ours in its place.
        let descriptor =
            if descriptor.as_raw_fd() < 3 { rustix::io::fcntl_dupfd_cloexec(&descriptor, 3).ok()? } else { descriptor };
        // SAFETY: the command takes a number and touches no memory.
        let is_marked = unsafe { libc::fcntl(descriptor.as_raw_fd(), F_SETSIG, MARK) } == 0;
        is_marked.then(|| Self(ManuallyDrop::new(descriptor)))
    }

    fn is_ours(&self) -> bool {
        // SAFETY: the command takes nothing and touches no memory.
        unsafe { libc::fcntl(self.0.as_raw_fd(), F_GETSIG) == MARK }
    }

    fn borrow(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Drop for Marked {
    fn drop(&mut self) {
        if self.is_ours() {
            // SAFETY: the descriptor is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        }
    }
}

/// A queue of changes. A change is in it by the time that the call which made it has returned.
pub struct Notifier {
    files: Marked,
    mounts: Marked,
    /// An epoll instance on both.
    either: Marked,
    started: Instant,
    /// When `poll` last showed the descriptors to be ours, in microseconds since the start.
    last_proof: AtomicU64,
}

impl Notifier {
    /// Gives `None` if the user has no inotify instance left, or `/proc` is not mounted.
    pub fn start() -> Option<Self> {
        let mounts = rustix::fs::open(c"/proc/self/mountinfo", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()?;
        let files = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let either = Marked::new(epoll::create(epoll::CreateFlags::CLOEXEC).ok()?)?;
        let files = Marked::new(files)?;
        let mounts = Marked::new(mounts)?;
        epoll::add(either.borrow(), files.borrow(), EventData::new_u64(FILES), EventFlags::IN).ok()?;
        epoll::add(either.borrow(), mounts.borrow(), EventData::new_u64(MOUNTS), EventFlags::PRI).ok()?;
        Some(Self { files, mounts, either, started: Instant::now(), last_proof: AtomicU64::new(0) })
    }

    /// Whether changes at `path` would be reported. Those made on another machine, or behind FUSE, are not.
    pub fn can_cover(path: &[u8]) -> bool {
        rustix::fs::statfs(path).is_ok_and(|system| LOCAL_FILE_SYSTEMS.contains(&(system.f_type as u32)))
    }

    /// Starts to report changes at `path`. Gives the number that they will carry, which is one for each inode.
    pub fn watch(&self, path: &[u8], interest: Interest) -> Option<i32> {
        let of_itself = WatchFlags::ATTRIB | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF | WatchFlags::DONT_FOLLOW;
        let of_content = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE;
        let flags = match interest {
            Interest::Names => WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::ONLYDIR,
            Interest::Content => of_content,
            Interest::ContentAndUse => of_content | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE,
        };
        inotify::add_watch(self.files.borrow(), path, flags | of_itself).ok()
    }

    /// Stops reporting the changes that carry `number`.
    pub fn forget(&self, number: i32) {
        let _ = inotify::remove_watch(self.files.borrow(), number);
    }

    /// Asks, in one system call, whether anything has changed.
    pub fn pending(&self) -> Pending {
        let now = self.started.elapsed().as_micros() as u64;
        if now.saturating_sub(self.last_proof.load(Relaxed)) < PROOF_LASTS {
            return self.ask_epoll();
        }
        self.last_proof.store(now, Relaxed);
        self.ask_poll()
    }

    /// This takes half as long as `poll`, but cannot tell our descriptor from one that the host has put in its place.
    fn ask_epoll(&self) -> Pending {
        let mut events = [MaybeUninit::uninit(); 2];
        match epoll::wait(self.either.borrow(), &mut events, Some(&Timespec::default())) {
            Ok(([], _)) => Pending::Nothing,
            Ok(([only], _)) if { only.data }.u64() == FILES && self.files.is_ours() => Pending::Events,
            _ => Pending::Unknown,
        }
    }

    /// `poll` takes nothing from a descriptor that has become the host's. Its answer also shows that ours are still
    /// there: the queue is neither readable nor writable, and the table of mounts is readable alone.
    fn ask_poll(&self) -> Pending {
        let asked = PollFlags::IN | PollFlags::OUT | PollFlags::PRI;
        let mut descriptors = [&self.files, &self.mounts].map(|own| PollFd::from_borrowed_fd(own.borrow(), asked));
        let polled = rustix::io::retry_on_intr(|| rustix::event::poll(&mut descriptors, Some(&Timespec::default())));
        if polled.is_err() || descriptors[1].revents() != PollFlags::IN {
            Pending::Unknown
        } else if descriptors[0].revents().is_empty() {
            Pending::Nothing
        } else if self.files.is_ours() {
            Pending::Events
        } else {
            Pending::Unknown
        }
    }

    /// Empties the queue, giving `handle` each event with the number of its watch. Says whether none was lost.
    pub fn drain(&self, mut handle: impl FnMut(i32, Event)) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 2048];
        let mut reader = inotify::Reader::new(self.files.borrow(), &mut buffer);
        loop {
            let event = match reader.next() {
                Ok(event) => event,
                Err(error) => return error == rustix::io::Errno::AGAIN,
            };
            let flags = event.events();
            match event.file_name() {
                _ if flags.contains(ReadFlags::QUEUE_OVERFLOW) => return false,
                // A file in the directory has had its times or its mode changed. If that matters, it has its own watch.
                Some(_) if flags.contains(ReadFlags::ATTRIB) => {}
                Some(name) => handle(event.wd(), Event::Name(name.to_bytes())),
                None if flags.contains(ReadFlags::OPEN) => handle(event.wd(), Event::Opened),
                None if flags.intersects(ReadFlags::CLOSE_WRITE | ReadFlags::CLOSE_NOWRITE) => {
                    handle(event.wd(), Event::Closed);
                }
                None => handle(event.wd(), Event::Changed),
            }
        }
    }
}
