//! Damaged `.tre` archives, failing disks and killed processes.

mod common;

use common::*;
use ppfile::formats::Archive;
use ppfile::formats::tre::{Volume, cipher};
use ppfile::os::Output;
use ppfile::source::Source;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const KEY: &[u8] = b"0123456789abcdef0123456789abcdef";
const SUPERBLOCK: usize = 64;

/// Puts a game with `small` small files and one of `large` bytes into `game`, and sets the key that is in `key`.
fn game(small: u64, large: usize) -> (Place, Files) {
    let mut game = files([("large", &sample(0, large))]);
    for number in 0..small {
        game.insert(format!("dir{}/file{number}", number % 3), sample(number, number as usize * 7 % 400));
    }
    let place = Place::new();
    place.put_all("game", &game);
    place.put("key", KEY);
    let builtin = cipher::builtin(KEY).unwrap();
    ppfile::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, builtin.clone())).unwrap();
    (place, game)
}

/// Packs `game.tre` anew, and gives its bytes.
fn packed(place: &Place, options: &str) -> Vec<u8> {
    place.ok(&format!("rm -f game.tre; ppak pack {options} game.tre game"));
    place.get("game.tre")
}

fn scramble(bytes: &mut [u8]) {
    for byte in bytes {
        *byte ^= 0xa5;
    }
}

/// A number of 4 bytes in the superblock.
fn field(archive: &[u8], at: usize) -> usize {
    u32::from_le_bytes(archive[at..at + 4].try_into().unwrap()) as usize
}

/// Whether a file reads to its end. One that does not must fail with EIO, having given only right bytes.
fn reads_whole(archive: &Arc<dyn Archive>, name: &str, expected: &[u8]) -> bool {
    let mut got = Vec::new();
    let outcome = reader(archive, name)
        .and_then(|mut reader| reader.copy_to(&mut got).map_err(|error| ppfile::Error::io("", error)));
    assert!(expected.starts_with(&got), "{name} gave a wrong byte");
    match &outcome {
        Ok(()) => assert_eq!(got.len(), expected.len()),
        Err(error) => assert_eq!(error.errno(), libc::EIO, "{error}"),
    }
    outcome.is_ok()
}

/// Counts the files of `game` that read whole from the archive in `source`.
fn readable(source: &Arc<dyn Source>, game: &Files) -> usize {
    let Ok(archive) = ppfile::formats::open(source, &ppfile::vfs::options()) else { return 0 };
    game.iter().filter(|(name, expected)| reads_whole(&archive, name, expected)).count()
}

/// Flips a bit, overwrites up to 8 KiB with zeros, noise or other parts, or cuts off the end.
fn corrupt(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let at = random.usize(..bytes.len());
    let longest = 1 << random.usize(..14);
    let other = random.usize(..bytes.len());
    let len = random.usize(1..=longest).min(bytes.len() - at);
    match random.u8(..5) {
        0 => bytes[at] ^= 1 << random.u8(..8),
        1 => bytes[at..at + len].fill(0),
        2 => random.fill(&mut bytes[at..at + len]),
        3 => bytes.copy_within(other.saturating_sub(len)..other, at),
        _ => bytes.truncate(at + 1),
    }
}

#[test]
fn ten_thousand_corruptions_give_no_wrong_byte() {
    let (place, game) = game(60, 70_000);
    let archives = ["", "--store", "--fast", "--key-file key", "--parity 20"].map(|options| packed(&place, options));
    let mut with_losses = 0;
    for seed in 0..10_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = archives[seed as usize % archives.len()].clone();
        for _ in 0..random.usize(1..4) {
            corrupt(&mut bytes, &mut random);
        }
        if readable(&source(&bytes), &game) < game.len() {
            with_losses += 1;
        }
    }
    assert!((3000..9000).contains(&with_losses), "{with_losses}");
}

