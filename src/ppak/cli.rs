//! The command line.

use clap::builder::{OsStringValueParser, TypedValueParser, ValueParserFactory};
use clap::{Args, Parser, Subcommand, ValueHint};
use ppfile::formats::encoding::NameEncoding;
use ppfile::formats::tre::Version;
use ppfile::pack::Patterns;
use std::ffi::OsString;

/// An argument as the library wants paths: bytes, with forward slashes on Windows.
#[derive(Clone, Debug)]
pub struct Path(Vec<u8>);

impl std::ops::Deref for Path {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl ValueParserFactory for Path {
    type Parser = clap::builder::MapValueParser<OsStringValueParser, fn(OsString) -> Self>;

    fn value_parser() -> Self::Parser {
        OsStringValueParser::new().map(|text| Self(ppfile::os::bytes_of(text.as_ref()).into()))
    }
}

fn pattern(text: &str) -> ppfile::Result<String> {
    Patterns::new([text])?;
    Ok(text.into())
}

fn encoding(label: &str) -> ppfile::Result<String> {
    NameEncoding::for_label(label.as_bytes())?;
    Ok(label.into())
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected two parts with = between them")?;
    Ok((key.into(), value.into()))
}

fn identifier(text: &str) -> Result<String, &'static str> {
    let starts_well = text.starts_with(|first: char| !first.is_ascii_digit());
    let is_one_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if starts_well && is_one_word { Ok(text.into()) } else { Err("not a C identifier") }
}

/// Builds, inspects and repairs archives for ppfile
///
/// Every command that reads takes .tre, ZIP, 7z, tar, ISO 9660, Blorb, Doom WAD, Build GRP, Quake PAK, Descent HOG
/// and MVL, SLB, VDF, TADS games and resource files, and Ruby scripts with assets. Every command that writes replaces
/// only a file of the kind that it writes, and leaves the old file whole if it fails. Exit status: 0 success,
/// 1 failure, 2 wrong call.
#[derive(Parser)]
#[command(name = "ppak", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Report as JSON
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    /// Replace a file of another kind, or one whose owner cannot be kept; a key is never replaced
    #[arg(long, global = true, display_order = 900)]
    pub force: bool,
    #[command(flatten)]
    pub keys: Keys,
}

#[derive(Args)]
pub struct Keys {
    /// A key of 32 bytes; reading tries each, and packing encrypts with the last
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, display_order = 901)]
    pub key_file: Vec<Path>,
    /// A shared library with your own cipher, which is given each key file's content
    #[arg(long, global = true, value_name = "LIBRARY", value_hint = ValueHint::FilePath, display_order = 902)]
    pub cipher: Option<Path>,
    /// Passwords for ZIP and 7z archives, one on each line
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, display_order = 903)]
    pub password_file: Vec<Path>,
    /// The encoding of names that are not UTF-8, such as shift_jis [default: $PPFILE_NAME_ENCODING, or cp437]
    #[arg(long, global = true, value_name = "LABEL", value_parser = encoding, display_order = 904)]
    pub name_encoding: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Pack a directory, or another archive and its patches, into a .tre
    Pack(Box<Pack>),
    /// Write a patch: a .tre that, mounted over OLD, gives NEW
    Diff(Box<Diff>),
    /// Run a program so that it sees into archives
    Run(crate::run::Arguments),
    /// List an archive
    Ls(Ls),
    /// Write one member to standard output
    Cat { archive: Path, name: Path },
    /// Extract an archive into a directory, with its times and permissions
    Extract { archive: Path, dir: Path },
    /// Show an archive's header and totals
    Info { archive: Path },
    /// Check every byte, and name each damaged member
    Verify { archive: Path },
    /// Restore a damaged .tre exactly, or else leave it alone and say what is lost
    Repair {
        archive: Path,
        /// If it cannot be restored, pack what can still be read into this new archive
        #[arg(long, value_name = "NEW_ARCHIVE")]
        salvage: Option<Path>,
    },
    /// Show the layer that serves a path, and those that it shadows
    Which(Which),
    /// Write a new random key; an existing file is never replaced
    Keygen { file: Path },
    /// Append a .tre to a program; one appended earlier is replaced. Sign the program afterwards
    Append(Append),
    /// Write an archive as C source that defines int NAME_mount(const char *dir)
    CSource(CSource),
    /// Add or replace files in a .tre or a TADS file; a missing .rsN, .3rN or .t3r is created
    Add {
        archive: Path,
        /// FILE, FILE=NAME, DIRECTORY or DIRECTORY=PREFIX
        #[arg(required = true, value_name = "ITEM")]
        items: Vec<Path>,
        /// Leave out subdirectories
        #[arg(long)]
        no_recurse: bool,
    },
    /// Delete files from a .tre or a TADS file
    Rm {
        archive: Path,
        #[arg(required = true, value_name = "NAME")]
        names: Vec<Path>,
    },
    /// Take the command line of the TADS 2 tool: [-create] FILE [-add|-replace|-delete|-type html|xfcn|ITEM|@LIST]...
    Tadsrsc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<Path>,
    },
    /// Take the command line of the TADS 3 tool: [-create] FILE [-add|-delete|-recurse|-norecurse|ITEM|@LIST]...
    T3res {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<Path>,
    },
    /// Put a directory's files after a Ruby script's __END__ line
    Embed(Embed),
    /// Report what is wrong with a Tetragon resource tree
    Check {
        index: Path,
        /// Print the graph of references for Graphviz instead; the report goes to standard error
        #[arg(long, conflicts_with = "json")]
        dot: bool,
        /// The locale that translations are held against
        #[arg(long, default_value = "en", value_name = "TAG")]
        default_locale: String,
    },
    /// Print the manual page
    #[command(hide = true)]
    Man,
    /// Print completions for a shell
    #[command(hide = true)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Pack {
    pub archive: Path,
    /// A directory, or an archive in any format; then any patches or overlays, of which later ones win
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<Path>,
    #[command(flatten)]
    pub packing: Packing,
}

