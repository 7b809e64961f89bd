//! `ppak`, run as its users run it.

#[path = "../common/mod.rs"]
mod common;
mod extracting;
mod keys;
mod packing;
mod reports;
mod safety;
mod single_file;
mod updates;

use common::*;

/// A place with the directory `game`, and that directory's files.
fn game() -> (Place, Files) {
    let place = Place::new();
    let text = sample(1, 1_300_000);
    let game =
        files([("a.txt", b"alpha"), ("art/big.raw", &text), ("art/deep/empty", b""), ("sound/x.ogg", &text[..9000])]);
    place.put_all("game", &game);
    place.ok("mkdir game/void");
    (place, game)
}

/// A place with a directory `game` of one file, and `game.tre`, which is packed from it.
fn small_game() -> Place {
    let place = Place::new();
    place.put("game/a.txt", "alpha");
    place.ok("ppak pack game.tre game");
    place
}
