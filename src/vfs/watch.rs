//! Facts about the disk that a cached answer rests on, each of which one system call can check.

use crate::os::{self, Status};
use crate::source::FileSource;
use std::sync::Arc;

pub enum Watch {
    /// The path leads to a file or directory in this state.
    State(Vec<u8>, Status),
    /// The open file is in this state.
    Open(Arc<FileSource>, Status),
    /// Nothing can vouch for the answer, so it serves once.
    Never,
}

impl Watch {
    /// Watches `path`, which had `status` at some time after `moment`.
    pub fn state(path: &[u8], status: Status, moment: i64) -> Self {
        if status.settled_at(moment) { Self::State(path.into(), status) } else { Self::Never }
    }

    #[inline(always)]
    pub fn holds(&self) -> bool {
        match self {
            Self::State(path, then) => os::status(path).is_ok_and(|now| then.same_state(&now)),
            Self::Open(file, then) => file.status().is_ok_and(|now| then.same_state(&now)),
            Self::Never => false,
        }
    }
}
