use kondor_protocol::v1::{Files, InputFile, OutputFile, OutputFiles, input_file::Source};

use super::{files::Place, *};

fn words<T: for<'a> From<&'a str>>(texts: &[&str]) -> Vec<T> {
    texts.iter().map(|text| T::from(text)).collect()
}

fn container() -> Container {
    Container {
        environment: [("HOME".into(), "/home".into()), ("alpha".into(), "pod".into())].into(),
        scratch: "/scratch".into(),
        entrypoint: Vec::new(),
        cmd: Vec::new(),
    }
}

fn invoke_in(container: &Container, process: Process) -> Result<Invocation, Invalid> {
    let variables = vec![Variable::new("alpha", "item"), Variable::new("up", "../x")];
    let attempt = Some(AttemptId { batch: 1, index: 7, number: 1 });
    Invocation::new(Run { attempt, process: Some(process), variables, ..Run::default() }, container)
}

fn invoke(command: &[&str], env: &[(&str, &str)], folder: &str) -> Result<Invocation, Invalid> {
    let env = env.iter().map(|&(name, value)| Variable::new(name, value)).collect();
    let process =
        Process { command: words(command), env, working_dir: folder.into(), ..Process::default() };
    invoke_in(&container(), process)
}

fn with_files(files: Files) -> Result<Invocation, Invalid> {
    let process = Process { command: words(&["true"]), files: Some(files), ..Process::default() };
    invoke_in(&container(), process)
}

fn with_url(url: &str, name: &str) -> Result<Invocation, Invalid> {
    let source = Some(Source::Url(url.into()));
    let input = InputFile { source, name: name.into(), ..InputFile::default() };
    with_files(Files { inputs: vec![input], ..Files::default() })
}

fn place_of(path: &str, to: &str, destination: &str) -> Result<Place, Invalid> {
    let files = vec![OutputFile { path: path.into(), to: to.into(), is_optional: false }];
    let outputs = Some(OutputFiles { files });
    let files = Files { outputs, output_destination: destination.into(), ..Files::default() };
    Ok(with_files(files)?.outputs.named.unwrap().remove(0).place)
}

#[test]
fn the_environment_is_built_in_order_and_variables_hide_it() {
    let env = [("A", "$(B)"), ("B", "$(HOME)/b"), ("HOME", "$(B)/$(alpha)"), ("PATH", "$(B)")];
    let invocation = invoke(&["$(alpha)", "$(HOME)"], &env, "").unwrap();
    assert_eq!(invocation.argv, [c"item", c"/home/b/item"].map(CString::from));
    let env = [c"A=$(B)", c"B=/home/b", c"HOME=/home/b/item", c"PATH=/home/b", c"alpha=pod"];
    assert_eq!(invocation.env, env.map(CString::from));
    assert_eq!(invocation.search_path, "/home/b");
}

#[test]
fn a_relative_working_dir_stays_below_the_scratch_folder() {
    let folder = |text| invoke(&["true"], &[], text).map(|it| it.working_dir);
    assert_eq!(folder(""), Ok("/scratch".into()));
    assert_eq!(folder("out/$(alpha)"), Ok("/scratch/out/item".into()));
    assert_eq!(folder("$(HOME)/../x"), Ok("/home/../x".into()));
    assert_eq!(folder("a/../.."), Err(Invalid::OutsideScratch(Quoted::new("a/../.."))));
}

#[test]
fn what_execve_cannot_take_is_refused() {
    assert_eq!(invoke(&[], &[], ""), Err(Invalid::NoCommand));
    assert_eq!(invoke(&["", "x"], &[], ""), Err(Invalid::NoProgram));
    assert_eq!(invoke(&["a\0"], &[], ""), Err(Invalid::Nul("the command")));
    assert_eq!(invoke(&["a"], &[("A", "\0")], ""), Err(Invalid::Nul("the environment")));
    assert_eq!(invoke(&["a"], &[("A=B", "")], ""), Err(Invalid::Name(Quoted::new("A=B"))));
    assert_eq!(invoke(&["a"], &[("HOME", "$(HOME)$(HOME)"); 64], ""), Err(Invalid::TooLarge));
}

