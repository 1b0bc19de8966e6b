//! What kind of line a line is.

pub enum Statement<'a> {
    Blank,
    Assignment {
        name: &'a str,
        value: &'a str,
    },
    /// `name @=end`: the value is the lines up to `@end`.
    Block {
        name: &'a str,
        end: &'a str,
    },
    If(&'a str),
    Elif(&'a str),
    Else(&'a str),
    Endif,
    Queue(&'a str),
    /// `keyword options : text`
    Directive {
        keyword: String,
        options: &'a str,
        text: &'a str,
    },
    Unknown,
}

impl<'a> Statement<'a> {
    pub fn of(line: &'a str) -> Self {
        let end = line.find([' ', '\t', '=', ':', '@']).unwrap_or(line.len());
        let (name, rest) = (&line[..end], line[end..].trim_ascii_start());
        if let Some(value) = rest.strip_prefix('=') {
            return Self::Assignment { name, value: value.trim_ascii_start() };
        }
        if let Some(end) = rest.strip_prefix("@=") {
            return Self::Block { name, end: end.trim_ascii_start() };
        }
        let keyword = name.to_ascii_lowercase();
        match (keyword.as_str(), rest.split_once(':')) {
            _ if line.is_empty() => Self::Blank,
            ("if", _) => Self::If(rest),
            ("elif", _) => Self::Elif(rest),
            ("else", _) => Self::Else(rest),
            ("endif", _) => Self::Endif,
            ("queue", _) => Self::Queue(rest),
            (_, Some((options, text))) => {
                Self::Directive { keyword, options, text: text.trim_ascii_start() }
            }
            _ => Self::Unknown,
        }
    }
}
