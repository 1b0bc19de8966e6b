//! `-autoformat` and `-format`.

use kondor_classad::{Expr, Value};
use kondor_crds::queue::printable;

use super::{
    Column, Facts, Frame, Report,
    facts::{plain, quoted},
    jobs,
    printf::Format,
    report::Cell,
};
use crate::condor::arguments::{Arguments, BadArgument, expression};

/// The room that HTCondor leaves for any real under a heading.
const REAL_WIDTH: usize = 21;

enum Notation {
    Plain,
    Quoted,
    Source,
    Printf(Format),
}

struct Field {
    /// As it was typed.
    text: String,
    expr: Expr,
    notation: Notation,
    has_label: bool,
}

#[derive(Default)]
pub struct Fields {
    fields: Vec<Field>,
    /// The modifiers of every `-autoformat` so far. `None` if there was only `-format`.
    modifiers: Option<String>,
}

impl Fields {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.fields.iter().map(|field| &field.expr)
    }

    pub fn take_format(&mut self, arguments: &mut Arguments) -> Result<(), BadArgument> {
        let (format, text) = (arguments.value()?, arguments.value()?);
        let format = Format::parse(&format)
            .ok_or_else(|| arguments.unfit("a format with one conversion, such as %d", &format))?;
        let (expr, notation) = (expression(&text)?, Notation::Printf(format));
        self.fields.push(Field { text, expr, notation, has_label: false });
        Ok(())
    }

    pub fn take_autoformat(&mut self, arguments: &mut Arguments) -> Result<(), BadArgument> {
        let modifiers = arguments.modifiers().to_owned();
        if !modifiers.chars().all(|it| "jlhVro,tng".contains(it)) {
            return Err(arguments.unfit("modifiers out of jlhVr,tng", &modifiers));
        }
        let before = self.fields.len();
        while let Some(text) = arguments.optional_value() {
            let notation = match () {
                () if modifiers.contains(['r', 'o']) => Notation::Source,
                () if modifiers.contains('V') => Notation::Quoted,
                () => Notation::Plain,
            };
            let (expr, has_label) = (expression(&text)?, modifiers.contains('l'));
            self.fields.push(Field { text, expr, notation, has_label });
        }
        if self.fields.len() == before {
            return Err(BadArgument::NoValue("-autoformat".into()));
        }
        self.modifiers.get_or_insert_default().push_str(&modifiers);
        Ok(())
    }

    /// The modifier `j` adds a column only for jobs.
    pub fn report(self, is_of_jobs: bool) -> Report<Facts> {
        let Some(modifiers) = self.modifiers else {
            let columns = self.fields.into_iter().map(|it| it.column().unpadded().after(""));
            return Report::new(columns.collect(), Frame::default());
        };
        let (gap, has_headings) = (gap(&modifiers), modifiers.contains('h'));
        let mut columns = Vec::new();
        if is_of_jobs && modifiers.contains('j') {
            let label = if modifiers.contains('l') { "ID = " } else { "" };
            if has_headings {
                columns.extend(jobs::id_columns());
            } else {
                let id = move |job: &Facts| format!("{label}{}", jobs::id(job));
                columns.push(Column::left("", id).unpadded());
            }
        }
        columns.extend(self.fields.into_iter().map(|field| {
            let column = field.column().after(&gap);
            if has_headings { column } else { column.unpadded() }
        }));
        let frame = Frame {
            after_headings: has_headings.then_some("\n"),
            before_row: if modifiers.contains('g') { "\n" } else { "" },
            ..Frame::table()
        };
        Report::new(columns, frame)
    }
}

/// What ends a value and what starts the next. Of two modifiers for the same, the later wins.
fn gap(modifiers: &str) -> String {
    let (mut end, mut start) = ("", " ");
    for modifier in modifiers.chars() {
        match modifier {
            ',' => end = ",",
            'n' => end = "\n",
            't' => start = "\t",
            'g' => start = "",
            _ => {}
        }
    }
    [end, start].concat()
}

impl Field {
    fn column(self) -> Column<Facts> {
        let heading = printable(&self.text);
        let label = self.has_label.then(|| format!("{heading} = "));
        Column::left(&heading, move |facts: &Facts| {
            let (text, room) = self.show(facts);
            match (&label, room) {
                (Some(label), _) => Cell::from(format!("{label}{text}")),
                (None, Some(room)) => Cell::needing(room, text),
                (None, None) => text.into(),
            }
        })
    }

    /// With the room that it claims, where that is not its length.
    fn show(&self, facts: &Facts) -> (String, Option<usize>) {
        let write = match &self.notation {
            Notation::Printf(format) => return (format.apply(&self.expr, facts), None),
            Notation::Source => return (facts.source(&self.expr), None),
            Notation::Quoted => quoted,
            Notation::Plain => plain,
        };
        let value = facts.eval(&self.expr);
        let room = match &value {
            Value::Int(_) => None,
            Value::String(text) => Some(text.chars().count()),
            Value::Real(_) => Some(REAL_WIDTH),
            _ => Some(0),
        };
        (write(&value), room)
    }
}
