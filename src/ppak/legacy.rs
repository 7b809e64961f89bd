//! The command lines of `tadsrsc` and `t3res`. Options there govern the items after them, so clap cannot parse them.

use crate::Outcome;
use crate::bundle::{self, Added, Item};
use crate::cli::Path;
use crate::output::{Output, complain};
use ppfile::error::Context;
use ppfile::formats::tads::{Bundle, Edit, Generation, Payload, Piece};
use ppfile::name::{self, Shown};
use ppfile::os::{self, Kind};
use ppfile::{Error, Result};

const USAGE: &str =
    "usage: tadsrsc|t3res [-create] FILE [-add|-replace|-delete|-type html|xfcn|-recurse|-norecurse|ITEM|@LIST]...";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Add,
    Replace,
    Delete,
}

/// An item, with the options that were in force.
#[derive(Clone)]
struct Order {
    operation: Operation,
    is_function: bool,
    recurse: bool,
    item: Vec<u8>,
}

/// The arguments, with each `@LIST` replaced by its lines.
fn with_lists(arguments: &[Path]) -> Result<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    for argument in arguments {
        let Some(list) = argument.strip_prefix(b"@") else {
            words.push(argument.to_vec());
            continue;
        };
        let bytes = std::fs::read(os::path_of(list)).about(list)?;
        // What is not Unicode is names in whatever encoding the file system has.
        let decoded = ppfile::resources::text::decode(&bytes, false);
        let lines = decoded.as_deref().map_or(&bytes[..], str::as_bytes).split(|byte| b"\r\n".contains(byte));
        for line in lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
            match line.split_at_checked(6).filter(|(option, _)| option.eq_ignore_ascii_case(b"-type ")) {
                Some((option, value)) => words.extend([option, value].map(|word| word.trim_ascii().to_vec())),
                None => words.push(line.into()),
            }
        }
    }
    Ok(words)
}

/// Whether to create the file, its name, and the orders; or what is wrong with the call.
fn parse(tool: Generation, words: Vec<Vec<u8>>) -> std::result::Result<(bool, Vec<u8>, Vec<Order>), String> {
    let mut state = Order {
        operation: Operation::Replace,
        is_function: false,
        recurse: tool == Generation::Tads3,
        item: Vec::new(),
    };
    let (mut creates, mut file, mut orders, mut words) = (false, None, Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        match &word.to_ascii_lowercase()[..] {
            b"-create" if file.is_none() => creates = true,
            // What t3res adds always wins over what was there.
            b"-add" if tool == Generation::Tads2 => state.operation = Operation::Add,
            b"-add" | b"-replace" => state.operation = Operation::Replace,
            b"-delete" => state.operation = Operation::Delete,
            b"-recurse" => state.recurse = true,
            b"-norecurse" => state.recurse = false,
            b"-type" => match words.next().map(|kind| kind.to_ascii_lowercase()).as_deref() {
                Some(kind @ (b"html" | b"xfcn")) => state.is_function = kind == b"xfcn",
                _ => return Err("-type takes html or xfcn".into()),
            },
            [b'-', ..] => return Err(format!("{} is not an option here", Shown(&word))),
            _ if file.is_none() => file = Some(word),
            _ => orders.push(Order { item: word, ..state.clone() }),
        }
    }
    Ok((creates, file.ok_or("no file is named")?, orders))
}

pub fn run(tool: Generation, arguments: &[Path], out: &mut Output) -> Result<Outcome> {
    let (creates, mut file, orders) = match parse(tool, with_lists(arguments)?) {
        Ok(call) => call,
        Err(cause) => {
            complain(format_args!("{cause}\n{USAGE}"));
            return Ok(Outcome::WrongCall);
        }
    };
    if name::stem_and_suffix(name::split_last(&file).1).is_none() {
        match tool {
            Generation::Tads2 => file.extend(b".gam"),
            Generation::Tads3 if !creates && os::status(&file).is_err() => file.extend(b".t3"),
            Generation::Tads3 => {}
        }
    }
    if !creates && orders.is_empty() {
        return list(&bundle::open(&file)?, out).map(|()| Outcome::Success);
    }
    let edit = if creates { bundle::create(&file, tool) } else { Edit::of(bundle::open(&file)?) }?;
    let mut run = Run { tool, file, edit, added: Added::default(), lines: Vec::new() };
    orders.iter().try_for_each(|order| run.carry_out(order))?;
    run.edit.write()?;
    run.lines.iter().try_for_each(|line| out.line(line)).map(|()| Outcome::Success)
}

