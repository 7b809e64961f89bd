//! Walking a path, one component at a time: `.`, `..` and symbolic links.

use super::context::{Context, Step};
use super::directory::Directory;
use super::freshness::Watch;
use super::layer::Supply;
use super::lookup::{Candidate, Lookup, Outcome, Whence};
use super::precedence::{Draft, Link};
use super::real_directory::RealDirectory;
use super::snapshot::Snapshot;
use crate::error::Context as _;
use crate::os::{self, Kind};
use crate::{Error, name};
use std::sync::Arc;

/// The directory that `typed` leads to. `typed` is empty or ends with a slash. Each start of it is cached on the way.
pub fn directory(snapshot: &Snapshot, typed: &[u8], context: &Context) -> Step<Arc<Directory>> {
    let root_len = os::root_len(typed);
    let (mut end, mut current) = match snapshot.nearest(typed, root_len) {
        Some(known) => known,
        None => {
            let start = if root_len > 0 { root(&typed[..root_len], context) } else { working_directory(context)? };
            snapshot.keep(&typed[..root_len], &start);
            (root_len, start)
        }
    };
    context.spend_links(current.links)?;
    while end < typed.len() {
        let name = name::split_first(&typed[end..]).0;
        current = follow(current, name, context)?;
        end += name.len() + 1;
        snapshot.keep(&typed[..end], &current);
    }
    Ok(current)
}

/// The directory that `path` leads to from the real directory `holder`, as the target of a link in it does.
pub fn from_real(
    holder: &RealDirectory,
    near: &Arc<Directory>,
    path: &[u8],
    context: &Context,
) -> Step<Arc<Directory>> {
    let (start, rest) = start_of_link(holder, near, path, context);
    follow(start, &rest, context)
}

fn root(root: &[u8], context: &Context) -> Arc<Directory> {
    Draft::root(root, context).finish(context)
}

fn working_directory(context: &Context) -> Step<Arc<Directory>> {
    let Some(path) = context.reach.working_directory else { return Ok(root(b"/", context)) };
    let (root_path, below) = path.split_at(os::root_len(path));
    let mut current = root(root_path, context);
    if cfg!(windows) {
        // Windows gives the path as it was typed, with its links.
        return follow(current, below, context);
    }
    for name in name::components(below) {
        let mut draft = Draft::child(&current, name, true, context)?;
        // These can only be links in a directory that is mounted on the way.
        for link in std::mem::take(&mut draft.links) {
            context.spend_links(1)?;
            draft.add_link_target(&link, &*from_real(&link.holder, &current, &link.target, context)?);
        }
        current = draft.finish(context);
    }
    Ok(current)
}

/// Where the walk along the `target` of a link in `holder` starts, and what is left to walk. `near` may be `holder`.
fn start_of_link(
    holder: &RealDirectory,
    near: &Arc<Directory>,
    target: &[u8],
    context: &Context,
) -> (Arc<Directory>, Vec<u8>) {
    if !os::is_absolute(target) && near.real().is_some_and(|real| real.path == holder.path) {
        return (near.clone(), target.into());
    }
    let absolute = if os::is_absolute(target) { target.into() } else { name::join(&holder.path, target) };
    let (root_path, rest) = absolute.split_at(os::root_len(&absolute));
    (root(root_path, context), rest.into())
}

/// A directory that waits for the target of one of its links, and what is left to walk after it.
struct Waiting {
    draft: Draft,
    parent: Arc<Directory>,
    link: Link,
    rest: Vec<u8>,
}

/// Walks the relative `path` from `start`. Links are followed with a stack of their own, as the thread's may be small.
pub fn follow(start: Arc<Directory>, path: &[u8], context: &Context) -> Step<Arc<Directory>> {
    let mut waiting: Vec<Waiting> = Vec::new();
    let mut current = start;
    let mut path = path.to_vec();
    let mut walked = 0;
    loop {
        let (mut draft, parent, rest) = if walked < path.len() {
            let name = name::split_first(&path[walked..]).0;
            walked += name.len() + 1;
            match name {
                b"" | b"." => continue,
                b".." => {
                    current = climb(&current, context)?;
                    continue;
                }
                _ => {}
            }
            current.confirm(context)?;
            let draft = Draft::child(&current, name, false, context)?;
            if draft.links.is_empty() {
                current = draft.finish(context);
                continue;
            }
            (draft, current, path.get(walked..).unwrap_or_default().to_vec())
        } else {
            let Some(Waiting { mut draft, parent, link, rest }) = waiting.pop() else { return Ok(current) };
            draft.add_link_target(&link, &current);
            (draft, parent, rest)
        };
        walked = 0;
        if draft.links.is_empty() {
            (current, path) = (draft.finish(context), rest);
        } else {
            let link = draft.links.remove(0);
            context.spend_links(1)?;
            (current, path) = start_of_link(&link.holder, &parent, &link.target, context);
            waiting.push(Waiting { draft, parent, link, rest });
        }
    }
}

/// Whether any layer has `directory`. Says too whether a file stands in its way.
pub fn exists(directory: &Directory, context: &Context) -> Step<(bool, bool)> {
    let mut is_there = |candidate: Candidate, _: Whence| match candidate {
        Candidate::Real(path) => os::status(path).about(path).map(|status| status.kind == Kind::Directory),
        #[cfg(feature = "private")]
        Candidate::Confined(root, path) => super::confined::status(root, path).about(path).map(|_| true),
        Candidate::Member(..) | Candidate::TowardsMount(_) => Ok(true),
        Candidate::Passed(..) => Ok(false),
    };
    let mut lookup = Lookup {
        context,
        directory,
        leaf: b"",
        visitor: &mut is_there,
        hint: None,
        has_tried_real: false,
        is_blocked: false,
    };
    let outcome = lookup.run()?;
    Ok((matches!(outcome, Outcome::Taken), lookup.is_blocked))
}

/// Takes `..`. As for the kernel, what it leaves must be a directory; Windows does not ask.
#[inline(never)]
fn climb(from: &Arc<Directory>, context: &Context) -> Step<Arc<Directory>> {
    let Some(parent) = &from.parent else {
        if context.settings.is_private && !from.layers.is_empty() {
            return Err(Error::new(libc::EACCES, context.path, "the path leads out of the tree").into());
        }
        return Ok(from.clone());
    };
    context.spend_steps(from.layers.len() + parent.layers.len() + 1)?;
    let mut reached = parent.reached_through(from);
    if cfg!(windows) {
        return Ok(Arc::new(reached));
    }
    let (is_there, is_blocked) = exists(from, context)?;
    if !is_there {
        // Without layers it does not exist either, so nothing can be found from here on.
        reached.layers.clear();
        reached.is_blocked = is_blocked;
    }
    for layer in &from.layers {
        match &layer.supply {
            Supply::Real(real) => {
                reached.watches.add(&real.watch);
                break;
            }
            Supply::Packed { slot, .. } => {
                slot.peek().into_iter().for_each(|found| reached.watches.add_all(&found.watches))
            }
            Supply::TowardsMount(..) => break,
            _ => reached.watches.add(&Watch::never(context.reach.check.now())),
        }
    }
    Ok(Arc::new(reached))
}
