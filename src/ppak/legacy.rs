//! The command lines of `tadsrsc` and `t3res`. Options there govern the items after them, so clap cannot parse them.

use crate::Outcome;
use crate::cli::Path;
use crate::guard::Guard;
use crate::items::{self, Item};
use crate::output::{Output, complain, warn};
use crate::tads::{self, Added};
use ppfile::error::Context;
use ppfile::formats::tads::{Bundle, Edit, Generation, Payload, Piece};
use ppfile::name::{self, Shown};
use ppfile::{Error, Result, os};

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

/// A whole command line.
struct Call {
    creates: bool,
    file: Vec<u8>,
    orders: Vec<Order>,
}

/// The arguments, with each `@LIST` replaced by the words in that file.
fn expand_lists(arguments: &[Path]) -> Result<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    for argument in arguments {
        match argument.strip_prefix(b"@") {
            Some(list) => words.extend(read_list(list)?),
            None => words.push(argument.to_vec()),
        }
    }
    Ok(words)
}

/// Each line is one word, except that `-type` may have its value on the same line.
fn read_list(path: &[u8]) -> Result<Vec<Vec<u8>>> {
    let bytes = std::fs::read(os::path_of(path)).about(path)?;
    // What is not Unicode is names in whatever encoding the file system has.
    let decoded = ppfile::resources::text::decode(&bytes, false);
    let text = decoded.as_deref().map_or(&bytes[..], str::as_bytes);
    let mut words = Vec::new();
    for line in text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii) {
        if line.to_ascii_lowercase().starts_with(b"-type ") {
            words.push(b"-type".to_vec());
            words.push(line["-type ".len()..].trim_ascii().to_vec());
        } else if !line.is_empty() {
            words.push(line.to_vec());
        }
    }
    Ok(words)
}

/// Fails with what is wrong with the call.
fn parse(tool: Generation, words: Vec<Vec<u8>>) -> std::result::Result<Call, String> {
    let recurse = tool == Generation::Tads3;
    let mut in_force = Order { operation: Operation::Replace, is_function: false, recurse, item: Vec::new() };
    let mut creates = false;
    let mut file = None;
    let mut orders = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        match &word.to_ascii_lowercase()[..] {
            b"-create" if file.is_none() => creates = true,
            // What t3res adds always wins over what was there.
            b"-add" if tool == Generation::Tads2 => in_force.operation = Operation::Add,
            b"-add" | b"-replace" => in_force.operation = Operation::Replace,
            b"-delete" => in_force.operation = Operation::Delete,
            b"-recurse" => in_force.recurse = true,
            b"-norecurse" => in_force.recurse = false,
            b"-type" => match &words.next().unwrap_or_default().to_ascii_lowercase()[..] {
                b"html" => in_force.is_function = false,
                b"xfcn" => in_force.is_function = true,
                _ => return Err("-type takes html or xfcn".into()),
            },
            [b'-', ..] => return Err(format!("{} is not an option here", Shown(&word))),
            _ if file.is_none() => file = Some(word),
            _ => orders.push(Order { item: word, ..in_force.clone() }),
        }
    }
    let mut file = file.ok_or("no file is named")?;
    let has_suffix = name::stem_and_suffix(name::split_last(&file).1).is_some();
    match tool {
        _ if has_suffix => {}
        Generation::Tads2 => file.extend(b".gam"),
        Generation::Tads3 if !creates && os::status(&file).is_err() => file.extend(b".t3"),
        Generation::Tads3 => {}
    }
    Ok(Call { creates, file, orders })
}

pub fn run(tool: Generation, arguments: &[Path], guard: &Guard, out: &mut Output) -> Result<Outcome> {
    match parse(tool, expand_lists(arguments)?) {
        Ok(call) if !call.creates && call.orders.is_empty() => list(&tads::open(&call.file)?, out)?,
        Ok(call) => change(tool, &call, guard, out)?,
        Err(cause) => {
            complain(format_args!("{cause}\n{USAGE}"));
            return Ok(Outcome::WrongCall);
        }
    }
    Ok(Outcome::Success)
}

fn change(tool: Generation, call: &Call, guard: &Guard, out: &mut Output) -> Result<()> {
    let replacement = guard.replace(&call.file)?;
    let edit = if call.creates {
        let is_resource_file = |old: &_| matches!(Bundle::open(old), Ok(Some(bundle)) if !bundle.is_game);
        replacement.require_kind("a TADS resource file", is_resource_file)?;
        tads::create(&call.file, tool)?
    } else {
        Edit::of(tads::open(&call.file)?)?
    };
    let mut editor = Editor { tool, file: &call.file, guard, edit, added: Added::default(), lines: Vec::new() };
    for order in &call.orders {
        editor.carry_out(order)?;
    }
    editor.edit.write(replacement)?;
    editor.lines.iter().try_for_each(|line| out.line(line))
}

struct Editor<'a> {
    tool: Generation,
    file: &'a [u8],
    guard: &'a Guard,
    edit: Edit,
    added: Added,
    /// The report, which is printed only once the file is written.
    lines: Vec<String>,
}

impl Editor<'_> {
    fn carry_out(&mut self, order: &Order) -> Result<()> {
        let given = Item::parse(&order.item);
        // A resource can be deleted when its file is long gone.
        if order.operation == Operation::Delete && !given.is_dir() {
            self.delete(&given.name, order.is_function);
            return Ok(());
        }
        for item in items::files_of(&given, order.recurse, items::HIDDEN, self.file, self.guard)? {
            match order.operation {
                Operation::Delete => self.delete(&item.name, order.is_function),
                Operation::Add | Operation::Replace => self.add(item, order)?,
            }
        }
        Ok(())
    }

    fn note(&mut self, verb: &str, name: &[u8], is_function: bool) {
        let kind = if is_function { "XFCN" } else { "HTML" };
        self.lines.push(format!(". {verb} {} ({kind})", Shown(name)));
    }

    fn delete(&mut self, name: &[u8], is_function: bool) {
        if self.edit.remove(name, is_function) {
            self.note("deleting", name, is_function);
        } else {
            warn(Error::invalid(self.file, "no such resource to delete").in_member(name));
        }
    }

    fn add(&mut self, item: Item, order: &Order) -> Result<()> {
        let is_repeat = self.added.note(&item, self.file)?.is_some();
        let exists = self.edit.contains(&item.name, order.is_function);
        // Of a name that is given twice, tadsrsc keeps the first and t3res the last.
        let keeps_old = order.operation == Operation::Add || (is_repeat && self.tool == Generation::Tads2);
        if exists && keeps_old {
            warn(Error::invalid(self.file, "it is already there, and is kept").in_member(&item.name));
            return Ok(());
        }
        match self.tool {
            Generation::Tads2 => self.note(if exists { "replacing" } else { "adding" }, &item.name, order.is_function),
            Generation::Tads3 => self.lines.push(format!("+ {} ({})", Shown(&item.path), Shown(&item.name))),
        }
        self.edit.insert(&item.name, order.is_function, Piece::file(&item.path)?)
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
    let mut row = |kind: &str, size: u64, name: &[u8]| out.line(format_args!("{kind}   {size:8}   {}", Shown(name)));
    for (name, code) in &bundle.functions {
        row("XFCN", code.end - code.start, name)?;
    }
    for resource in &bundle.resources {
        match &resource.payload {
            Payload::Stored(place) => row("HTML", place.end - place.start, &resource.name)?,
            Payload::Link(_) => row("LINK", 0, &resource.name)?,
        }
    }
    Ok(())
}
