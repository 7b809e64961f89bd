#![no_main]

use ppfile::resources::tetragon::Manager;
use ppfile::resources::{Options, ResourceSet};

// The input is three files with the byte 1 between them.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(3, |&byte| byte == 1);
    let index = ppfile_fuzz::file("resources.xml", parts.next().unwrap_or_default());
    ppfile_fuzz::file("a.xml", parts.next().unwrap_or_default());
    ppfile_fuzz::file("b.xml", parts.next().unwrap_or_default());
    if let Ok(ResourceSet::Tetragon(manager)) = ResourceSet::open(&index, &Options::default()) {
        releases_undo_acquires(&manager);
        manager.check();
    }
});

fn releases_undo_acquires(manager: &Manager) {
    let ids: Vec<_> = (0..).map_while(|index| manager.name_at(index)).map(|id| id.to_bytes()).collect();
    let counts = || ids.iter().map(|id| manager.refcount(id)).collect::<Vec<_>>();
    let before = counts();
    let acquired: Vec<_> = ids.iter().filter(|id| manager.acquire(id).is_ok()).collect();
    for reference in ids.iter().flat_map(|id| manager.references(id).unwrap_or_default()) {
        let _ = manager.follow(reference.text.as_bytes());
        let _ = manager.text(reference.text.as_bytes());
    }
    for id in acquired {
        manager.release(id).unwrap();
    }
    assert_eq!(counts(), before);
}
