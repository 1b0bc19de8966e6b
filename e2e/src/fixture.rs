//! The images and servers of `e2e/fixture`.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Cmd, Lab, Spec, script};

/// A registry that wants a password. It has the same images as any other.
pub const PRIVATE_REGISTRY: &str = "private.example";
/// A registry from which nodes can pull, but that no pod can reach.
pub const HIDDEN_REGISTRY: &str = "hidden.example";
pub const S3_ENDPOINT: &str = "http://10.77.0.1:8333";
/// Where the files of the bucket `lab` can be read and written with no credentials.
pub const BUCKET_OVER_HTTP: &str = "http://10.77.0.1:8888/buckets/lab";

pub(crate) fn mirrors() -> Value {
    json!({
        "*": "http://10.77.0.1:5000",
        PRIVATE_REGISTRY: "http://10.77.0.1:5001",
        HIDDEN_REGISTRY: "http://10.77.0.1:5002",
    })
}

pub fn command(words: &str) -> Cmd {
    script("fixture").words(words)
}

/// Publishes BusyBox, with these fields in the image's configuration.
pub fn busybox(image: &str, architecture: &str, config: Value) -> Result<()> {
    command("busybox").arg(image).arg(architecture).arg(config.to_string()).run().map(drop)
}

/// Starts [`PRIVATE_REGISTRY`], and makes a pull secret for it.
pub fn pull_secret(lab: &Lab, name: &str) -> Result<()> {
    command("private-registry").run()?;
    lab.kubectl("create secret docker-registry --docker-username ann --docker-password sesame")
        .words(&format!("--docker-server {PRIVATE_REGISTRY} {name}"))
        .run()
        .map(drop)
}

/// Starts the S3 server, and gives what adds its credentials to a spec.
pub fn s3(lab: &Lab) -> Result<impl Fn(Spec) -> Spec + use<>> {
    command("s3").run()?;
    let variables = json!({
        "AWS_ENDPOINT_URL": S3_ENDPOINT,
        "AWS_ACCESS_KEY_ID": "ann",
        "AWS_SECRET_ACCESS_KEY": "sesame",
    });
    lab.apply("v1/Secret", "s3", json!({"stringData": variables}))?;
    Ok(|spec: Spec| spec.job(json!({"envFrom": [{"secretRef": {"name": "s3"}}]})))
}

/// `curl`, for a file of the bucket `lab`.
pub fn bucket_file(path: &str) -> Cmd {
    script("cluster")
        .words("exec curl --noproxy * --silent --show-error --fail")
        .arg(format!("{BUCKET_OVER_HTTP}/{path}"))
}
