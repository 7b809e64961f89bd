//! Making patches, and merging them with their base.

use super::*;
use common::{Files, files, sample};
use ppfile::name::{Case, Query, is_component, join};
use ppfile::os::Kind;
use ppfile::vfs;
use std::collections::BTreeMap;

/// Each path of a tree, with a file's content or `None` for a directory.
type Listing = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

/// Fills `dir` from so few names that two such trees have many in common, also as a file and as a directory.
fn put_random_tree(place: &Place, dir: &str, depth: u32, random: &mut fastrand::Rng) {
    std::fs::create_dir(place.path(dir)).unwrap();
    for name in ["a", "a.b", "A", "b"] {
        let path = format!("{dir}/{name}");
        match random.u8(..4) {
            0 => {}
            1 if depth > 0 => put_random_tree(place, &path, depth - 1, random),
            _ => place.put(&path, ["", "one", "two"][random.usize(..3)]),
        }
    }
}

fn listing(archive: &Arc<dyn Archive>) -> Listing {
    let mut listing = Listing::new();
    let mut visit = |path: &[u8], entry: Result<&Entry>| {
        let content = match entry?.kind {
            Kind::File => Some(common::read(archive, str::from_utf8(path).unwrap())?),
            _ => None,
        };
        listing.insert(path.to_vec(), content);
        Ok(true)
    };
    archive.walk(&mut visit).unwrap();
    listing
}

/// What `patch` gives over `base` where case is ignored, so that a deletion hides more names.
fn over_ignoring_case(base: &Arc<dyn Archive>, patch: &Arc<dyn Archive>) -> Listing {
    let mut tree = listing(base);
    tree.retain(|path, _| !patch.deletes(&Query::new(path, Case::Folded)).unwrap());
    tree.extend(listing(patch));
    tree
}

/// Mounts `layers` in order, and checks that they give `expected`: also that no other path of `base` is left.
fn check_mounted(place: &Place, layers: &[&str], base: &Listing, expected: &Listing) {
    let point = real_path(place, "mounted");
    for layer in layers {
        vfs::mount(&real_path(place, layer), &point).unwrap();
    }
    let mut found = Listing::new();
    let mut dirs = vec![Vec::new()];
    while let Some(dir) = dirs.pop() {
        for entry in vfs::read_dir(&join(&point, &dir)).unwrap().iter().filter(|entry| is_component(&entry.name)) {
            let path = join(&dir, &entry.name).into_owned();
            if entry.kind == Kind::Directory {
                found.insert(path.clone(), None);
                dirs.push(path);
            } else {
                let content = vfs::load(&join(&point, &path)).unwrap().to_vec();
                found.insert(path, Some(content));
            }
        }
    }
    assert_eq!(&found, expected, "{layers:?}");
    for path in base.keys().filter(|path| !expected.contains_key(*path)) {
        assert!(vfs::info(&join(&point, path)).is_err(), "{layers:?}: {}", path.escape_ascii());
    }
    for layer in layers.iter().rev() {
        vfs::unmount(&real_path(place, layer)).unwrap();
    }
}

#[test]
fn random_patches_give_the_new_tree_when_mounted_merged_or_combined() {
    for seed in 0..25 {
        let place = Place::new();
        let mut random = fastrand::Rng::with_seed(seed);
        for version in ["1", "2", "3"] {
            put_random_tree(&place, version, 2, &mut random);
            pack(&place, &format!("v{version}.tre"), &[version]).unwrap();
        }
        diff(&place, "1", "v2.tre", "p2.tre").unwrap();
        diff(&place, "v2.tre", "3", "p3.tre").unwrap();
        pack(&place, "merged.tre", &["1", "p2.tre", "p3.tre"]).unwrap();
        pack(&place, "combined.tre", &["p2.tre", "p3.tre"]).unwrap();

        let [v1, v2, v3, p2, merged, combined] =
            ["v1", "v2", "v3", "p2", "merged", "combined"].map(|name| archive(&place, &format!("{name}.tre")));
        check_mounted(&place, &["v1.tre", "p2.tre"], &listing(&v1), &listing(&v2));
        check_mounted(&place, &["1", "p2.tre", "p3.tre"], &listing(&v1), &listing(&v3));
        check_mounted(&place, &["v1.tre", "combined.tre"], &listing(&v1), &listing(&v3));
        assert_eq!(over_ignoring_case(&v1, &p2), listing(&v2), "seed {seed}");
        assert_eq!(listing(&merged), listing(&v3), "seed {seed}");
        assert!(merged.patch().is_none());
        assert_eq!(merged.identity(), v3.identity());
        assert_eq!(Some(combined.patch().unwrap().base), v1.identity());
        assert_eq!(Some(combined.patch().unwrap().result), v3.identity());
    }
}

/// Three versions of a game, as the directories `1`, `2` and `3`.
fn three_versions() -> Place {
    let place = Place::new();
    let large = sample(1, 300_000);
    place.put_all("1", &files([("large", &large), ("title", b"one"), ("old/a", b"a"), ("old/b", b"b")]));
    place.put_all("2", &files([("large", &large), ("title", b"two")]));
    place.put_all("3", &files([("large", &large), ("title", b"333")]));
    place
}

