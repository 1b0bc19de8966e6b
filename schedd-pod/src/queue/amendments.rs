//! How some of a batch's jobs differ from its template.

use kondor_protocol::v1::{Amendment, Attribute, Variable};

use super::{assignment::TemplateId, records::BatchRecord};

const MEBIBYTE: u64 = 1 << 20;

/// What jobs that are alike have in common. The default is the template as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    /// The place in the batch's `edits`, from 1. 0: none.
    pub edit: u32,
    /// The step of memory that they have reached. It is kept apart from the edits, as it must give
    /// way to a template that is edited to ask for more.
    pub memory_step_bytes: u64,
    pub template: TemplateId,
}

impl Variant {
    pub fn of(template: TemplateId) -> Self {
        Self { template, ..Self::default() }
    }
}

impl BatchRecord {
    pub fn edit_of(&self, variant: Variant) -> Option<&Amendment> {
        self.edits.get(variant.edit.checked_sub(1)? as usize)
    }

    pub fn amendment(&self, variant: Variant) -> Amendment {
        let edit = self.edit_of(variant).cloned().unwrap_or_default();
        let bytes = variant.memory_step_bytes;
        if bytes <= edit.memory_bytes.unwrap_or(self.template_of(variant.template).memory_bytes) {
            return edit;
        }
        let step = Amendment {
            requests: vec![Variable::new("memory", quantity(bytes))],
            attributes: vec![Attribute::new("RequestMemory", bytes.div_ceil(MEBIBYTE))],
            memory_bytes: Some(bytes),
            ..Amendment::default()
        };
        merge(edit, &step)
    }
}

/// The lists come out in the order of their names, so that equal amendments compare equal.
pub fn merge(mut earlier: Amendment, later: &Amendment) -> Amendment {
    if !later.image.is_empty() {
        earlier.image.clone_from(&later.image);
    }
    earlier.priority = later.priority.or(earlier.priority);
    earlier.memory_bytes = later.memory_bytes.or(earlier.memory_bytes);
    earlier.requests.retain(|old| later.requests.iter().all(|new| new.name != old.name));
    earlier.requests.extend_from_slice(&later.requests);
    earlier.requests.sort_by(|a, b| a.name.cmp(&b.name));
    earlier.attributes.retain(|old| !sets(later, old));
    earlier.attributes.extend_from_slice(&later.attributes);
    earlier.attributes.sort_by(|a, b| a.name.cmp(&b.name));
    earlier
}

pub fn sets(amendment: &Amendment, attribute: &Attribute) -> bool {
    amendment.attributes.iter().any(|it| it.name.eq_ignore_ascii_case(&attribute.name))
}

/// Such as `image=busybox, memory=2Gi`.
pub fn describe(amendment: &Amendment) -> String {
    let image = Some(&amendment.image).filter(|it| !it.is_empty()).map(|it| format!("image={it}"));
    let requests = amendment.requests.iter().map(|it| format!("{}={}", it.name, it.value));
    let priority = amendment.priority.map(|it| format!("priority={it}"));
    let mut changes: Vec<_> = image.into_iter().chain(requests).chain(priority).collect();
    // Beside those, the attributes would only say the same again.
    if changes.is_empty() {
        changes
            .extend(amendment.attributes.iter().map(|it| format!("{}={}", it.name, it.expression)));
    }
    changes.join(", ")
}

/// As Kubernetes writes it, in the largest unit that is exact.
pub fn quantity(bytes: u64) -> String {
    let units = [
        (1 << 30, "Gi"),
        (1_000_000_000, "G"),
        (MEBIBYTE, "Mi"),
        (1_000_000, "M"),
        (1 << 10, "Ki"),
    ];
    let exact = units.into_iter().find(|(size, _)| bytes.is_multiple_of(*size));
    let (size, suffix) = exact.unwrap_or((1, ""));
    format!("{}{suffix}", bytes / size)
}
