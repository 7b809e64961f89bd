//! The rule that says which archive a patch may lie over.

use super::Archive;
use crate::Result;

/// What `ppak diff` records about the archives that a patch was made from.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The [identity](Archive::identity) of what it must lie over.
    pub base: [u8; 16],
    /// The identity of what it then gives, which is the base of the next patch.
    pub result: [u8; 16],
    /// What to call the base in messages.
    pub base_name: String,
}

impl Patch {
    /// Gives the first of the archives `below` that is not this patch's base, unless another of them is.
    ///
    /// Each comes with the folder of it that is mounted, as `own_folder` is the patch's. An archive that cannot tell
    /// what it holds does not count.
    pub fn wrong_base<'a>(
        &self,
        own_folder: &[u8],
        below: impl Iterator<Item = (&'a dyn Archive, &'a [u8])>,
    ) -> Result<Option<&'a dyn Archive>> {
        let mut wrong_base = None;
        for (archive, folder) in below {
            // The same folder of the patch and of its base fit together as the whole archives do.
            let folder = if folder == own_folder { b"" } else { folder };
            let identity = match archive.patch() {
                Some(earlier) => Some(earlier.result),
                None => archive.try_identity_of_folder(folder)?,
            };
            match identity {
                Some(identity) if identity == self.base => return Ok(None),
                Some(_) => wrong_base = wrong_base.or(Some(archive)),
                None => {}
            }
        }
        Ok(wrong_base)
    }
}
