//! `pack`.

use crate::cli::{Keys, Pack};
use crate::keys::Chosen;
use crate::output::{Output, Progress, count, text};
use ppfile::error::Context;
use ppfile::formats::tre::{Compression, Metadata, Settings};
use ppfile::name::Shown;
use ppfile::pack::{self, Input, Options, Patterns};
use ppfile::{Result, os};
use serde_json::json;

/// Repacking a `.tre` keeps its metadata, except for what the command line changes.
fn metadata(arguments: &Pack, input: &Input) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    if let Input::Archive(archive) = input
        && archive.format() == "tre"
    {
        archive.properties().iter().try_for_each(|(key, value)| metadata.set(key, value))?;
    }
    let texts = [("name", &arguments.name), ("version", &arguments.game_version), ("copyright", &arguments.copyright)];
    let pairs = arguments.meta.iter().map(|(key, value)| (key.as_str(), value));
    pairs
        .chain(texts.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?))))
        .try_for_each(|(key, value)| metadata.set(key, value))?;
    metadata.requires = arguments.requires.unwrap_or(metadata.requires);
    metadata.recommends = arguments.recommends.unwrap_or(metadata.recommends).max(metadata.requires);
    Ok(metadata)
}

pub fn run(arguments: &Pack, cipher: Chosen, keys: &Keys, out: &mut Output) -> Result<()> {
    let input = Input::at(&arguments.input)?;
    let compression = match (arguments.fast, arguments.best) {
        (true, _) => Compression::Fast,
        (_, true) => Compression::Best,
        _ => Compression::Default,
    };
    let options = Options {
        settings: Settings {
            metadata: metadata(arguments, &input)?,
            compression,
            parity_percent: arguments.parity,
            cipher,
        },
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
    let packed = pack::pack(archive, input, options, &progress);
    let (warnings, (files, bytes)) = (progress.finish(), packed?);
    let size = os::status(archive).about(archive)?.size;
    out.line(format_args!("{}: {}, {} in {size}", Shown(archive), count(files, "file"), count(bytes, "byte")))?;
    out.report(
        || json!({ "archive": text(archive), "files": files, "bytes": bytes, "size": size, "warnings": warnings }),
    )
}
