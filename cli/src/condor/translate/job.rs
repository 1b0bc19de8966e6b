//! One job's ad, with a record of what is read of it.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::{Arc, LazyLock},
};

use kondor_classad::{Ad, Context, Expr, Name, Scope, Value};
use kondor_submit::{JobAd, Refusal, Remap, Submission, SyntaxError, Warning};

use super::Site;

const NULL_FILE: &str = "/dev/null";

static UNDEFINED: LazyLock<Expr> = LazyLock::new(|| Value::Undefined.into());

pub struct Job<'a> {
    submission: &'a Submission,
    ad: JobAd<'a>,
    pub site: &'a Site<'a>,
    names_read: RefCell<Vec<Name>>,
    has_read_all: Cell<bool>,
}

/// What a result was made from. It holds for every job that has the same values there.
pub enum Sources {
    Named(Vec<Name>),
    All,
}

impl Sources {
    pub fn include_any(&self, names: &[&Name]) -> bool {
        match self {
            Self::Named(read) => names.iter().any(|name| read.contains(name)),
            Self::All => true,
        }
    }
}

impl<'a> Job<'a> {
    pub fn new(submission: &'a Submission, ad: JobAd<'a>, site: &'a Site<'a>) -> Self {
        Self {
            submission,
            ad,
            site,
            names_read: RefCell::default(),
            has_read_all: Cell::new(false),
        }
    }

    pub fn into_sources(self) -> Sources {
        match self.has_read_all.get() {
            true => Sources::All,
            false => Sources::Named(self.names_read.into_inner()),
        }
    }

