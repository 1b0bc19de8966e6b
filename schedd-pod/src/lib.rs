//! The access point. [`queue`] decides, [`store`] remembers, and [`shell`] connects both to the
//! network.

pub mod queue;
pub mod shell;
pub mod store;
