//! Bounds the memory that the jobs' own texts take until their templates are found.

use kondor_submit::Refusal;

const MAX_BYTES: usize = 512 << 20;

/// The bytes that are left.
pub struct Room(pub usize);

impl Default for Room {
    fn default() -> Self {
        Self(MAX_BYTES)
    }
}

impl Room {
    pub fn take(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            let most = MAX_BYTES >> 20;
            Refusal::new(format!(
                "the jobs' own arguments, variables and file names take more than {most} MiB"
            ))
            .way_round(
                "Submit them in several parts, or put their parameters in a file that they read.",
            )
        })?;
        Ok(())
    }
}
