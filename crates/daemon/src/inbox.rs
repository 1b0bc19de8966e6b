//! How a gRPC handler reaches the task that owns a daemon's state.

use tokio::sync::mpsc;
use tonic::Status;

/// Waits while the inbox is full.
pub async fn deliver<T>(inbox: &mpsc::Sender<T>, request: T) -> Result<(), Status> {
    inbox.send(request).await.map_err(|_| stopping())
}

/// The answer once that task has ended.
pub fn stopping() -> Status {
    Status::unavailable("the daemon is stopping")
}
