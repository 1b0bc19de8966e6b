use crate::Refusal;

/// `[start:end:step]`, as in Python. `[start]` is `[start:]`.
#[derive(Clone, Copy, Default)]
pub struct Slice {
    start: Option<isize>,
    end: Option<isize>,
    step: Option<usize>,
}

impl Slice {
    /// Takes one from the start of `text`. A pattern such as `[0-9].dat` is none.
    pub fn take(text: &mut &str) -> Result<Option<Self>, Refusal> {
        let bracketed = text.strip_prefix('[').and_then(|text| text.split_once(']'));
        let Some((inside, rest)) = bracketed.filter(|(inside, rest)| {
            inside.contains(':')
                || rest.starts_with([' ', '\t', '(']) && inside.parse::<isize>().is_ok()
        }) else {
            return Ok(None);
        };
        *text = rest.trim_start();
        let invalid = || Refusal::new(format!("Invalid [::] statement: [{inside}]"));
        let mut parts = inside.splitn(3, ':').map(str::trim);
        let mut next = || parts.next().filter(|part| !part.is_empty()).map(str::parse).transpose();
        let (Ok(start), Ok(end), Ok(step)) = (next(), next(), next()) else {
            return Err(invalid());
        };
        if step.is_some_and(|step| step < 1) {
            return Err(invalid().way_round("The step must be 1 or more."));
        }
        Ok(Some(Self { start, end, step: step.map(isize::unsigned_abs) }))
    }

    pub fn indexes(self, length: usize) -> impl Iterator<Item = usize> {
        let place = |bound: isize| match usize::try_from(bound) {
            Ok(from_start) => from_start.min(length),
            Err(_) => length.saturating_add_signed(bound),
        };
        (self.start.map_or(0, place)..self.end.map_or(length, place))
            .step_by(self.step.unwrap_or(1))
    }
}
