//! How the query commands print ads.

mod facts;
mod fields;
pub mod jobs;
mod printf;
mod report;

use std::{
    collections::BTreeSet,
    io::{self, Write},
    process::ExitCode,
};

use kondor_classad::{Ad, Name};
use kondor_crds::queue::printable;

use super::{
    Failure, Outcome,
    arguments::{Arguments, BadArgument},
};
use crate::output::Encoding;
pub use facts::{Facts, date, duration};
use fields::Fields;
pub use report::{Column, Fit, Frame, Report, Row};

/// The end of every query command's usage.
const STYLE_USAGE: &str = "  -autoformat[:jlhVr,tng] EXPR...  Print these values; also -af
      j the job's id, l labels, h headings, V quoted strings, r unevaluated,
      `,` commas, t tabs, n a line for each value, g a blank line before each ad
  -format FORMAT EXPR              Print a value as printf would
  -long, -json                     Print whole ads
  -attributes NAME,...             With -long or -json: only these
  -help                            Print this
";

/// The flags that choose how ads are printed.
#[derive(Clone, Copy)]
pub enum Styling {
    Autoformat,
    Format,
    Long,
    Json,
    JsonLines,
    Attributes,
    Wide,
}

#[derive(Clone, Copy, PartialEq)]
enum Whole {
    Long,
    Json,
    JsonLines,
}

#[derive(Default)]
pub struct Style {
    fields: Fields,
    whole: Option<Whole>,
    attributes: BTreeSet<Name>,
    is_wide: bool,
    pub width: Option<usize>,
}

impl Style {
    pub fn take(&mut self, flag: Styling, arguments: &mut Arguments) -> Result<(), BadArgument> {
        match flag {
            Styling::Autoformat => self.fields.take_autoformat(arguments)?,
            Styling::Format => self.fields.take_format(arguments)?,
            Styling::Long => match arguments.modifiers() {
                "" | "long" => self.whole = self.whole.or(Some(Whole::Long)),
                "json" => self.whole = Some(Whole::Json),
                other => return Err(arguments.unfit("the form long or json", other)),
            },
            Styling::Json => self.whole = Some(Whole::Json),
            Styling::JsonLines => self.whole = Some(Whole::JsonLines),
            Styling::Attributes => {
                let names = arguments.value()?;
                let names = names.split([',', ' ']).filter(|name| !name.is_empty());
                self.attributes.extend(names.map(Name::from));
            }
            Styling::Wide => match arguments.modifiers() {
                "" => (self.is_wide, self.width) = (true, None),
                width => {
                    let parsed = width.parse().ok().filter(|width| *width > 0);
                    self.width = Some(parsed.ok_or_else(|| arguments.unfit("a width", width))?);
                }
            },
        }
        Ok(())
    }

    /// Whether it takes the place of the command's own table, with its banner and totals.
    pub fn is_custom(&self) -> bool {
        self.whole.is_some() || !self.fields.is_empty()
    }

    pub fn is_json(&self) -> bool {
        self.whole == Some(Whole::Json)
    }

    /// The attributes to ask for, given those of the command's own table and those that it needs
    /// in any case. Empty: all.
    pub fn projection(&self, table: &[&str], always: &[&str]) -> Vec<String> {
        let mut names: BTreeSet<Name> = always.iter().map(|&name| name.into()).collect();
        if self.whole.is_some() {
            if self.attributes.is_empty() {
                return Vec::new();
            }
            names.extend(self.attributes.iter().cloned());
        } else if self.fields.is_empty() {
            names.extend(table.iter().map(|&name| name.into()));
        } else {
            for reads in self.fields.expressions().map(|expr| expr.reads()) {
                if reads.is_open {
                    return Vec::new();
                }
                names.extend(reads.references.into_iter().map(|it| it.name));
            }
        }
        names.iter().map(Name::to_string).collect()
    }

    /// `table` is the command's own.
    pub fn report(self, mut table: Report<Facts>, is_of_jobs: bool) -> Report<Facts> {
        match self.whole {
            Some(whole) => whole.report(self.attributes),
            None if !self.fields.is_empty() => self.fields.report(is_of_jobs),
            None => {
                if self.is_wide {
                    table.widen();
                }
                table.frame.width = self.width;
                table
            }
        }
    }
}

impl Whole {
    fn report(self, names: BTreeSet<Name>) -> Report<Facts> {
        let text = move |facts: &Facts| {
            let chosen = facts.ad.iter().filter(|it| names.is_empty() || names.contains(it.0));
            if self == Self::Long {
                let line = |(name, expr): (&Name, _)| {
                    format!("{} = {}\n", printable(name.as_str()), facts.unparsed(expr))
                };
                return chosen.map(line).collect();
            }
            let json = json(&chosen.map(|(name, expr)| (name.clone(), expr.clone())).collect());
            if self == Self::Json { json } else { json.lines().map(str::trim_start).collect() }
        };
        let frame = match self {
            Self::Long | Self::JsonLines => Frame { after_row: "\n", ..Frame::default() },
            Self::Json => Frame {
                opening: "[\n".into(),
                between_rows: ",\n",
                closing: "]\n",
                ..Frame::default()
            },
        };
        Report::new(vec![Column::left("", text).unpadded()], frame)
    }
}

/// HTCondor's own reader knows an expression by the escapes of its slashes.
fn json(ad: &Ad) -> String {
    let mut json = Vec::new();
    // Neither an ad nor a vector can fail.
    let _ = Encoding::Json.write(&mut json, ad);
    String::from_utf8_lossy(&json).replace("\"/Expr(", "\"\\/Expr(").replace(")/\"", ")\\/\"")
}

pub fn usage(text: &str) -> Outcome {
    write!(io::stdout(), "{text}{STYLE_USAGE}")?;
    Ok(ExitCode::SUCCESS)
}

/// Each command has its own words for a flag that it does not know.
pub fn refusal(error: BadArgument, unknown: &str) -> Failure {
    Failure::Said(match error {
        BadArgument::Unknown(flag) => format!("Error: {unknown} {flag}"),
        other => format!("Error: {other}"),
    })
}