#[test]
fn either_end_and_either_index_can_be_lost() {
    for (small, large) in [(0, 0), (1, 10), (300, 200_000)] {
        let (place, game) = game(small, large);
        for options in ["--store", "--key-file key"] {
            let whole = packed(&place, options);
            let index_len = field(&whole, 36);
            let second_end = whole.len() - SUPERBLOCK;
            // In the tiny archives, the first 4 KiB hold the one file that is not empty.
            let lost_in_front = usize::from(large == 10);
            for (range, lost) in [
                (0..4096, lost_in_front),
                (whole.len() - 4096..whole.len(), 0),
                (SUPERBLOCK..SUPERBLOCK + index_len, 0),
                (second_end - index_len..second_end, 0),
            ] {
                let mut bytes = whole.clone();
                scramble(&mut bytes[range.clone()]);
                assert_eq!(readable(&source(&bytes), &game), game.len() - lost, "{small} files, {range:?}");
                place.put("hurt.tre", bytes);
                place.exits(1, "ppak verify --key-file key hurt.tre");
                if lost == 0 {
                    place.ok("ppak repair --key-file key hurt.tre; cmp hurt.tre game.tre");
                }
            }
        }
    }
}

#[test]
fn parity_rebuilds_bursts_and_scattered_sectors_without_the_key() {
    let (place, game) = game(100, 3_000_000);
    for percent in [1, 10, 100] {
        let whole = packed(&place, &format!("--store --key-file key --parity {percent}"));
        let check_survives = |ranges: &[Range<usize>]| {
            let mut bytes = whole.clone();
            for range in ranges {
                bytes[range.clone()].fill(0x55);
            }
            assert_eq!(readable(&source(&bytes), &game), game.len(), "{percent}%, {ranges:?}");
            place.put("hurt.tre", bytes);
            place.exits(1, "ppak verify hurt.tre");
            place.ok("ppak repair hurt.tre; cmp hurt.tre game.tre; ppak verify hurt.tre");
        };

        let mut random = fastrand::Rng::with_seed(percent as u64);
        let burst_len = whole.len() * percent / 200;
        let last_start = whole.len() - burst_len;
        let mut starts = vec![0, last_start];
        starts.extend((0..6).map(|_| random.usize(..last_start)));
        for start in starts {
            let burst = start..start + burst_len;
            check_survives(&[burst]);
        }

        let disk_sectors = (0..burst_len / 8192).map(|_| random.usize(..whole.len() / 512) * 512);
        check_survives(&disk_sectors.map(|at| at..at + 512).collect::<Vec<_>>());
    }
}

/// This makes the two checks that `ppak verify` makes, once for each byte of each archive.
#[test]
fn verify_notices_every_byte() {
    let (place, game) = game(2, 100);
    for options in ["", "--key-file key", "--parity 1"] {
        let mut bytes = packed(&place, options);
        let is_intact = |bytes: &[u8]| {
            let source = source(bytes);
            let audit = Volume::find(&source).unwrap().unwrap().audit();
            audit.faults.is_empty() && readable(&source, &game) == game.len()
        };
        assert!(is_intact(&bytes));
        for at in 0..bytes.len() {
            let bit = 1 << (at % 8);
            bytes[at] ^= bit;
            assert!(!is_intact(&bytes), "byte {at} with {options:?}");
            bytes[at] ^= bit;
        }
    }
}

#[test]
fn what_cannot_be_repaired_is_named_left_alone_and_salvaged() {
    let (place, mut game) = game(30, 500_000);
    let whole = packed(&place, "--store --name Cave --parity 2 --key-file key");
    game.remove("large");
    let mut scrambled = whole.clone();
    scramble(&mut scrambled[100_000..300_000]);
    for bytes in [&scrambled[..], &whole[..200_000]] {
        place.put("hurt.tre", bytes);
        let damaged = &place.json("ppak verify --json --key-file key hurt.tre")["damaged"];
        assert_eq!(damaged.as_array().unwrap().len(), 1);
        assert_eq!(damaged[0]["name"], "large");
        place.fails("ppak repair --key-file key hurt.tre", &["lost: large", "left as it is"]);
        place.ok("ppak repair --key-file key --salvage saved.tre hurt.tre");
        assert!(place.get("hurt.tre") == bytes);
        assert!(place.members("saved.tre") == game);
        says(&place.ok("ppak info --key-file key saved.tre"), &["name: Cave", "cipher: 1"]);
    }
    // A download that was cut off after the data loses nothing.
    place.put("hurt.tre", &whole[..515_000]);
    place.ok("ppak repair --key-file key hurt.tre; cmp hurt.tre game.tre");
    assert_eq!(place.names(""), ["game", "game.tre", "hurt.tre", "key", "saved.tre"]);
}

