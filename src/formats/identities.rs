//! The identities of an archive whose index has a CRC-32 for each file. A patch recognises its base by them.

use super::tre::Identity;
use super::{Archive, Entry};
use crate::Result;
use crate::name::Case;
use crate::os::{Kind, Shared};
use hashbrown::HashMap;

/// The identity of each folder that has been asked about.
#[derive(Default)]
pub struct Identities(Shared<HashMap<Vec<u8>, Option<[u8; 16]>>>);

impl Identities {
    /// Serves [`Archive::try_identity_of_folder`]. There is none if `checksum_of` lacks a file's checksum.
    pub fn of_folder(
        &self,
        archive: &dyn Archive,
        folder: &[u8],
        checksum_of: impl Fn(&Entry) -> Option<u32>,
    ) -> Result<Option<[u8; 16]>> {
        if let Some(known) = self.0.read(|identities| identities.get(folder).copied()) {
            return Ok(known);
        }
        let identity = compute(archive, folder, &checksum_of)?;
        self.0.write(|identities| identities.insert(folder.into(), identity));
        Ok(identity)
    }
}

fn compute(
    archive: &dyn Archive,
    folder: &[u8],
    checksum_of: &dyn Fn(&Entry) -> Option<u32>,
) -> Result<Option<[u8; 16]>> {
    let mut identity = Identity::default();
    let mut is_complete = true;
    let walked = archive.walk(|path, entry| {
        let entry = entry?;
        if entry.kind == Kind::File
            && let Some(relative) = Case::Exact.below(folder, path)
        {
            match checksum_of(entry) {
                Some(checksum) => identity.add_file(relative, entry.size, checksum),
                None => is_complete = false,
            }
        }
        Ok(true)
    });
    match walked {
        Err(error) if error.is_out_of_memory() => Err(error),
        _ => Ok((walked.is_ok() && is_complete).then(|| identity.finish())),
    }
}