struct Run {
    tool: Generation,
    file: Vec<u8>,
    edit: Edit,
    added: Added,
    lines: Vec<String>,
}

impl Run {
    fn carry_out(&mut self, order: &Order) -> Result<()> {
        let (path, name) = bundle::split_item(&order.item);
        let expand = || bundle::expand(&path, &name, order.recurse, &self.file);
        match order.operation {
            Operation::Delete if os::status(&path).is_ok_and(|status| status.kind == Kind::Directory) => {
                expand()?.iter().for_each(|item| self.delete(&item.name, order.is_function));
            }
            Operation::Delete => self.delete(&name, order.is_function),
            _ => expand()?.into_iter().try_for_each(|item| self.add(item, order))?,
        }
        Ok(())
    }

    fn note(&mut self, verb: &str, name: &[u8], is_function: bool) {
        self.lines.push(format!(". {verb} {} ({})", Shown(name), if is_function { "XFCN" } else { "HTML" }));
    }

    fn warn(&self, name: &[u8], cause: &'static str) {
        complain(format_args!("warning: {}", Error::invalid(&self.file, cause).in_member(name)));
    }

    fn delete(&mut self, name: &[u8], is_function: bool) {
        if self.edit.remove(name, is_function) {
            self.note("deleting", name, is_function)
        } else {
            self.warn(name, "no such resource to delete")
        }
    }

    fn add(&mut self, item: Item, order: &Order) -> Result<()> {
        let (is_repeat, exists) =
            (self.added.note(&item, &self.file)?.is_some(), self.edit.contains(&item.name, order.is_function));
        // Of a name that is given twice, tadsrsc keeps the first and t3res the last.
        if exists && (order.operation == Operation::Add || (is_repeat && self.tool == Generation::Tads2)) {
            self.warn(&item.name, "it is already there, and is kept");
            return Ok(());
        }
        match self.tool {
            Generation::Tads2 => self.note(if exists { "replacing" } else { "adding" }, &item.name, order.is_function),
            Generation::Tads3 => self.lines.push(format!("+ {} ({})", Shown(&item.path), Shown(&item.name))),
        }
        self.edit.insert(&item.name, order.is_function, Piece::File(item.path, item.size))
    }
}

fn list(bundle: &Bundle, out: &mut Output) -> Result<()> {
    out.line(format_args!("ppak {}\nResources of a TADS file\n", env!("CARGO_PKG_VERSION")))?;
    out.line(format_args!("File type:     TADS {} file", if bundle.is_game { "game" } else { "resource" }))?;
    out.line(format_args!("Date compiled: {}\n", Shown(bundle.timestamp.as_bytes())))?;
    if bundle.functions.is_empty() && bundle.resources.is_empty() {
        return out.line("No user resources found.");
    }
    out.line(format_args!("Type   Size       Name\n{:-<58}", ""))?;
    let functions = bundle.functions.iter().map(|(name, code)| ("XFCN", code.end - code.start, name));
    let resources = bundle.resources.iter().map(|resource| match &resource.payload {
        Payload::Stored(place) => ("HTML", place.end - place.start, &resource.name),
        Payload::Link(_) => ("LINK", 0, &resource.name),
    });
    functions
        .chain(resources)
        .try_for_each(|(kind, size, name)| out.line(format_args!("{kind}   {size:8}   {}", Shown(name))))
}
