//! Reads a submit file from top to bottom.

use crate::conditions::Conditions;
use crate::jobs::Jobs;
use crate::macros::Macros;
use crate::queue::Queue;
use crate::site::{OVERHEAD_BYTES, Site};
use crate::source::{Line, Source};
use crate::statement::Statement;
use crate::{Host, Location, MAX_NESTING, Refusal, Request, Submission};

pub struct Interpreter<'a> {
    request: &'a Request<'a>,
    macros: Macros<'a>,
    jobs: Jobs,
    /// The `queue` of the command line.
    given_queue: Option<&'a str>,
    has_queued: bool,
}

impl<'a> Interpreter<'a> {
    pub fn new(request: &'a Request<'a>, host: &'a dyn Host) -> Self {
        let macros = Macros::new(Site::new(host, request.folder), request);
        let appended_queue = request.appended.iter().rev().find_map(|line| queue_of(line));
        let given_queue = request.queue.or(appended_queue);
        Self { request, macros, jobs: Jobs::default(), given_queue, has_queued: false }
    }

    pub fn run(mut self) -> Result<Submission, Refusal> {
        let request = self.request;
        let assignments = request.assignments.join("\n");
        self.read(Source::new("the command line", assignments.as_bytes())?, 1)?;
        self.read(Source::new(request.file_name, request.text)?, 0)?;
        if !self.has_queued {
            let (name, text) = match self.given_queue {
                Some(text) => ("-queue", text),
                None => (request.file_name, ""),
            };
            let mut source = Source::new(name, text.as_bytes())?;
            let line = source.next_row()?;
            let location = line.as_ref().map(|line| &line.location);
            self.queue(line.as_ref().map_or("", |line| &line.text), location, &mut source)
                .map_err(|refusal| refusal.at(location))?;
        }
        Ok(self.jobs.finish(self.macros, request))
    }

    /// `depth` is 0 for the submit file itself.
    fn read(&mut self, mut source: Source, depth: usize) -> Result<(), Refusal> {
        let mut conditions = Conditions::default();
        while let Some(line) = source.next_line()? {
            self.perform(&line, &mut source, &mut conditions, depth)
                .map_err(|refusal| refusal.at(Some(&line.location)))?;
        }
        conditions.finish()
    }

    fn perform(
        &mut self,
        Line { text: line, location }: &Line,
        source: &mut Source,
        conditions: &mut Conditions,
        depth: usize,
    ) -> Result<(), Refusal> {
        let macros = &mut self.macros;
        macros.site.spend(line.len() + OVERHEAD_BYTES)?;
        match Statement::of(line) {
            Statement::Blank => Ok(()),
            Statement::If(test) => conditions.open(test, location, macros),
            Statement::Elif(test) => conditions.branch(Some(test), macros),
            Statement::Else(rest) => {
                if !rest.is_empty() && !rest.starts_with('#') {
                    let text = "what follows `else` is ignored. Did you mean `elif`?";
                    macros.site.warn(Some(location), text);
                }
                conditions.branch(None, macros)
            }
            Statement::Endif => conditions.close(),
            Statement::Block { name, end } => {
                let value = read_block(source, end)?;
                if conditions.are_met() { macros.assign(name, &value, location) } else { Ok(()) }
            }
            _ if !conditions.are_met() => Ok(()),
            Statement::Assignment { name, value } => macros.assign(name, value, location),
            Statement::Queue(_) if depth > 0 => {
                Err(Refusal::new("Queue statement not allowed in include file or command"))
            }
            Statement::Queue(_) if self.given_queue.is_some() => {
                Err(Refusal::new("-queue argument conflicts with queue statement in submit file"))
            }
            Statement::Queue(text) => {
                conditions.note_queue();
                self.queue(text, Some(location), source)
            }
            Statement::Directive { keyword, options, text } => match keyword.as_str() {
                "include" => self.include(options, text, depth + 1),
                "error" => Err(Refusal::new(macros.expand(text)?)),
                "warning" => macros.expand(text).map(|text| macros.site.warn(Some(location), text)),
                "use" => Err(Refusal::new("Kondor has no submit templates for `use`")
                    .way_round("Put the template's lines in a file, and write `include : FILE`.")),
                _ => Err(unknown(line)),
            },
            Statement::Unknown => Err(unknown(line)),
        }
    }

    /// `include [ifexist] [command [into CACHE]] : SOURCE`
    fn include(&mut self, options: &str, text: &str, depth: usize) -> Result<(), Refusal> {
        if depth > MAX_NESTING {
            return Err(Refusal::new("includes nested too deep"));
        }
        let (options, text) = (self.macros.expand(options)?, self.macros.expand(text)?);
        let (mut is_optional, mut cache) = (false, None);
        let mut command = text.trim().strip_suffix('|');
        let mut words = options.split_whitespace();
        while let Some(word) = words.next() {
            match word.to_ascii_lowercase().as_str() {
                "ifexist" | "ifexists" => is_optional = true,
                "command" => command = command.or(Some(&text)),
                "into" => cache = words.next(),
                _ => return Err(Refusal::new(format!("include has no option '{word}'"))),
            }
        }
        let (name, site) = (text.trim(), &mut self.macros.site);
        let bytes = match (command, cache) {
            (_, Some(cache)) if site.exists(cache) => site.read(cache)?,
            (Some(command), cache) => {
                cache.inspect(|name| site.warn(None, format!("the cache {name} is not written")));
                site.run(command)?
            }
            (None, _) if is_optional && !site.exists(name) => return Ok(()),
            (None, _) => site.read(name)?,
        };
        self.read(Source::new(name, &bytes)?, depth)
    }

    fn queue(
        &mut self,
        text: &str,
        location: Option<&Location>,
        source: &mut Source,
    ) -> Result<(), Refusal> {
        self.has_queued = true;
        let lines = self.request.appended.iter().filter(|line| queue_of(line).is_none());
        let appended = Vec::from_iter(lines.map(String::as_str)).join("\n");
        self.read(Source::new("-append", appended.as_bytes())?, 1)?;
        if let Some(name) = self.request.batch_name {
            let location = Location { file: "-batch-name".into(), line: 1 };
            self.macros.assign("batch_name", name, &location)?;
        }
        let text = self.macros.expand(text)?;
        let queue = Queue::read(&text, source, &mut self.macros.site)?;
        self.jobs.add(queue, location, &mut self.macros, self.request)
    }
}

fn queue_of(line: &str) -> Option<&str> {
    if let Statement::Queue(text) = Statement::of(line.trim()) { Some(text) } else { None }
}

fn unknown(line: &str) -> Refusal {
    Refusal::new(format!("cannot parse: {line}"))
        .way_round("A line is `name = value`, `queue`, `if`, `include` or a comment.")
}

fn read_block(source: &mut Source, end: &str) -> Result<String, Refusal> {
    let mut value = String::new();
    while let Some(line) = source.next_line()? {
        if line.text.strip_prefix('@') == Some(end) {
            value.pop();
            return Ok(value);
        }
        value.extend([&line.text, "\n"]);
    }
    Err(Refusal::new(format!("Found end-of-file while scanning for '@{end}'")))
}
