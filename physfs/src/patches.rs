//! What a patch from `ppak diff` does to the mounts behind it.

use crate::error::Result;
use crate::mount::Placed;
use crate::name;
use ppfile::formats::{Archive, Patch};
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

    /// Whether `patch` was made for this mount. A directory cannot tell, and neither can every format.
    fn is_base_of(&self, patch: &Patch) -> Option<bool> {
        let archive = self.archive()?;
        let identity = match archive.patch() {
            Some(earlier) => earlier.result,
            None => archive.identity_of_folder(&self.folder)?,
        };
        // `PHYSFS_setRoot` may have chosen the same folder of the patch and of its base.
        Some(identity == patch.base || archive.identity() == Some(patch.base))
    }

    fn role_over(&self, behind: &[Self]) -> Role {
        let Some(patch) = self.archive().and_then(Archive::patch) else { return Role::Plain };
        let mut role = Role::Patch;
        for lower in behind.iter().filter(|lower| lower.point == self.point) {
            match lower.is_base_of(patch) {
                Some(true) => return Role::Patch,
                Some(false) => role = Role::PatchOverWrongBase,
                None => {}
            }
        }
        role
    }
}

/// Works out each mount's role, after a change to the search path.
pub fn assign_roles(search_path: &mut [Placed]) {
    for position in 0..search_path.len() {
        search_path[position].role = search_path[position].role_over(&search_path[position + 1..]);
    }
}
