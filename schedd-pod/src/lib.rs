//! The access point. [`queue`] decides, [`store`] remembers, and [`shell`] connects both to the
//! network. [`backup`] packs and unpacks all that is on the volume.

pub mod backup;
pub mod queue;
pub mod shell;
pub mod store;