#[test]
fn quoted_text_is_escaped_and_short() {
    assert_eq!(Quoted::new("a\n\x1b").to_string(), r#""a\n\u{1b}""#);
    assert_eq!(Quoted::new("x".repeat(999)).to_string(), format!("{:?}…", "x".repeat(200)));
}

#[test]
fn command_and_args_replace_the_images_as_in_kubernetes() {
    let cases: [[&[&str]; 5]; _] = [
        [&["e", "$(alpha)"], &["c", "$$"], &[], &[], &["e", "$(alpha)", "c", "$$"]],
        [&["e"], &["c"], &[], &["$(alpha)"], &["e", "item"]],
        [&["e"], &["c"], &["x"], &[], &["x"]],
        [&["e"], &["c"], &["x"], &["y"], &["x", "y"]],
        [&[], &["c"], &[], &["y"], &["y"]],
        [&[""], &["c"], &[], &[], &["c"]],
    ];
    for [entrypoint, cmd, command, args, expected] in cases {
        let image = Container { entrypoint: words(entrypoint), cmd: words(cmd), ..container() };
        let process = Process { command: words(command), args: words(args), ..Process::default() };
        let argv = invoke_in(&image, process).unwrap().argv;
        assert_eq!(Vec::from_iter(argv.iter().map(|it| it.to_str().unwrap())), expected);
    }
}

#[test]
fn the_jobs_folder_is_its_working_folder_only_below_the_scratch_folder() {
    for (working_dir, folder) in
        [("./a/b/", "a/b"), ("/scratch/a", "a"), ("/scratch/../etc", ""), ("/scratchy", "")]
    {
        assert_eq!(invoke(&["true"], &[], working_dir).unwrap().folder, Path::new(folder));
    }
}

#[test]
fn a_url_is_named_by_its_last_part() {
    for (url, name, expected) in [
        ("https://ann:pw@host/a/$(alpha).csv?sig=x/y#z", "", "item.csv"),
        ("http://host/", "in/$(alpha)", "in/item"),
        ("s3://bucket/a/what?.txt", "", "what?.txt"),
        ("s3://bucket/a/", "", ""),
        ("s3://bucket/a/", "b/", "b"),
    ] {
        assert_eq!(with_url(url, name).unwrap().inputs.urls[0].name, expected);
    }
}

#[test]
fn an_output_goes_to_the_spool_its_url_or_the_destination() {
    let spool = |path: &str, is_remapped| Ok(Place::Spool { path: path.into(), is_remapped });
    let s3 = |url: &str| Ok(Place::Url(Url::new(url)));
    assert_eq!(place_of("a/$(alpha)/", "", ""), spool("a/item", false));
    assert_eq!(place_of("a/b", "$(alpha).txt", ""), spool("item.txt", true));
    assert_eq!(place_of("a/b", "all/", ""), spool("all/b", true));
    assert_eq!(place_of("a/b", "", "s3://x/$(alpha)"), s3("s3://x/item/7/a/b"));
    assert_eq!(place_of("a/b", "c", "s3://x/"), s3("s3://x/c"));
    assert_eq!(place_of("a/b", "s3://y/c", "s3://x"), s3("s3://y/c"));
    assert_eq!(place_of("a/b", "s3://y/c/", ""), s3("s3://y/c/b"));
}

#[test]
fn names_are_checked_once_they_are_expanded() {
    for refused in [
        with_url("http://host/a", "$(up)"),
        with_url("http://host/..", ""),
        with_url("http://ann:secret@host?secret", ""),
        with_url("ftp://ann:secret@host/a?secret", ""),
        with_url("--help", "a"),
        with_files(Files { stdin: "$(up)".into(), ..Files::default() }),
    ] {
        let Err(Invalid::Input(why)) = refused else { panic!("{refused:?}") };
        assert!(!why.to_string().contains("secret"), "{why}");
    }
    for refused in [
        place_of("$(up)", "", ""),
        place_of("$(HOME)", "", ""),
        place_of("a", "$(up)", "s3://x"),
        place_of("a", "https://host/a", ""),
        place_of("a", "", "$(HOME)"),
    ] {
        assert!(matches!(refused, Err(Invalid::Output(_))), "{refused:?}");
    }
    let checkpoint = with_files(Files { checkpoint_paths: words(&["$(up)"]), ..Files::default() });
    assert!(matches!(checkpoint, Err(Invalid::Output(_))));
}

#[test]
fn a_job_cannot_name_gpus_where_its_container_has_none() {
    let environment = GPU_SELECTORS.into_iter().zip([NO_GPU, "0"]);
    let environment = environment.map(|(name, value)| (name.into(), value.into())).collect();
    let env = GPU_SELECTORS.map(|name| Variable::new(name, "all")).into();
    let process = Process { command: words(&["true"]), env, ..Process::default() };
    let invocation = invoke_in(&Container { environment, ..container() }, process).unwrap();
    let env = [c"AMD_VISIBLE_DEVICES=all", c"NVIDIA_VISIBLE_DEVICES=none"];
    assert_eq!(invocation.env, env.map(CString::from));
}