/// Changes the last 4 of `bytes` so that their CRC-32 becomes `wanted`, which anyone can do without a key.
fn force_checksum(bytes: &mut [u8], wanted: u32) {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    // Running the CRC backwards over 32 bits gives the state that it must have once the last 4 bytes are mixed in.
    let mut state = !wanted;
    for _ in 0..32 {
        state = if state >> 31 == 1 { (state ^ POLYNOMIAL) << 1 | 1 } else { state << 1 };
    }
    let (rest, last) = bytes.split_last_chunk_mut().unwrap();
    *last = (state ^ !crc32fast::hash(rest)).to_le_bytes();
    assert_eq!(crc32fast::hash(bytes), wanted);
}

/// The built-in cipher with 4 more bytes of tag, which it ignores. They let a moved block pass its new place's checksum.
struct WithSlack(Arc<dyn cipher::Cipher>);

impl cipher::Cipher for WithSlack {
    fn tag_len(&self) -> usize {
        20
    }

    fn encrypt(&self, place: &cipher::Place, data: &mut [u8], tag: &mut [u8]) -> bool {
        self.0.encrypt(place, data, &mut tag[..16])
    }

    fn decrypt(&self, place: &cipher::Place, data: &mut [u8], tag: &[u8]) -> bool {
        self.0.decrypt(place, data, &tag[..16])
    }
}

struct Silent;

impl ppfile::pack::Observer for Silent {
    fn warn(&self, _warning: &ppfile::Error) {}
}

#[test]
fn encrypted_blocks_cannot_change_places() {
    const CIPHER_ID: u32 = 256;
    const BLOCK: usize = 32 << 10;
    const SEAL: usize = 4 + 20;
    let cipher = Arc::new(WithSlack(cipher::builtin(KEY).unwrap()));
    ppfile::vfs::change_options(|options| options.ciphers.add(CIPHER_ID, cipher.clone())).unwrap();

    let place = Place::new();
    place.put_all("game", &files([("a", &sample(1, 2 * BLOCK)), ("b", &sample(2, BLOCK))]));
    let [archive, other_archive] = ["one.tre", "two.tre"].map(|name| {
        let options =
            ppfile::pack::Options { cipher: Some((CIPHER_ID, cipher.clone())), store: true, ..Default::default() };
        let input = ppfile::pack::Input::at(&bytes_of(&place.path("game"))).unwrap();
        ppfile::pack::pack(&bytes_of(&place.path(name)), &[input], &options, &Silent).unwrap();
        place.get(name)
    });
    // Before the data lie the header and the one page of the index, each with a seal and a checksum.
    let data_start = SUPERBLOCK + field(&archive, 32) + field(&archive, 36) + 2 * (SEAL + 4);
    let block = |number: usize| data_start + number * (BLOCK + SEAL)..data_start + (number + 1) * (BLOCK + SEAL);
    let read_with_first_block = |moved: &[u8]| {
        let mut bytes = archive.clone();
        bytes[block(0)].copy_from_slice(moved);
        force_checksum(&mut bytes[block(0)], crc32fast::hash(&archive[block(0)]));
        read(&open(&bytes).unwrap(), "a")
    };

    assert!(read_with_first_block(&archive[block(0)]).unwrap() == sample(1, 2 * BLOCK));
    let of_same_file = &archive[block(1)];
    let of_other_file = &archive[block(2)];
    let of_other_archive = &other_archive[block(0)];
    for moved in [of_same_file, of_other_file, of_other_archive] {
        says(&read_with_first_block(moved).unwrap_err().to_string(), &["the cipher rejected a block"]);
    }
}

