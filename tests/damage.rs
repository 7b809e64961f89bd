//! Damaged `.tre` archives, failing disks and killed processes.

mod common;

use common::*;
use ppfile::formats::tre::cipher;
use ppfile::source::Source;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const KEY: &[u8] = b"0123456789abcdef0123456789abcdef";

/// A game with `small` small files and one of `large` bytes.
fn game(small: u64, large: usize) -> (Place, Files) {
    let (place, mut game) = (Place::new(), files([("large", &sample(0, large))]));
    game.extend(
        (0..small).map(|number| (format!("dir{}/file{number}", number % 3), sample(number, number as usize * 7 % 400))),
    );
    place.put_all("game", &game);
    place.put("key", KEY);
    ppfile::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, cipher::builtin(KEY).unwrap())).unwrap();
    (place, game)
}

fn packed(place: &Place, options: &str) -> Vec<u8> {
    place.ok(&format!("ppak pack {options} game.tre game"));
    place.get("game.tre")
}

fn scramble(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte ^= 0xa5);
}

/// Counts the files that read. One that does not must fail with EIO, having given only right bytes.
fn readable(source: &Arc<dyn Source>, game: &Files) -> usize {
    let Ok(archive) = ppfile::formats::open(source, &ppfile::vfs::options()) else { return 0 };
    let is_whole = |(name, expected): &(&String, &Vec<u8>)| {
        let mut got = Vec::new();
        let outcome = reader(&archive, name)
            .and_then(|mut reader| reader.copy_to(&mut got).map_err(|error| ppfile::Error::io("", error)));
        assert!(expected.starts_with(&got), "{name} gave a wrong byte");
        outcome
            .inspect(|()| assert_eq!(got.len(), expected.len()))
            .inspect_err(|error| assert_eq!(error.errno(), libc::EIO, "{error}"))
            .is_ok()
    };
    game.iter().filter(is_whole).count()
}

#[test]
fn ten_thousand_corruptions_give_no_wrong_byte() {
    let (place, game) = game(60, 70_000);
    let archives = ["", "--store", "--fast", "--key-file key", "--parity 20"].map(|options| packed(&place, options));
    let mut hurt = 0;
    for seed in 0..10_000 {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), archives[seed as usize % 5].clone());
        for _ in 0..random.usize(1..4) {
            let (at, most) = (random.usize(..bytes.len()), 1 << random.usize(..14));
            let (from, len) = (random.usize(..bytes.len()), random.usize(1..=most).min(bytes.len() - at));
            match random.u8(..5) {
                0 => bytes[at] ^= 1 << random.u8(..8),
                1 => bytes[at..at + len].fill(0),
                2 => random.fill(&mut bytes[at..at + len]),
                3 => bytes.copy_within(from.saturating_sub(len)..from, at),
                _ => bytes.truncate(at + 1),
            }
        }
        hurt += usize::from(readable(&source(&bytes), &game) < game.len());
    }
    assert!((3000..9000).contains(&hurt), "{hurt}");
}