    /// `None` also for one that is `undefined` in so many words.
    pub fn expr(&self, name: impl Into<Name>) -> Option<&'a Expr> {
        let name = name.into();
        let expr = self.ad.get(&name).filter(|expr| **expr != *UNDEFINED);
        self.names_read.borrow_mut().push(name);
        expr
    }

    /// The job's attributes that an expression reads, directly or through others.
    pub fn read_by(&self, expr: &Expr) -> Ad {
        let (mut found, mut unread) = (Ad::default(), Vec::new());
        let mut next = Some(expr);
        while let Some(expr) = next {
            let reads = expr.reads();
            if reads.is_open {
                self.has_read_all.set(true);
                return self.ad.to_ad();
            }
            for it in reads.references.into_iter().filter(|it| it.scope != Scope::Target) {
                if it.name.as_str().eq_ignore_ascii_case("ProcId") {
                    self.has_read_all.set(true);
                    found.insert(it.name, self.ad.index as i64);
                } else if found.get(&it.name).is_none()
                    && let Some(definition) = self.expr(it.name.clone())
                {
                    found.insert(self.spelling(it.name), definition.clone());
                    unread.push(definition);
                }
            }
            next = unread.pop();
        }
        found
    }

    /// With no machine, and as if these attributes were set.
    pub fn evaluate(&self, expr: &Expr, supposed: &[(&str, i64)]) -> Value {
        let mut my = self.read_by(expr);
        my.extend(supposed.iter().copied());
        expr.eval(&Context { my: &my, target: &Ad::default(), now: self.site.now, seed: 0 })
    }

    /// `None` if the expression reads the machine.
    pub fn without_machine(&self, expr: &Expr) -> Option<Value> {
        let own = self.read_by(expr);
        let exprs = own.iter().map(|(_, definition)| definition).chain([expr]);
        let reads_machine = exprs.flat_map(|expr| expr.reads().references).any(|it| {
            it.scope == Scope::Target || (it.scope == Scope::Either && own.get(&it.name).is_none())
        });
        (!reads_machine).then(|| self.evaluate(expr, &[]))
    }

    pub fn value(&self, name: &str) -> Value {
        self.expr(name).map_or(Value::Undefined, |expr| self.evaluate(expr, &[]))
    }

    /// `None` if it is empty.
    pub fn text(&self, name: &str) -> Option<Arc<str>> {
        match self.value(name) {
            Value::String(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.value(name).is_true()
    }

    pub fn is_off(&self, name: &str) -> bool {
        self.value(name).as_number() == Some(0.0)
    }

    /// Rounded up. It is an error if the attribute is set and has no such value.
    pub fn number<N: TryFrom<i64>>(&self, name: &str) -> Result<Option<N>, Refusal> {
        let Some(expr) = self.expr(name) else { return Ok(None) };
        let value = self.evaluate(expr, &[]);
        let number = value.as_number().and_then(|number| N::try_from(number.ceil() as i64).ok());
        number.map(Some).ok_or_else(|| {
            self.refusal(name, format!("{name} = {expr} is no usable number: it gives {value}"))
                .way_round("Kondor evaluates it once, at submission, and without a machine.")
        })
    }

    pub fn arguments(&self) -> Result<Vec<String>, Refusal> {
        self.depend_on(&["Arguments", "Args"]);
        self.checked("Arguments", self.ad.arguments())
    }

    pub fn declared_environment(&self) -> Result<Vec<(String, String)>, Refusal> {
        self.depend_on(&["Environment"]);
        self.checked("Environment", self.ad.declared_environment())
    }

    /// What `getenv` has taken from the submit host.
    pub fn imported_environment(&self) -> &'a BTreeMap<String, String> {
        &self.submission.imported
    }

    pub fn files(&self, name: &str) -> Option<Vec<String>> {
        self.depend_on(&[name]);
        self.ad.files(name)
    }

    pub fn remaps(&self) -> Result<Vec<Remap>, Refusal> {
        self.depend_on(&["TransferOutputRemaps"]);
        self.checked("TransferOutputRemaps", self.ad.remaps())
    }

    /// As the user wrote them.
    pub fn requirements(&self) -> Option<&'a Expr> {
        self.expr("Requirements");
        self.ad.job.requirements.as_ref()
    }

    /// `In`, `Out` or `Err`, if it names a file.
    pub fn stream(&self, name: &str) -> Option<Arc<str>> {
        self.text(name).filter(|file| &**file != NULL_FILE)
    }

    /// Where a name that is relative to the job's initial folder is on the submit host.
    pub fn locate(&self, name: &str) -> PathBuf {
        Path::new(self.text("Iwd").as_deref().unwrap_or("/")).join(name)
    }

    /// It names the line that set the attribute.
    pub fn refusal(&self, attribute: &str, reason: impl Into<String>) -> Refusal {
        Refusal::new(reason).at(self.ad.origin(attribute))
    }

    pub fn warning(&self, attribute: &str, text: impl Into<String>) -> Warning {
        Warning { location: self.ad.origin(attribute).cloned(), text: text.into() }
    }

    pub fn checked<T>(&self, name: &str, parsed: Result<T, SyntaxError>) -> Result<T, Refusal> {
        parsed.map_err(|error| self.refusal(name, format!("{name}: {error}")))
    }

    /// A JobBatch may not have one name in two spellings.
    fn spelling(&self, name: Name) -> Name {
        self.submission
            .custom
            .get(&name)
            .cloned()
            .unwrap_or_else(|| name.as_str().to_ascii_lowercase().into())
    }

    fn depend_on(&self, names: &[&str]) {
        for expr in names.iter().filter_map(|name| self.expr(*name)) {
            self.read_by(expr);
        }
    }
}

/// An absolute path without `.` and `..`, as if it had no links.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// A value as `$$(…)` puts it into a text.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A relative name without empty and `.` parts. `None` if it is absolute, or has `..` or nothing.
pub fn name_below(path: &str) -> Option<String> {
    let parts = Vec::from_iter(path.split('/').filter(|part| !matches!(*part, "" | ".")));
    let stays_below = !path.starts_with('/') && !parts.is_empty() && !parts.contains(&"..");
    stays_below.then(|| parts.join("/"))
}
