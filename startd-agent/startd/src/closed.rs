use std::io;

/// Why a starter's connection ended.
#[derive(Debug, thiserror::Error)]
pub enum Closed {
    #[error("the starter hung up")]
    HungUp,
    #[error("{0}")]
    Broken(#[from] io::Error),
    #[error("a message was malformed: {0}")]
    Malformed(#[from] prost::DecodeError),
    #[error("a message came out of order")]
    OutOfOrder,
    #[error("the {0} has no valid name")]
    BadName(&'static str),
    #[error("the starter showed no key")]
    NoKey,
    #[error(transparent)]
    Incompatible(#[from] kondor_protocol::Incompatible),
    #[error("no Attach came in time")]
    Silent,
    #[error("the schedd has not answered its Attach")]
    Unanswered,
    #[error("the starter does not read its messages")]
    Slow,
    #[error("the startd is at its limit of {0}")]
    Full(&'static str),
    #[error("the claim has attached anew, or the schedd has let go of it")]
    Superseded,
    #[error("there is no stream to the schedd")]
    NoStream,
    #[error("the claim of this link for files is not attached")]
    NotAttached,
}

impl Closed {
    /// For a metric's label.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::HungUp => "hung_up",
            Self::Broken(_) => "broken",
            Self::Malformed(_) | Self::OutOfOrder | Self::BadName(_) | Self::NoKey => "invalid",
            Self::Incompatible(_) => "incompatible",
            Self::Silent | Self::Unanswered => "silent",
            Self::Slow => "slow",
            Self::Full(_) => "full",
            Self::Superseded => "superseded",
            Self::NoStream => "no_stream",
            Self::NotAttached => "not_attached",
        }
    }
}
