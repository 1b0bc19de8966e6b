//! The logins that pull secrets hold for an image, by the kubelet's rules.

use std::{collections::BTreeMap, fs, io, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use serde::Deserialize;

use super::reference::{DOCKER_HUB, DOCKER_HUB_INDEX, Reference};

pub struct Login {
    pub user: String,
    pub password: String,
}

#[derive(Default)]
pub struct Secrets {
    /// The most specific first.
    pub logins: Vec<Login>,
    /// About those that can't be read. They matter only if the image is not found without them.
    pub faults: Vec<String>,
}

type Entries = BTreeMap<String, Entry>;

#[derive(Deserialize)]
struct ConfigJson {
    #[serde(default)]
    auths: Entries,
}

#[derive(Deserialize)]
struct Entry {
    auth: Option<String>,
    username: Option<String>,
    password: Option<String>,
}

pub fn read(folder: &Path, image: &Reference) -> Secrets {
    let subfolders = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut subfolders: Vec<_> = subfolders.map(|entry| entry.path()).collect();
    subfolders.sort();
    let (mut entries, mut faults) = (Vec::new(), Vec::new());
    for subfolder in subfolders {
        match read_one(&subfolder) {
            Ok(more) => entries.extend(more),
            Err(why) => faults.push(format!("a pull secret cannot be read: {why}")),
        }
    }
    Secrets { logins: logins(entries, image), faults }
}

fn read_one(folder: &Path) -> Result<Entries, String> {
    let file = |name| match fs::read(folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| error.to_string()),
    };
    let parsed = match (file(".dockerconfigjson")?, file(".dockercfg")?) {
        (Some(text), _) => serde_json::from_slice(&text).map(|it: ConfigJson| it.auths),
        (None, Some(text)) => serde_json::from_slice(&text),
        (None, None) => return Err("it does not exist, or is not of a Docker type".into()),
    };
    // The parser's own words could quote a password.
    parsed.map_err(|_| "it is not the JSON of a Docker configuration".into())
}

fn logins(entries: Vec<(String, Entry)>, image: &Reference) -> Vec<Login> {
    let mut entries: Vec<_> = (entries.into_iter())
        .filter_map(|(key, entry)| Some((scope(&key), entry.login()?)))
        .collect();
    // Backwards, a longer path comes before its prefix, and a name before a wildcard.
    entries.sort_by(|(one, _), (other, _)| other.cmp(one));
    let any_matches = entries.iter().any(|(scope, _)| covers(scope, image));
    let falls_back = !any_matches && image.registry == DOCKER_HUB;
    entries.retain(|(it, _)| if falls_back { it == DOCKER_HUB_INDEX } else { covers(it, image) });
    entries.into_iter().map(|(_, login)| login).collect()
}

impl Entry {
    fn login(self) -> Option<Login> {
        let Some(auth) = self.auth.filter(|auth| !auth.is_empty()) else {
            return Some(Login {
                user: self.username?,
                password: self.password.unwrap_or_default(),
            });
        };
        // `base64` wraps its lines.
        let pair = STANDARD_NO_PAD.decode(auth.replace(['\r', '\n', '='], "")).ok()?;
        let (user, password) = str::from_utf8(&pair).ok()?.split_once(':')?;
        Some(Login { user: user.into(), password: password.into() })
    }
}

/// A key as `HOST` or `HOST/PATH`: without its scheme, and without the API's version.
fn scope(key: &str) -> String {
    let key = key.split_once("://").map_or(key, |(_, rest)| rest);
    let (host, path) = key.split_once('/').unwrap_or((key, ""));
    match path.strip_prefix("v1/").or(path.strip_prefix("v2/")).unwrap_or(path) {
        "" => host.into(),
        path => format!("{host}/{path}"),
    }
}

/// The ports are the same, each label of the host matches its pattern, and the path is a prefix.
fn covers(scope: &str, image: &Reference) -> bool {
    fn parts(host: &str) -> (Vec<&str>, &str) {
        let (name, port) = host.rsplit_once(':').unwrap_or((host, ""));
        (name.split('.').collect(), port)
    }
    let matches = |(pattern, label): (&&str, &&str)| {
        pattern == label || glob::Pattern::new(pattern).is_ok_and(|it| it.matches(label))
    };
    let (host, path) = scope.split_once('/').unwrap_or((scope, ""));
    let ((patterns, port), (labels, image_port)) = (parts(host), parts(&image.registry));
    port == image_port
        && patterns.len() == labels.len()
        && patterns.iter().zip(&labels).all(matches)
        && image.repository.starts_with(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each key's user is the key.
    fn users(keys: &[&str], image: &str) -> Vec<String> {
        let entry = |key: &&str| {
            (key.to_string(), Entry { auth: None, username: Some(key.to_string()), password: None })
        };
        let logins = logins(keys.iter().map(entry).collect(), &image.parse().unwrap());
        logins.into_iter().map(|login| login.user).collect()
    }

    #[test]
    fn the_keys_that_match_come_most_specific_first() {
        let matching = ["a.example/team", "https://a.example/v2/", "*.example"];
        let others = ["a.example:5000", "a.example/other", "*", "*.a.example", "b.example"];
        let mut keys = [&matching[..], &others].concat();
        keys.reverse();
        assert_eq!(users(&keys, "a.example/team/app"), matching);
        assert_eq!(users(&keys, "a.example:5000/app"), ["a.example:5000"]);
    }

    #[test]
    fn the_key_of_docker_login_is_for_docker_hub_alone() {
        let hub = "https://index.docker.io/v1/";
        assert_eq!(users(&[hub], "ada/app"), [hub]);
        assert_eq!(users(&[hub, "docker.io"], "ada/app"), ["docker.io"]);
        assert!(users(&[hub], "a.example/app").is_empty());
    }
}
