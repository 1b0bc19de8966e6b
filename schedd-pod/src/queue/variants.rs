//! The templates that some of a batch's items have in place of its own.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, LazyLock},
};

use kondor_protocol::{
    limits::MAX_ITEM_ROWS,
    v1::{self, Files, Items, Policy, Table, Template},
};

use super::{
    Refusal,
    assignment::{Assignment, TemplateId},
    items,
    records::BatchRecord,
};

const VARIABLE: &str = "variant";
pub const MAX_VARIANTS: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variants {
    /// Those in use, by `TemplateId`. The one with no name and no template is the batch's own.
    pub templates: Arc<[v1::Variant]>,
    pub assignment: Arc<Assignment>,
}

/// What the items say of their variants.
#[derive(Debug, Default)]
pub struct Naming {
    names: Vec<String>,
    assignment: Assignment,
}

impl Naming {
    /// `count` is the number of jobs for each row.
    pub fn of_table(table: &Table, count: u32) -> Result<Self, Refusal> {
        let Some(column) = table.names.iter().position(|name| name == VARIABLE) else {
            return Ok(Self::default());
        };
        let cells = str::from_utf8(&table.cells).map_err(|_| Refusal::BadTable)?;
        let names = cells.split_terminator('\0').skip(column).step_by(table.names.len());
        Self::of_blocks(count, names.take(MAX_ITEM_ROWS))
    }

    /// Of rows or axes, which make `total` jobs.
    pub fn of_items(items: &Items, total: u32) -> Result<Self, Refusal> {
        if let Some(place) = items.axes.iter().position(|axis| axis.name == VARIABLE) {
            let faster = items.axes[place + 1..].iter().map(|axis| axis.values.len() as u32);
            let stride = items.count * faster.product::<u32>();
            let blocks = (total / stride) as usize;
            if blocks > MAX_ITEM_ROWS {
                return Err(Refusal::VariantChangesTooOften);
            }
            let names = items.axes[place].values.iter().map(String::as_str);
            return Self::of_blocks(stride, names.cycle().take(blocks));
        }
        let names = items.rows.iter().map(|row| {
            let variable = row.variables.iter().find(|it| it.name == VARIABLE);
            variable.map_or("", |it| it.value.as_str())
        });
        Self::of_blocks(items.count, names)
    }

    fn of_blocks<'a>(stride: u32, blocks: impl Iterator<Item = &'a str>) -> Result<Self, Refusal> {
        let (mut ids, mut names) = (HashMap::new(), Vec::new());
        let id_of = |name: &'a str| {
            let id = *ids.entry(name).or_insert_with(|| {
                names.push(name.to_owned());
                TemplateId(names.len() as u16)
            });
            let named = names.len() - usize::from(ids.contains_key(""));
            if named > MAX_VARIANTS { Err(Refusal::TooManyVariants) } else { Ok(id) }
        };
        let blocks = blocks.map(id_of).collect::<Result<_, _>>()?;
        if names.iter().all(String::is_empty) {
            return Ok(Self::default());
        }
        Ok(Self { names, assignment: Assignment::new(stride, blocks) })
    }
}

impl Variants {
    pub fn new(naming: Naming, offered: Vec<v1::Variant>) -> Result<Self, Refusal> {
        let templates = pick(naming.names.iter(), offered)?;
        Ok(Self { templates, assignment: Arc::new(naming.assignment) })
    }

    pub fn edited(&self, items: &Items, offered: Vec<v1::Variant>) -> Result<Self, Refusal> {
        let is_first = self.templates.is_empty() && !offered.is_empty();
        if is_first && items::names(items).any(|name| name == VARIABLE) {
            return Err(Refusal::VariantsAdded);
        }
        let templates = pick(self.templates.iter().map(|it| &it.name), offered)?;
        Ok(Self { templates, ..self.clone() })
    }
}

fn pick<'a>(
    names: impl Iterator<Item = &'a String>,
    offered: Vec<v1::Variant>,
) -> Result<Arc<[v1::Variant]>, Refusal> {
    let mut offered: BTreeMap<_, _> =
        offered.into_iter().filter_map(|it| Some((it.name, it.template?))).collect();
    let variant = |name: &String| match offered.remove(name) {
        _ if name.is_empty() => Ok(v1::Variant::default()),
        None => Err(Refusal::UnknownVariant(name.chars().take(64).collect())),
        template => Ok(v1::Variant { name: name.clone(), template }),
    };
    names.map(variant).collect()
}

impl BatchRecord {
    pub fn assignment(&self) -> &Assignment {
        &self.variants.assignment
    }

    /// The batch's own first, even if no job has it.
    pub fn template_ids(&self) -> impl Iterator<Item = TemplateId> + use<> {
        (0..=self.variants.templates.len() as u16).map(TemplateId)
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.template_ids().map(|id| self.template_of(id))
    }

    pub fn template_of(&self, id: TemplateId) -> &Template {
        let variant = id.0.checked_sub(1).and_then(|it| self.variants.templates.get(it as usize));
        variant.and_then(|it| it.template.as_ref()).unwrap_or(&self.template)
    }

    pub fn policy(&self, id: TemplateId) -> &Policy {
        static NONE: LazyLock<Policy> = LazyLock::new(Policy::default);
        self.template_of(id).policy.as_ref().unwrap_or(&NONE)
    }

    pub fn files(&self, id: TemplateId) -> Option<&Files> {
        self.template_of(id).process.as_ref()?.files.as_ref()
    }

    /// One for each template that names an upload.
    pub fn uploads(&self) -> impl Iterator<Item = &str> {
        let uploads = self.template_ids().filter_map(|id| Some(self.files(id)?.upload.as_str()));
        uploads.filter(|it| !it.is_empty())
    }
}
