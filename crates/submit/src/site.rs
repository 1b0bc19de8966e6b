//! The host, and what one submission has used of it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::Path;

use kondor_classad::{Ad, Context, Expr, MAX_STEPS, Value};

use crate::values::{self, is_url};
use crate::{Entry, Host, Location, MAX_FILE_BYTES, MAX_INCLUDES, MAX_WARNINGS, MAX_WORK_BYTES};
use crate::{Refusal, Warning};

/// What a macro, an attribute or an operator counts as, beside its text.
pub const OVERHEAD_BYTES: usize = 48;

const REMEMBERED_EXPRESSIONS: usize = 4096;

pub struct Site<'a> {
    pub host: &'a dyn Host,
    pub folder: String,
    pub environment: BTreeMap<String, String>,
    pub now: i64,
    pub random: fastrand::Rng,
    pub warnings: Vec<Warning>,
    warned: HashSet<String>,
    bytes_left: usize,
    loads: usize,
    expressions: HashMap<String, Expr>,
    kilobytes: HashMap<String, Result<u64, String>>,
}

impl<'a> Site<'a> {
    pub fn new(host: &'a dyn Host, folder: &Path) -> Self {
        Self {
            host,
            folder: folder.to_string_lossy().into(),
            environment: host.environment().into_iter().collect(),
            now: host.now().0,
            random: fastrand::Rng::with_seed(host.seed()),
            warnings: Vec::new(),
            warned: HashSet::new(),
            bytes_left: MAX_WORK_BYTES,
            loads: 0,
            expressions: HashMap::new(),
            kilobytes: HashMap::new(),
        }
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            Refusal::new(format!("the jobs expand to more than {} MiB", MAX_WORK_BYTES >> 20))
                .way_round("Submit them in several parts.")
        })?;
        Ok(())
    }

    /// Gives each warning once.
    pub fn warn(&mut self, location: Option<&Location>, text: impl Into<String>) {
        let text = text.into();
        if self.warnings.len() < MAX_WARNINGS && self.warned.insert(text.clone()) {
            self.warnings.push(Warning { location: location.cloned(), text });
        }
    }

    pub fn absolute(&self, name: &str) -> String {
        values::join_path(&self.folder, name)
    }

    pub fn exists(&self, name: &str) -> bool {
        self.host.inspect(Path::new(&self.absolute(name))).is_ok()
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>, Refusal> {
        let path = self.absolute(name);
        self.load(&format!("can't open file {name}"), |host, limit| host.read(path.as_ref(), limit))
    }

    /// What a command prints. Its words are split as `arguments` are.
    pub fn run(&mut self, command: &str) -> Result<Vec<u8>, Refusal> {
        let words = values::arguments(command.trim())?.words;
        let (program, arguments) =
            words.split_first().ok_or(Refusal::new("no command is given"))?;
        self.load(&format!("can't run {program}"), |host, limit| {
            host.run(program, arguments, limit)
        })
    }

    fn load(
        &mut self,
        failure: &str,
        load: impl FnOnce(&dyn Host, usize) -> io::Result<Vec<u8>>,
    ) -> Result<Vec<u8>, Refusal> {
        self.loads += 1;
        if self.loads > MAX_INCLUDES {
            return Err(Refusal::new(format!(
                "more than {MAX_INCLUDES} files and commands are read"
            )));
        }
        let bytes = load(self.host, MAX_FILE_BYTES + 1)
            .map_err(|error| Refusal::new(format!("{failure}: {}", describe(&error))))?;
        self.spend(bytes.len())?;
        Ok(bytes)
    }

    /// The size of a file or a folder, or why it can't be read. A name that is only known later
    /// has none.
    pub fn kilobytes(&mut self, folder: &str, name: &str) -> Result<u64, String> {
        if is_url(name) || name.contains("$$(") {
            return Ok(0);
        }
        let size =
            self.kilobytes.entry(values::join_path(folder, name)).or_insert_with_key(|path| {
                let sizes =
                    match self.host.inspect(path.as_ref()).map_err(|error| describe(&error))? {
                        Entry::File { bytes } => vec![bytes],
                        Entry::Folder => self.host.sizes_below(path.as_ref()),
                    };
                Ok(sizes.iter().copied().fold(0, u64::saturating_add).div_ceil(1024))
            });
        size.clone()
    }

    /// Parses an expression of a submit file. Jobs that have the same text share the result.
    pub fn parse(&mut self, text: &str) -> Result<Result<Expr, String>, Refusal> {
        if let Some(expr) = values::plain_literal(text) {
            return Ok(Ok(expr));
        }
        if let Some(expr) = self.expressions.get(text) {
            return Ok(Ok(expr.clone()));
        }
        self.spend(text.bytes().filter(u8::is_ascii_punctuation).count() * OVERHEAD_BYTES)?;
        if self.expressions.len() == REMEMBERED_EXPRESSIONS {
            self.expressions.clear();
        }
        Ok(values::parse_old_syntax(text).map_err(|error| error.to_string()).inspect(|expr| {
            self.expressions.insert(text.into(), expr.clone());
        }))
    }

    /// The value of an expression without a job or a machine. It is `error` if it does not parse.
    pub fn evaluate(&mut self, text: &str) -> Result<Value, Refusal> {
        let Ok(expr) = self.parse(text)? else { return Ok(Value::Error) };
        let nothing = Ad::default();
        let seed = self.random.u64(..);
        let mut steps_left = MAX_STEPS;
        let context = Context { my: &nothing, target: &nothing, now: self.now, seed };
        let value = expr.eval_within(&context, &mut steps_left);
        self.spend((MAX_STEPS - steps_left) * 16)?;
        Ok(value)
    }

    /// The value of an expression, with any fraction cut off.
    pub fn integer(&mut self, text: &str) -> Result<Option<i64>, Refusal> {
        Ok(match self.evaluate(text)? {
            Value::Int(integer) => Some(integer),
            value => value.as_number().filter(|real| real.is_finite()).map(|real| real as i64),
        })
    }
}

/// An error as C's `strerror` has it, without its number.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).into()
}
