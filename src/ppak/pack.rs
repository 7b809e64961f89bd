//! `pack`.

use crate::cli::{Keys, Pack};
use crate::keys::Chosen;
use crate::output::{Output, Progress, count, text};
use ppfile::error::Context;
use ppfile::formats::tre::Compression;
use ppfile::name::Shown;
use ppfile::pack::{self, Input, Options, Patterns};
use ppfile::{Result, os};
use serde_json::json;

/// The header's fields that the command line sets.
fn metadata(arguments: &Pack) -> Vec<(String, String)> {
    let fields = [
        ("name", arguments.name.clone()),
        ("version", arguments.game_version.clone()),
        ("copyright", arguments.copyright.clone()),
        ("requires", arguments.requires.map(|version| version.to_string())),
        ("recommends", arguments.recommends.map(|version| version.to_string())),
    ];
    let mut pairs = arguments.meta.clone();
    pairs.extend(fields.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
    pairs
}

pub fn run(arguments: &Pack, cipher: Chosen, keys: &Keys, out: &mut Output) -> Result<()> {
    let input = Input::at(&arguments.input)?;
    let compression = match (arguments.fast, arguments.best) {
        (true, _) => Compression::Fast,
        (_, true) => Compression::Best,
        _ => Compression::Default,
    };
    let options = Options {
        metadata: metadata(arguments),
        compression,
        parity_percent: Some(arguments.parity).filter(|&percent| percent > 0),
        cipher,
        decrypt: false,
        force: false,
        store: arguments.store,
        compress: Patterns::new(&arguments.compress)?,
        no_compress: Patterns::new(&arguments.no_compress)?,
        encrypt: Patterns::new(&arguments.encrypt)?,
        exclude: Patterns::new(&arguments.exclude)?,
        never: keys.key_file.iter().map(|path| path.to_vec()).collect(),
    };
    write(&arguments.archive, &input, &options, out)
}

/// Packs, and reports on it.
pub fn write(archive: &[u8], input: &Input, options: &Options, out: &mut Output) -> Result<()> {
    let progress = Progress::new();
    let packed = pack::pack(archive, std::slice::from_ref(input), options, &progress);
    let (warnings, pack::Totals { files, bytes, .. }) = (progress.finish(), packed?);
    let size = os::status(archive).about(archive)?.size;
    out.line(format_args!("{}: {}, {} in {size}", Shown(archive), count(files, "file"), count(bytes, "byte")))?;
    out.report(
        || json!({ "archive": text(archive), "files": files, "bytes": bytes, "size": size, "warnings": warnings }),
    )
}
