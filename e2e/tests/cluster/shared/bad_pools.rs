//! Mistakes in a Pool.

use anyhow::Result;
use kondor_e2e::{Lab, borrow, from_now};
use serde_json::json;

#[test]
fn a_bad_window_selector_or_limit_is_refused() -> Result<()> {
    let lab = Lab::shared()?;
    let refuses = |spec, words| {
        lab.applying("Pool", "bad", json!({"spec": spec})).arg("--dry-run=server").fails_with(words)
    };
    let (early, late) = ("2027-03-26T12:00:00Z", "2027-03-30T05:00:00Z");
    for (window, words) in [
        (json!({"days": ["Mon"], "from": "25:00", "to": "07:00"}), "windows[0].from"),
        (json!({"days": ["Mon"], "from": "19:00", "to": "7pm"}), "windows[0].to"),
        (json!({"days": ["Someday"], "from": "19:00", "to": "07:00"}), "windows[0].days"),
        (json!({"start": "tonight", "end": late}), "windows[0].start"),
        (json!({"start": late, "end": early}), "windows[0]"),
        (json!({"start": early}), "windows[0]"),
    ] {
        let borrow = json!({"timeZone": "UTC", "windows": [window]});
        refuses(json!({"nodeGroups": [{"name": "a", "selector": {}, "borrow": borrow}]}), words)?;
    }
    let mut both = borrow(from_now(0), from_now(60), "2m");
    (both["name"], both["selector"], both["burst"]) =
        (json!("a"), json!({}), json!({"maxSlots": 1}));
    refuses(json!({"nodeGroups": [both]}), "burst")?;
    let empty = json!({"matchExpressions": [{"key": "department", "operator": "In"}]});
    refuses(json!({"nodeGroups": [{"name": "a", "selector": empty}]}), "selector")?;
    let twins = json!({"Disk": {"capacity": 1}, "disk": {"capacity": 2}});
    refuses(json!({"nodeGroups": [], "limits": twins}), "spec.limits")
}
