//! Kubernetes' rule for `$(name)`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// In which `$$` has become `$`.
    Text(&'a str),
    /// It stays as `written` if the name is unknown.
    Variable { name: &'a str, written: &'a str },
}

pub fn pieces(mut template: &str) -> impl Iterator<Item = Piece<'_>> {
    // Remembering that no `)` is left keeps a text full of `$(` from taking quadratic time.
    let mut may_close = true;
    std::iter::from_fn(move || {
        let text = |length| (length, Piece::Text(&template[..length]));
        let (length, piece) = match template.as_bytes() {
            [] => return None,
            [b'$', b'$', ..] => (2, Piece::Text("$")),
            [b'$', b'(', ..] if may_close => match template.find(')') {
                Some(end) => {
                    let (name, written) = (&template[2..end], &template[..=end]);
                    (written.len(), Piece::Variable { name, written })
                }
                None => {
                    may_close = false;
                    text(2)
                }
            },
            [b'$', ..] => text(1),
            _ => text(template.find('$').unwrap_or(template.len())),
        };
        template = &template[length..];
        Some(piece)
    })
}

/// What the template expands to, piece by piece so that the caller can bound it. A value is not
/// expanded again.
pub fn expand<'a, T: ?Sized + 'a>(
    template: &'a str,
    value_of: impl Fn(&str) -> Option<&'a T>,
) -> impl Iterator<Item = &'a T>
where
    str: AsRef<T>,
{
    pieces(template).map(move |piece| match piece {
        Piece::Text(text) => text.as_ref(),
        Piece::Variable { name, written } => value_of(name).unwrap_or(written.as_ref()),
    })
}

/// The text that a template stands for if it has no variable.
pub fn fixed_text(template: &str) -> Option<String> {
    let text = |piece| match piece {
        Piece::Text(text) => Some(text),
        Piece::Variable { .. } => None,
    };
    pieces(template).map(text).collect()
}

/// The template that stands for this text.
pub fn escape(text: &str) -> String {
    text.replace('$', "$$")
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

    #[test]
    fn an_escaped_text_stands_for_itself() {
        for text in ["", "$(a)", "$$(a)", "a$", "$$$ $("] {
            assert_eq!(fixed_text(&escape(text)).as_deref(), Some(text));
        }
        assert_eq!(fixed_text("a$(b)"), None);
    }
}
