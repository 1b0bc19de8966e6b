//! Holds, releases, removals, retries and edits: checked here, and done by the schedd.

use kondor_crds::{
    ads::amended_attributes,
    quantity,
    queue::{ActionResult, Edits, JobAction, Verb, dns_subdomain},
};
use kondor_protocol::v1::{
    ActReply, ActRequest, Action, Amendment, Attribute, IndexRange, Variable,
};

use super::{Filter, Queue};
use crate::failure::Failure;

/// A reason is stored with each job that the action changes.
const MAX_REASON_BYTES: usize = 1024;

impl Queue {
    pub async fn act(
        &self,
        namespace: &str,
        user: &str,
        action: JobAction,
    ) -> Result<ActionResult, Failure> {
        let name = dns_subdomain(&action.batch)?;
        let request = checked(action)?;
        let batch = self.batch(namespace, &name).await?;
        if let Some(range) = request.ranges.iter().find(|range| range.last >= batch.total) {
            return Err(batch.lacks(range.last));
        }
        let request = ActRequest { uid: batch.uid.to_string(), user: user.into(), ..request };
        let ActReply { changed, skipped } = self.schedds.act(&batch, request).await?;
        Ok(ActionResult { changed, skipped })
    }
}

/// All of the request but its batch and its user.
fn checked(action: JobAction) -> Result<ActRequest, Failure> {
    let JobAction { batch: _, verb, ranges, states, constraint, reason, edits } = action;
    let Filter { states, constraint } = Filter::new(states, constraint)?;
    let reason = reason.unwrap_or_default();
    if reason.len() > MAX_REASON_BYTES {
        return Err(refusal(format!("reason: is longer than {MAX_REASON_BYTES} bytes")));
    }
    let amendment = match (verb, edits.filter(|edits| *edits != Edits::default())) {
        (Verb::Edit, Some(edits)) => Some(amendment(edits)?),
        (Verb::Edit, None) => {
            return Err(refusal("edits: name an image, a request, a priority or an attribute"));
        }
        (_, Some(_)) => return Err(refusal("edits: only the verb Edit takes them")),
        (_, None) => None,
    };
    let action = match verb {
        Verb::Hold => Action::Hold,
        Verb::Release => Action::Release,
        Verb::Remove => Action::Remove,
        Verb::Retry => Action::Retry,
        Verb::Edit => Action::Edit,
    };
    Ok(ActRequest {
        action: action.into(),
        ranges: ranges.into_iter().map(range).collect::<Result<_, _>>()?,
        states,
        constraint,
        reason,
        amendment,
        ..ActRequest::default()
    })
}

fn range((first, last): (u32, u32)) -> Result<IndexRange, Failure> {
    if first > last {
        return Err(refusal(format!("ranges: {first}-{last} ends before it begins")));
    }
    Ok(IndexRange { first, last })
}

fn amendment(edits: Edits) -> Result<Amendment, Failure> {
    let ad = amended_attributes(&edits)?;
    let memory = edits.requests.get("memory").and_then(|it| quantity::parse(it, 0).ok());
    let requests = edits.requests.into_iter();
    Ok(Amendment {
        image: edits.image.unwrap_or_default(),
        requests: requests.map(|(name, amount)| Variable::new(name, amount)).collect(),
        priority: edits.priority,
        attributes: ad.iter().map(|(name, expr)| Attribute::new(name, expr)).collect(),
        memory_bytes: memory.map(i64::unsigned_abs),
    })
}

fn refusal(why: impl Into<String>) -> Failure {
    Failure::BadRequest(why.into())
}
