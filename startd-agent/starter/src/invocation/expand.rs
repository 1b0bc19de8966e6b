//! Kubernetes' rule for `$(name)`.

/// The pieces that `text` expands to. A known `$(name)` gives its value, which is not expanded
/// again; `$$` gives `$`; all else stays as written.
pub fn expand<'a>(
    mut text: &'a str,
    value_of: impl Fn(&str) -> Option<&'a [u8]>,
) -> impl Iterator<Item = &'a [u8]> {
    // Remembering that no `)` is left keeps a text full of `$(` from taking quadratic time.
    let mut may_close = true;
    std::iter::from_fn(move || {
        let (length, replacement) = match text.as_bytes() {
            [] => return None,
            [b'$', b'$', ..] => (2, Some(&b"$"[..])),
            [b'$', b'(', ..] if may_close => match text.find(')') {
                Some(end) => (end + 1, value_of(&text[2..end])),
                None => {
                    may_close = false;
                    (2, None)
                }
            },
            [b'$', ..] => (1, None),
            _ => (text.find('$').unwrap_or(text.len()), None),
        };
        let (written, rest) = text.split_at(length);
        text = rest;
        Some(replacement.unwrap_or(written.as_bytes()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_rule_of_kubernetes() {
        let value_of = |name: &str| match name {
            "a" => Some(&b"1"[..]),
            "nested" => Some(&b"$(a)"[..]),
            "empty" => Some(&b""[..]),
            _ => None,
        };
        for (text, expected) in [
            ("", ""),
            ("é$(a)ü$(a)", "é1ü1"),
            ("<$(empty)>", "<>"),
            ("$(nested)", "$(a)"),
            ("$(date +%s) $()", "$(date +%s) $()"),
            ("$$(a)", "$(a)"),
            ("$$$(a)", "$1"),
            ("kill $$", "kill $"),
            ("$a ${a} $é $", "$a ${a} $é $"),
            ("$(a $( $$", "$(a $( $"),
            ("$(x$(a))", "$(x$(a))"),
        ] {
            let expanded = expand(text, value_of).collect::<Vec<_>>().concat();
            assert_eq!(String::from_utf8(expanded).unwrap(), expected, "from {text:?}");
        }
    }
}
