//! What a patch from `ppak diff` does to the mounts behind it.

use crate::error::Result;
use crate::mount::Placed;
use crate::name;
use ppfile::formats::Archive;
use ppfile::name::{Case, Query, join};

/// How a mount stands to the mounts behind it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is no patch.
    Plain,
    Patch,
    /// It is a patch over archives of which none is its base, so it serves nothing.
    PatchOverWrongBase,
}

impl Placed {
    fn archive(&self) -> Option<&dyn Archive> {
        self.mount.layer().archive()
    }

    /// Whether this is a patch that deletes `path`, or a directory above it, from the mounts behind.
    pub fn deletes(&self, path: &[u8]) -> Result<bool> {
        match (self.archive(), name::below(self.point(), path)) {
            (Some(archive), Some(inner)) => Ok(archive.deletes(&Query::new(&join(&self.folder, inner), Case::Exact))?),
            _ => Ok(false),
        }
    }

    fn role_over(&self, behind: &[Self]) -> Role {
        let Some(patch) = self.archive().and_then(Archive::patch) else { return Role::Plain };
        let at_same_point = behind.iter().filter(|lower| lower.point == self.point);
        let archives = at_same_point.filter_map(|lower| Some((lower.archive()?, lower.folder.as_slice())));
        match patch.wrong_base(&self.folder, archives) {
            Ok(None) => Role::Patch,
            // A patch that could not be checked, for lack of memory, is not served either.
            Ok(Some(_)) | Err(_) => Role::PatchOverWrongBase,
        }
    }
}

/// Works out each mount's role, after a change to the search path.
pub fn assign_roles(search_path: &mut [Placed]) {
    for position in 0..search_path.len() {
        search_path[position].role = search_path[position].role_over(&search_path[position + 1..]);
    }
}