#[test]
fn a_patch_holds_only_what_changed() {
    let place = three_versions();
    assert_eq!(diff(&place, "1", "2", "patch.tre").unwrap(), Totals { files: 1, bytes: 3, deletions: 1 });
    assert_eq!(place.members("patch.tre"), files([("title", b"two")]));
    assert!(place.get("patch.tre").len() < 6000);

    assert_eq!(diff(&place, "1", "1", "patch.tre").unwrap(), Totals::default());
    assert_eq!(place.members("patch.tre"), Files::new());
}

#[test]
#[cfg(unix)]
fn a_new_executable_bit_is_a_change() {
    let place = three_versions();
    place.ok("cp -r 1 again; chmod +x again/title");
    assert_eq!(diff(&place, "1", "again", "patch.tre").unwrap().files, 1);
    pack(&place, "merged.tre", &["1", "patch.tre"]).unwrap();
    assert!(is_executable(&place, "merged.tre", "title"));
    assert!(!is_executable(&place, "merged.tre", "large"));
}

#[test]
fn a_wrong_base_is_named() {
    let place = three_versions();
    let version = Options { metadata: vec![("version".into(), "2.0".into())], ..Options::default() };
    pack(&place, "v1.tre", &["1"]).unwrap();
    pack_with(&place, "v2.tre", &["2"], &version).unwrap();
    diff(&place, "v1.tre", "v2.tre", "p2.tre").unwrap();
    diff(&place, "v2.tre", "3", "p3.tre").unwrap();

    for inputs in [&["v1.tre", "p3.tre"][..], &["1", "p3.tre"], &["v1.tre", "p2.tre", "p3.tre", "p3.tre"]] {
        refused(pack(&place, "out.tre", inputs), libc::EINVAL, &["p3.tre: wrong base", "v2.tre (version 2.0)"]);
    }
    assert!(!place.path("out.tre").exists());

    // A base that was itself merged is as good as the original.
    pack(&place, "merged.tre", &["v1.tre", "p2.tre"]).unwrap();
    pack(&place, "merged.tre", &["merged.tre", "p3.tre"]).unwrap();
    assert_eq!(place.members("merged.tre")["title"], b"333");
}

#[test]
fn a_patch_never_takes_the_place_of_a_whole_archive() {
    let place = three_versions();
    pack(&place, "v1.tre", &["1"]).unwrap();
    let whole = place.get("v1.tre");
    diff(&place, "1", "2", "patch.tre").unwrap();
    refused(diff(&place, "v1.tre", "2", "v1.tre"), libc::EINVAL, &["another file"]);
    refused(diff(&place, "1", "2", "v1.tre"), libc::EEXIST, &["not a patch"]);
    refused(pack(&place, "v1.tre", &["patch.tre"]), libc::EEXIST, &["not a patch"]);
    refused(diff(&place, "patch.tre", "3", "next.tre"), libc::EINVAL, &["merge it"]);
    assert!(place.get("v1.tre") == whole);
}

#[test]
fn a_patch_for_an_encrypted_archive_is_encrypted() {
    let place = three_versions();
    let protected = Options { cipher: set_key(), parity_percent: Some(5), ..Options::default() };
    pack_with(&place, "v1.tre", &["1"], &protected).unwrap();
    diff(&place, "v1.tre", "2", "patch.tre").unwrap();
    assert!(entry(&place, "patch.tre", "title").encrypted);
    assert_eq!(repacking::parity(&place, "patch.tre"), 5);
}

#[test]
#[ignore = "needs zip"]
fn a_tree_has_one_identity_in_any_format() {
    let place = three_versions();
    place.ok("cd 1; zip -qr ../one.zip .");
    pack(&place, "v1.tre", &["1"]).unwrap();
    assert_eq!(archive(&place, "one.zip").identity(), archive(&place, "v1.tre").identity());
    diff(&place, "one.zip", "2", "patch.tre").unwrap();
    pack(&place, "merged.tre", &["v1.tre", "patch.tre"]).unwrap();
    assert_eq!(place.members("merged.tre").keys().collect::<Vec<_>>(), ["large", "title"]);
}

#[test]
#[ignore = "needs zip"]
fn a_patch_fits_a_zip_of_one_folder_on_the_way_and_no_other() {
    let place = three_versions();
    diff(&place, "1", "2", "patch.tre").unwrap();
    vfs::mount(&real_path(&place, "patch.tre"), &real_path(&place, "data")).unwrap();
    let title_over = |version: &str| {
        place.ok(&format!("cp -r {version} data; zip -qrm new.zip data; mv new.zip data.zip"));
        vfs::load(&real_path(&place, "data/title")).map(|title| title.to_vec())
    };
    assert_eq!(title_over("1").unwrap(), b"two");
    common::says(&title_over("3").unwrap_err().to_string(), &["wrong base"]);
    vfs::unmount(&real_path(&place, "patch.tre")).unwrap();
}
