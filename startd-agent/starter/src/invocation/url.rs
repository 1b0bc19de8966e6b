//! A URL, of which a message never shows the credentials or the query.

use std::fmt;

use super::Quoted;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Url(String);

impl Url {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// With its secrets.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn is_http(&self) -> bool {
        self.has_scheme("http") || self.has_scheme("https")
    }

    pub fn is_s3(&self) -> bool {
        self.has_scheme("s3")
    }

    fn has_scheme(&self, scheme: &str) -> bool {
        self.0.split_once("://").is_some_and(|(own, _)| own.eq_ignore_ascii_case(scheme))
    }

    /// Whether it stands for all that is below it.
    pub fn is_prefix(&self) -> bool {
        self.is_s3() && self.0.ends_with('/')
    }

    /// For an s3 URL, whose key is taken as it is written.
    pub fn join(&self, path: &str) -> Self {
        Self(format!("{}/{path}", self.0.strip_suffix('/').unwrap_or(&self.0)))
    }

    /// Empty if it has no path, or one with a final slash.
    pub fn last_part(&self) -> &str {
        let address = if self.is_s3() { &self.0 } else { without_query(&self.0) };
        let path = address.splitn(4, '/').nth(3).unwrap_or_default();
        path.rsplit('/').next().unwrap_or_default()
    }

    /// Another program's message, with every URL in it made fit to show.
    pub fn censor(message: &str) -> String {
        let words = message.split_whitespace();
        let words = words.map(|word| if word.contains("://") { public(word) } else { word.into() });
        words.collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Quoted::new(public(&self.0)).fmt(formatter)
    }
}

fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

fn public(url: &str) -> String {
    let url = without_query(url);
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let port = host.rsplit(']').next().and_then(|it| it.split_once(':')).map(|(_, port)| port);
    if port.is_some_and(|port| port.parse::<u16>().is_err()) {
        // It is the start of a password with a character that should have been escaped.
        return format!("{scheme}…");
    }
    format!("{scheme}{host}{path}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_and_queries_are_not_shown() {
        for (url, shown) in [
            ("https://host:8443/a@1/b", "https://host:8443/a@1/b"),
            ("https://ann:p@ss@host/a?token=x#y", "https://host/a"),
            ("http://token@[::1]:80?x", "http://[::1]:80"),
            ("s3://key:se/cret@bucket/a", "s3://…"),
            ("https://ann:se?cret@host/a", "https://…"),
            ("ann:secret@host/a", "host/a"),
        ] {
            assert_eq!(Url::new(url).to_string(), format!("{shown:?}"));
        }
        assert_eq!(Url::censor("GET http://a:b@c/d?e gave\n403\n"), "GET http://c/d gave 403");
    }
}
