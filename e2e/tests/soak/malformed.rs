use anyhow::Result;
use kondor_e2e::{Component, Lab, Spec};
use serde_json::{Value, json};

const ARGS: &str =
    "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/job/properties/args";

#[test]
fn a_batch_that_cannot_be_read_stops_no_watch() -> Result<()> {
    let lab = Lab::exclusive()?;
    // Only a looser schema, such as another release might have had, lets such an object in.
    let set_schema = |schema: &Value| {
        let patch = json!([{"op": "replace", "path": ARGS, "value": schema}]);
        lab.kubectl("patch crd jobbatches.kondor.dev --type json -p").arg(patch.to_string())
    };
    let crd: Value = lab.kubectl("get crd jobbatches.kondor.dev -o json").json()?;
    lab.afterwards(set_schema(crd.pointer(ARGS).unwrap()));
    set_schema(&json!({"x-kubernetes-preserve-unknown-fields": true})).run()?;
    let spec = Spec::no_op().job(json!({"args": 7}));
    let malformed = lab.eventually("the schema is in force", || lab.submit("malformed", &spec))?;

    malformed.is_not_accepted("InvalidSpec", "")?;
    lab.bystander_completes()?;

    // A new operator meets it in its first listing.
    for pod in lab.cluster.daemons(Component::Operator)? {
        lab.cluster.system("delete pod").arg(pod.name()).run()?;
    }
    lab.cluster.await_health()?;
    lab.submit("sound", &Spec::no_op())?.completes()?;
    let listing = lab.kondor("q").run()?;
    assert!(listing.contains("sound"), "{listing}");

    malformed.patch(json!({"job": {"args": ["mended"]}})).run()?;
    malformed.completes().map(drop)
}
