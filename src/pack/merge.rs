//! Packing one input, or merging a base with its patches.

use super::input::{Filter, Input};
use super::packer::{Packer, Target};
use super::tree::Tree;
use super::{Observer, Options, Totals};
use crate::name::Shown;
use crate::os::is_same_file;
use crate::source::Source;
use crate::{Error, Result};
use std::sync::Arc;

/// Writes the archive at `path` from `inputs`, each of which lies over those before it.
///
/// A patch must lie over its base. If the first input is itself a patch, so is the result.
pub fn pack(path: &[u8], inputs: &[Input], options: &Options, observer: &dyn Observer) -> Result<Totals> {
    let target = Target::new(path, options, observer)?;
    // Another writer may have replaced the archive while this one waited, which matters if it is also an input.
    let reopen = |input: &Input| if is_same_file(input.name(), path) { Input::at(path) } else { Ok(input.clone()) };
    let inputs = &inputs.iter().map(reopen).collect::<Result<Vec<_>>>()?[..];
    let (Some(first), Some(last)) = (inputs.first(), inputs.last()) else {
        return Err(Error::invalid(path, "there is nothing to pack"));
    };

    let mut settings = options.settings(inputs, inputs).map_err(|error| error.or_of(path))?;
    settings.patch = first.patch().cloned();
    // The same tree keeps its identity, so that the patches that were made for it still apply.
    let is_same_tree = inputs.len() == 1 || last.patch().is_some();
    if is_same_tree && options.exclude.is_empty() {
        settings.identity = last.identity();
    }

    let filter = target.filter();
    let rewritten = inputs.iter().find(|input| is_same_file(input.name(), path));
    let mut packer = Packer::new(target, settings, rewritten.and_then(Input::tre))?;
    add_inputs(&mut packer, inputs, &filter)?;
    packer.write(inputs)
}

/// Writes the members of the damaged archive `source` that can still be read to a new archive at `path`.
pub fn salvage(path: &[u8], source: &Arc<dyn Source>, options: &Options, observer: &dyn Observer) -> Result<Totals> {
    let input = Input::of_archive(source, true)?;
    let inputs = std::slice::from_ref(&input);
    let mut settings = options.settings(inputs, inputs).map_err(|error| error.or_of(path))?;
    settings.patch = input.patch().cloned();

    let target = Target::new(path, options, observer)?;
    let filter = target.filter();
    let mut packer = Packer::new(target, settings, input.tre())?;
    add_inputs(&mut packer, inputs, &filter)?;
    packer.write(inputs)
}

fn add_inputs(packer: &mut Packer, inputs: &[Input], filter: &Filter) -> Result<()> {
    let is_patch = inputs[0].patch().is_some();
    if inputs.len() == 1 && !is_patch {
        // The usual case needs no tree, which halves the memory for each entry.
        return inputs[0].list(0, filter, &mut |path, item| packer.add(path, item));
    }
    let mut tree = Tree::default();
    for (number, input) in inputs.iter().enumerate() {
        check_base(input, &inputs[..number], &tree)?;
        tree.lay_over(input, number, filter, is_patch)?;
    }
    packer.add_tree(&tree)
}

/// Fails if `input` is a patch for something other than `tree`, which is what the inputs `below` it give.
fn check_base(input: &Input, below: &[Input], tree: &Tree) -> Result<()> {
    let (Some(patch), Some(previous)) = (input.patch(), below.last()) else { return Ok(()) };
    if previous.identity() == Some(patch.base) || tree.digests(below)?.identity == patch.base {
        return Ok(());
    }
    let cause = format!(
        "wrong base: this patch was made from {}, and {} gives other files",
        patch.base_name,
        Shown(previous.name())
    );
    Err(Error::invalid(input.name(), cause))
}