#[test]
fn either_end_and_either_index_can_be_lost() {
    for (small, large) in [(0, 0), (1, 10), (300, 200_000)] {
        let (place, game) = game(small, large);
        for options in ["--store", "--key-file key"] {
            let whole = packed(&place, options);
            let index = u32::from_le_bytes(whole[36..40].try_into().unwrap()) as usize;
            let second = whole.len() - 64 - index;
            // In the tiny archives, the first 4 KiB hold the one file that is not empty.
            let lost_in_front = usize::from(large == 10);
            for (range, lost) in [
                (0..4096, lost_in_front),
                (whole.len() - 4096..whole.len(), 0),
                (64..64 + index, 0),
                (second..second + index, 0),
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
        let (burst, mut random) = (whole.len() * percent / 200, fastrand::Rng::with_seed(percent as u64));
        let starts = [0, whole.len() - burst].into_iter().chain((0..6).map(|_| random.usize(..whole.len() - burst)));
        let mut cases: Vec<_> = starts.map(|start| Vec::from_iter(Some(start..start + burst))).collect();
        cases.push((0..burst / 8192).map(|_| random.usize(..whole.len() / 512) * 512).map(|at| at..at + 512).collect());
        for ranges in cases {
            let mut bytes = whole.clone();
            ranges.iter().for_each(|range| bytes[range.clone()].fill(0x55));
            assert_eq!(readable(&source(&bytes), &game), game.len(), "{percent}%, {ranges:?}");
            place.put("hurt.tre", bytes);
            place.exits(1, "ppak verify hurt.tre");
            place.ok("ppak repair hurt.tre; cmp hurt.tre game.tre; ppak verify hurt.tre");
        }
    }
}

#[test]
fn verify_notices_every_byte() {
    let (place, _) = game(2, 100);
    let whole = packed(&place, "--parity 1");
    for at in (0..whole.len()).step_by(13) {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        assert!(
            !ppfile::formats::tre::Volume::find(&source(&bytes)).unwrap().unwrap().audit().faults.is_empty(),
            "{at}"
        );
    }
}

#[test]
fn what_cannot_be_repaired_is_named_left_alone_and_salvaged() {
    let (place, mut game) = game(30, 500_000);
    let whole = packed(&place, "--store --name Cave --parity 2 --key-file key");
    game.remove("large");
    let mut bytes = whole.clone();
    scramble(&mut bytes[100_000..300_000]);
    for bytes in [&bytes[..], &whole[..200_000]] {
        place.put("hurt.tre", bytes);
        let damaged = &place.json("ppak verify --json --key-file key hurt.tre")["damaged"];
        assert_eq!((damaged.as_array().unwrap().len(), &damaged[0]["name"]), (1, &"large".into()));
        place.fails("ppak repair --key-file key hurt.tre", &["lost: large", "left as it is"]);
        place.ok("ppak repair --key-file key --salvage saved.tre hurt.tre");
        assert!(place.get("hurt.tre") == bytes && place.members("saved.tre") == game);
        says(&place.ok("ppak info --key-file key saved.tre"), &["name: Cave", "cipher: 1"]);
    }
    // A download that was cut off after the data loses nothing.
    place.put("hurt.tre", &whole[..515_000]);
    place.ok("ppak repair --key-file key hurt.tre; cmp hurt.tre game.tre");
    assert_eq!(place.names(""), ["game", "game.tre", "hurt.tre", "key", "saved.tre"]);
}

#[test]
fn encrypted_blocks_cannot_change_places() {
    let (builtin, mut data, mut tag) = (cipher::builtin(KEY).unwrap(), *b"block", [0; 16]);
    let place = |nonce| cipher::Place { part: cipher::Part::Data, block: 0, nonce: [nonce; 24] };
    assert!(builtin.encrypt(&place(1), &mut data, &mut tag));
    assert!(!builtin.decrypt(&place(2), &mut data.clone(), &tag));
    assert!(builtin.decrypt(&place(1), &mut data, &tag) && &data == b"block");
}

/// Fails the read that finds the count at 0.
struct Flaky(Arc<dyn Source>, AtomicI64);

impl Source for Flaky {
    fn name(&self) -> &[u8] {
        b"flaky"
    }

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_into<'a>(&self, offset: u64, into: &'a mut ppfile::os::Output) -> ppfile::Result<&'a mut [u8]> {
        if self.1.fetch_sub(1, Relaxed) == 0 {
            Err(ppfile::Error::os(libc::EIO, "flaky"))
        } else {
            self.0.read_into(offset, into)
        }
    }
}

#[test]
fn a_tre_gets_past_any_one_failed_read() {
    let (place, game) = game(60, 600_000);
    let bytes = source(&packed(&place, "--store"));
    for nth in 0.. {
        let flaky = Arc::new(Flaky(bytes.clone(), nth.into()));
        assert_eq!(readable(&(flaky.clone() as _), &game), game.len(), "read {nth}");
        if flaky.1.load(Relaxed) >= 0 {
            return assert!(nth > 60);
        }
    }
}

/// Each writing command, with a failure or a kill at each of its system calls on files.
#[test]
#[ignore = "needs strace"]
fn a_failure_or_a_kill_at_any_point_loses_nothing() {
    let (place, _) = game(3, 20_000);
    let mut hurt = packed(&place, "--parity 10");
    scramble(&mut hurt[5000..5100]);
    let (story, script) =
        (std::fs::read(project("tests/data/tads/embedded.t3")).unwrap(), b"puts 1\n__END__\n--- {}\n");
    let commands = [
        ("pack --parity 10 old game", &hurt[..]),
        ("repair old", &hurt),
        ("add old game", &story),
        ("rm old title.png", &story),
        ("embed old game", script),
        ("append old game.tre", script),
    ];
    for (command, old) in commands {
        let run = |strace: &str| {
            place.put("old", old);
            let output = place.run(&format!("SOURCE_DATE_EPOCH=1 strace -f -o log {strace} ppak {command}"));
            (output.status.success(), place.get("old"), String::from_utf8(place.get("log")).unwrap())
        };
        let (true, new, log) = run("") else { panic!("{command}") };
        assert!(new != old);
        for call in ["read", "pread64", "write", "pwrite64", "fsync", "rename"] {
            for nth in 1..=log.matches(&format!(" {call}(")).count() {
                for fault in ["error=EIO", "signal=KILL"] {
                    let (succeeded, left, _) = run(&format!("-e inject={call}:{fault}:when={nth}"));
                    assert!(left == new || (left == old && !succeeded), "{command}: {fault} at {call} {nth}");
                    let litter = place.ok("find . -name '.ppak-*' -print -delete");
                    assert!(litter.is_empty() || fault == "signal=KILL", "{command}: {fault} at {call} {nth}");
                }
            }
        }
    }
}

#[test]
fn a_full_disk_leaves_the_old_archive() {
    let (place, _) = game(3, 200_000);
    let old = packed(&place, "");
    place.fails("trap '' XFSZ; ulimit -f 64; ppak pack --store game.tre game", &["game.tre: File too large"]);
    assert!(place.get("game.tre") == old && place.names("") == ["game", "game.tre", "key"]);
}
