use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Expressions over the job's ad, with the meaning that they have in HTCondor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobPolicy {
    /// Holds an idle or running job once it is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub periodic_hold: Option<String>,
    /// Releases a held job once it is true, unless a user held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub periodic_release: Option<String>,
    /// Removes a job that has not ended once it is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub periodic_remove: Option<String>,
    /// Holds a job that exits, if it is true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_exit_hold: Option<String>,
    /// Without `maxRetries`, a job that exits is run again if this is false. With it, this can only
    /// end the retries early, by being true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_exit_remove: Option<String>,
}

impl JobPolicy {
    /// Each with the name of its field.
    pub fn expressions(&self) -> [(&'static str, Option<&str>); 5] {
        [
            ("periodicHold", self.periodic_hold.as_deref()),
            ("periodicRelease", self.periodic_release.as_deref()),
            ("periodicRemove", self.periodic_remove.as_deref()),
            ("onExitHold", self.on_exit_hold.as_deref()),
            ("onExitRemove", self.on_exit_remove.as_deref()),
        ]
    }
}
