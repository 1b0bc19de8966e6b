//! Images' names, such as `registry.example/lab/app:1` or `app@sha256:…`.

const DOCKER_HUB: &str = "docker.io";

pub fn digest(reference: &str) -> Option<&str> {
    Some(reference.split_once('@')?.1)
}

/// The same repository, spelt the same way.
pub fn with_digest(reference: &str, digest: &str) -> String {
    format!("{}@{digest}", repository(reference))
}

/// The digest by which `image` could be pulled, if a runtime reports it as `image_id`. One that was
/// put on the node by hand has a bare ID, or a repository that was made up for it.
pub fn pullable_digest<'a>(image_id: &'a str, image: &str) -> Option<&'a str> {
    let reported = image_id.split_once("://").map_or(image_id, |(_, reference)| reference);
    digest(reported).filter(|_| location(reported) == location(image))
}

fn repository(reference: &str) -> &str {
    let name = reference.split_once('@').map_or(reference, |(name, _)| name);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

/// The registry, and the path there.
fn location(reference: &str) -> (&str, &str) {
    let name = repository(reference);
    let is_registry = |first: &str| first.contains(['.', ':']) || first == "localhost";
    match name.split_once('/').filter(|(first, _)| is_registry(first)).unwrap_or((DOCKER_HUB, name))
    {
        (DOCKER_HUB | "index.docker.io", path) => {
            (DOCKER_HUB, path.strip_prefix("library/").unwrap_or(path))
        }
        elsewhere => elsewhere,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_replaces_the_tag_and_not_the_port() {
        assert_eq!(with_digest("app:1", "sha256:a"), "app@sha256:a");
        assert_eq!(with_digest("host:5000/app", "sha256:a"), "host:5000/app@sha256:a");
        assert_eq!(with_digest("host:5000/app:1@sha256:b", "sha256:a"), "host:5000/app@sha256:a");
    }

    #[test]
    fn only_a_digest_of_the_same_repository_can_be_pulled() {
        for (image_id, image, is_pullable) in [
            ("docker.io/library/app@sha256:a", "app:1", true),
            ("docker.io/lab/app@sha256:a", "index.docker.io/lab/app", true),
            ("docker-pullable://app@sha256:a", "docker.io/app:1", true),
            ("localhost/app@sha256:a", "localhost/app:1", true),
            ("host:5000/app@sha256:a", "host:5000/app", true),
            ("host:5000/app@sha256:a", "app", false),
            ("sha256:a", "app:1", false),
            ("docker.io/library/import-2026-01-01@sha256:a", "app:1", false),
        ] {
            let expected = is_pullable.then_some("sha256:a");
            assert_eq!(pullable_digest(image_id, image), expected, "{image_id}");
        }
    }
}
