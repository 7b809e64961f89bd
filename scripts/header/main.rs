//! Prints `include/ppfile.h`. `make header` writes it, and `make test` fails while the committed one differs.

use cbindgen::{Builder, Config, DocumentationStyle, Language, Layout, Style};
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let mut config = Config {
        language: Language::C,
        header: Some(include_str!("preamble.h").trim_end().into()),
        trailer: Some(include_str!("inline.h").trim_end().into()),
        no_includes: true,
        cpp_compat: true,
        usize_is_size_t: true,
        style: Style::Both,
        documentation_style: DocumentationStyle::Doxy,
        line_length: 120,
        ..Config::default()
    };
    config.function.args = Layout::Auto;
    config.export.rename.insert("dirent".into(), "struct dirent".into());
    config.export.exclude = ["dirent", "struct dirent", "MOST_BYTES"].map(String::from).into();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/ffi/mod.rs");
    let mut header = Vec::new();
    Builder::new().with_config(config).with_src(source).generate()?.write(&mut header);
    // C89 has no such comments.
    print!(
        "{}",
        String::from_utf8(header)?.replace("// __cplusplus", "/* __cplusplus */").replace("  // extern \"C\"", "")
    );
    Ok(())
}