#[derive(Args)]
pub struct Diff {
    /// What players have: an archive or a directory
    pub old: Path,
    /// What they are to have: an archive or a directory
    pub new: Path,
    pub patch: Path,
    #[command(flatten)]
    pub packing: Packing,
}

#[derive(Args)]
pub struct Packing {
    /// Compress nothing, except what --compress names
    #[arg(long, group = "effort")]
    pub store: bool,
    /// Use LZ4, which decodes fastest
    #[arg(long, group = "effort")]
    pub fast: bool,
    /// Make the smallest archive, at the cost of packing time and slower seeks
    #[arg(long, group = "effort")]
    pub best: bool,
    /// Use the default compression for a .tre that is packed onto itself, which otherwise keeps its own
    #[arg(long, group = "effort")]
    pub recompress: bool,
    /// Add this share of recovery data [default: that of a .tre that is repacked or replaced, or 0]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    pub parity: Option<u8>,
    /// Leave out what matches, as in .gitignore: '*.psd', 'build/', 'art/**/*.tmp'
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub exclude: Vec<String>,
    /// Compress what matches, and all in it
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub compress: Vec<String>,
    /// Store what matches, and all in it
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub no_compress: Vec<String>,
    /// Encrypt only these files, besides header and index
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub encrypt: Vec<String>,
    /// Write an archive that is not encrypted, even if its input or the file that it replaces is
    #[arg(long, conflicts_with = "encrypt")]
    pub decrypt: bool,
    /// The game's name
    #[arg(long, help_heading = "Metadata")]
    pub name: Option<String>,
    /// The game's version
    #[arg(long, value_name = "VERSION", help_heading = "Metadata")]
    pub game_version: Option<String>,
    /// The copyright notice
    #[arg(long, value_name = "TEXT", help_heading = "Metadata")]
    pub copyright: Option<String>,
    /// A pair of your own
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair, help_heading = "Metadata")]
    pub meta: Vec<(String, String)>,
    /// Make older versions of ppfile refuse the archive
    #[arg(long, value_name = "VERSION", help_heading = "Metadata")]
    pub requires: Option<Version>,
    /// Record the version of ppfile that the game was made for
    #[arg(long, value_name = "VERSION", help_heading = "Metadata")]
    pub recommends: Option<Version>,
}

#[derive(Args)]
pub struct Ls {
    pub archive: Path,
    /// Show attributes (d directory, c compressed, e encrypted), size, stored size and time
    #[arg(short, long)]
    pub long: bool,
    /// List in the archive's own order, not by name; WAD, GRP, HOG and MVL always are
    #[arg(long)]
    pub stored_order: bool,
}

#[derive(Args)]
pub struct Append {
    pub program: Path,
    pub archive: Path,
    /// Write the result here instead
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<Path>,
    /// Mount the archive here whenever the program starts, with no call to ppf_mount_self [default: as before]
    #[arg(long, value_name = "DIR")]
    pub mount: Option<Path>,
    /// Drop the directory that an earlier --mount recorded
    #[arg(long, conflicts_with = "mount")]
    pub no_mount: bool,
    /// Allow an archive that lies in an encrypted one, whose protection it loses
    #[arg(long)]
    pub decrypt: bool,
}

#[derive(Args)]
pub struct CSource {
    pub archive: Path,
    /// The C file. It includes a copy of the archive, which is written to OUTPUT.bin
    pub output: Path,
    /// The start of the function's name, and the name for ppf_unmount
    #[arg(long, default_value = "assets", value_parser = identifier)]
    pub name: String,
    /// Put the bytes into the C file itself, for a compiler with neither .incbin nor #embed
    #[arg(long)]
    pub inline: bool,
    /// Allow an archive that lies in an encrypted one, whose protection it loses
    #[arg(long)]
    pub decrypt: bool,
}

#[derive(Args)]
pub struct Which {
    pub path: Path,
    /// Mount this first, as the program would
    #[arg(long, value_name = "ARCHIVE=DIR", value_parser = pair)]
    pub mount: Vec<(String, String)>,
    /// Ignore case, and let a backslash separate
    #[arg(long)]
    pub dos_paths: bool,
}

#[derive(Args)]
pub struct Embed {
    /// The script, or - to print just the YAML
    pub script: Path,
    pub dir: Path,
    /// Take only the files that match
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub include: Vec<String>,
    /// Leave out what matches
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    pub exclude: Vec<String>,
}
