//! Where the daemons listen. Each name is both a workload's and its Service's, in Kondor's namespace.

/// Where each daemon takes its peers' connections.
pub const PEER_PORT: u16 = 9618;
/// Where every daemon serves `/metrics`, `/healthz` and `/readyz`.
pub const MONITOR_PORT: u16 = 9090;

pub const OPERATOR: &str = "kondor-operator";

pub fn schedd(access_point: &str) -> String {
    format!("kondor-schedd-{access_point}")
}

pub fn negotiator(pool: &str) -> String {
    format!("kondor-negotiator-{pool}")
}

pub fn startd(pool: &str) -> String {
    format!("kondor-startd-{pool}")
}
