//! What differs between the jobs of one submission.

use super::*;

fn translation(lines: &str) -> Translation {
    Desk::new().translate(lines).unwrap()
}

#[test]
fn jobs_that_differ_by_their_index_need_no_items() {
    let it =
        translation("arguments = -n x$(Process)y\noutput = out.$(Cluster).$(Process)\nqueue 120");
    assert_eq!(it.items, Items { names: vec![], rows: vec![], count: 120 });
    assert_eq!(it.spec["job"]["args"], json!(["-n", "x$(Process)y"]));
    assert_eq!(it.spec["job"]["queueAttributes"]["Out"], "\"out.7.$(Process)\"");
    assert_eq!(it.spec.get("variants"), None);
}

#[test]
fn the_variables_of_the_file_become_the_items() {
    let it = translation(
        "arguments = $(size) s-$(seed).$(Process)\nqueue 3 seed, size from (\n1 10\n12 100\n)",
    );
    assert_eq!(it.spec["job"]["args"], json!(["$(size)", "s-$(seed).$(Process)"]));
    assert_eq!(it.items.names, ["seed", "size"]);
    assert_eq!(
        (it.items.rows, it.items.count),
        (vec![vec!["1".into(), "10".into()], vec!["12".into(), "100".into()]], 3)
    );
}

#[test]
fn a_computed_text_gets_one_variable_wherever_it_is_used() {
    let it = translation("n = $INT(Process,%03d)\narguments = in$(n).dat out$(n).txt\nqueue 12");
    assert_eq!(it.items.names, ["arg1"]);
    assert_eq!(job(&it, 11)["args"], json!(["in011.dat", "out011.txt"]));
}

#[test]
fn every_job_gets_its_own_words_whatever_they_are() {
    let pieces = ["a", "ab", "0", "1", "10", "é", "è", "$", "(x)", "(Process)", "/", "''", " "];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let mut word =
            || String::from_iter((0..random.usize(..4)).map(|_| random.choice(pieces).unwrap()));
        let jobs = Vec::from_iter((0..6).map(|job| Vec::from_iter((0..job % 3).map(|_| word()))));
        // In a submit file `$$(` would ask for an attribute of the machine.
        if jobs.iter().flatten().any(|word| word.contains("$$")) {
            continue;
        }
        let lines = jobs.iter().map(|words| {
            let quoted = words.iter().map(|word| format!(" '{}'", word.replace('$', "$(DOLLAR)")));
            format!("arguments = \"first{}\"\nqueue x in (a)\n", String::from_iter(quoted))
        });
        let it = translation(&String::from_iter(lines));
        for (index, words) in jobs.iter().enumerate() {
            let words = words.iter().map(|word| word.replace("''", "'"));
            let expected = Vec::from_iter(["first".into()].into_iter().chain(words));
            assert_eq!(job(&it, index)["args"], json!(expected));
        }
    }
}

#[test]
fn anything_else_that_differs_makes_a_variant_that_needs_no_null() {
    let it = translation(
        "request_memory = 1G\npriority = 3\nqueue 2\n\
         priority = 0\nrequest_cpus = 2\narguments = a b\nqueue 2",
    );
    assert_eq!((it.items.rows.len(), it.items.count), (2, 2));
    assert!(!it.spec.to_string().contains("null,"));
    let (first, last) = (job(&it, 1), job(&it, 2));
    assert_eq!((&first["priority"], &last["priority"]), (&json!(3), &Value::Null));
    assert_eq!(first["resources"]["requests"], json!({"memory": "1Gi"}));
    assert_eq!(last["resources"]["requests"], json!({"cpu": "2", "memory": "1Gi"}));
    assert_eq!(last["args"], json!(["a", "b"]));
}

#[test]
fn a_request_follows_an_attribute_that_it_reads() {
    let it = translation("+Size = 1000 + $(Process)\nrequest_memory = MY.Size * 2\nqueue 3");
    assert_eq!(job(&it, 2)["resources"]["requests"]["memory"], "2004Mi");
    let it = translation("request_cpus = ProcId + 1\nqueue 3");
    assert_eq!(job(&it, 2)["resources"]["requests"]["cpu"], "3");
}

#[test]
fn an_attribute_splits_the_jobs_only_if_matching_reads_it() {
    let it = translation("+Project = \"x\"\n+Run = $(Process)\nqueue 3");
    assert_eq!(it.spec.get("variants"), None);
    assert_eq!(it.spec["job"]["attributes"], json!({"Project": "\"x\""}));
    assert_eq!(job(&it, 2)["queueAttributes"]["Run"], "2");

    let it = translation("+Run = $(Process)\n+Near = Rack == run\nrequirements = NEAR\nqueue 3");
    assert_eq!(job(&it, 2)["attributes"], json!({"Near": "Rack == run", "Run": "2"}));
}

#[test]
fn too_many_variants_are_refused() {
    let lines = format!("priority = $(Process)\nqueue {}", MAX_VARIANTS + 1);
    Desk::new().assert_refuses(&lines, "more than 2000 combinations");
}

#[test]
fn the_share_is_the_accounting_groups_or_the_users() {
    assert_eq!(translation("").spec["owner"], "ann");
    let it = translation("accounting_group = cms\naccounting_group_user = bo\nmax_materialize = 4");
    assert_eq!((&it.spec["owner"], &it.spec["maxJobsRunning"]), (&json!("cms.bo"), &json!(4)));
}

#[test]
fn what_all_the_jobs_share_is_kept_once() {
    let long: &str = "x".repeat(10_000).leak();
    let desk = Desk { imported: vec![("BIG", long), ("SEED", "none")], ..Desk::new() };
    let lines = format!(
        "environment = \"SEED=$(Process)\"\narguments = $(Process)\n+A = \"{long}\"\nqueue 500"
    );
    let (it, _) = desk.translate_within(&lines, Room(200_000)).unwrap();
    let expected = json!([{"name": "BIG", "value": long}, {"name": "SEED", "value": "499"}]);
    assert_eq!(job(&it, 499)["env"], expected);
}

#[test]
fn too_much_text_of_their_own_is_refused() {
    let lines = format!("arguments = {}$(Process)\nqueue 500", "x".repeat(1000));
    let refusal = Desk::new().translate_within(&lines, Room(200_000)).err().unwrap();
    assert!(refusal.reason.contains("file names take more than"), "{refusal}");
}

#[test]
fn another_executable_counts_its_jobs_from_zero() {
    let it = translation("arguments = $(Process)\nqueue 2\nexecutable = a\nqueue 2");
    let words = [0, 1, 2, 3].map(|index| job(&it, index)["args"][0].clone());
    assert_eq!(words, ["0", "1", "0", "1"]);
    assert_eq!(job(&it, 2)["command"], json!(["./a"]));
}