/// A source of which one read fails.
struct Flaky {
    bytes: Arc<dyn Source>,
    reads_before_failure: AtomicI64,
}

impl Source for Flaky {
    fn name(&self) -> &[u8] {
        b"flaky"
    }

    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> ppfile::Result<&'a mut [u8]> {
        if self.reads_before_failure.fetch_sub(1, Relaxed) == 0 {
            return Err(ppfile::Error::os(libc::EIO, "flaky"));
        }
        self.bytes.read_into(offset, into)
    }
}

#[test]
fn a_tre_gets_past_any_one_failed_read() {
    let (place, game) = game(60, 600_000);
    let bytes = source(&packed(&place, "--store"));
    for nth in 0.. {
        let flaky = Arc::new(Flaky { bytes: bytes.clone(), reads_before_failure: nth.into() });
        assert_eq!(readable(&(flaky.clone() as _), &game), game.len(), "read {nth}");
        let no_read_failed = flaky.reads_before_failure.load(Relaxed) >= 0;
        if no_read_failed {
            assert!(nth > 60);
            break;
        }
    }
}

/// Runs `ppak COMMAND`, which changes the file `old`, with a failure or a kill at each of its system calls on files.
fn check_loses_nothing(place: &Place, command: &str, old: &[u8]) {
    let succeeds_with = |strace_options: &str| {
        place.put("old", old);
        place.run(&format!("SOURCE_DATE_EPOCH=1 strace -f -o log {strace_options} ppak {command}")).status.success()
    };
    assert!(succeeds_with(""), "{command}");
    let new = place.get("old");
    let log = String::from_utf8(place.get("log")).unwrap();
    assert!(new != old);

    for call in ["read", "pread64", "write", "pwrite64", "fsync", "rename"] {
        let count = log.matches(&format!(" {call}(")).count();
        for nth in 1..=count {
            for fault in ["error=EIO", "signal=KILL"] {
                let succeeded = succeeds_with(&format!("-e inject={call}:{fault}:when={nth}"));
                let left = place.get("old");
                assert!(left == new || (left == old && !succeeded), "{command}: {fault} at {call} {nth}");
                let litter = place.ok("find . -name '.ppak-*' -print -delete");
                assert!(litter.is_empty() || fault == "signal=KILL", "{command}: {fault} at {call} {nth}");
            }
        }
    }
}

#[test]
#[ignore = "needs strace"]
fn a_failure_or_a_kill_while_writing_a_tre_loses_nothing() {
    let (place, _) = game(3, 20_000);
    let whole = packed(&place, "--parity 10");
    let mut hurt = whole.clone();
    scramble(&mut hurt[5000..5100]);
    check_loses_nothing(&place, "pack --parity 10 old game", &hurt);
    check_loses_nothing(&place, "repair old", &hurt);
    check_loses_nothing(&place, "rm old large", &whole);
}

#[test]
#[ignore = "needs strace"]
fn a_failure_or_a_kill_while_writing_another_format_loses_nothing() {
    let (place, _) = game(3, 20_000);
    let story = std::fs::read(project("tests/data/tads/embedded.t3")).unwrap();
    check_loses_nothing(&place, "add old game", &story);
    check_loses_nothing(&place, "rm old title.png", &story);
    check_loses_nothing(&place, "embed old game", b"puts 1\n__END__\n--- {}\n");
    packed(&place, "");
    check_loses_nothing(&place, "append old game.tre", &std::fs::read("/bin/true").unwrap());
}

#[test]
fn a_full_disk_leaves_the_old_archive() {
    let (place, _) = game(3, 200_000);
    let old = packed(&place, "");
    place.fails("trap '' XFSZ; ulimit -f 64; ppak pack --store game.tre game", &["game.tre: File too large"]);
    assert!(place.get("game.tre") == old);
    assert_eq!(place.names(""), ["game", "game.tre", "key"]);
}
