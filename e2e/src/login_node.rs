//! A site's submit host: pods can reach it, and jobs share its folder. Its user is not root.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Cmd, Desk, Lab, dist, script};

/// Workers see this machine's folders, but a slot has a `/tmp` and a `/var/tmp` of its own.
const SHARED_FOLDERS: &str = "/srv";

pub struct LoginNode<'a> {
    lab: &'a Lab,
    pub desk: Desk<'a>,
}

impl<'a> LoginNode<'a> {
    pub const ADDRESS: &'static str = "10.77.0.1";
    pub const UID: u32 = 4321;
    /// Besides the group whose number is the uid.
    pub const GROUP: u32 = 4322;

    /// Starts the lab's AccessPoint, whose jobs get the desk's folder, and may read `software`.
    pub fn new(lab: &'a Lab, default_image: &str, software: &[&Path]) -> Result<Self> {
        let desk = Desk::below(lab, Path::new(SHARED_FOLDERS))?;
        let share = |path: &Path, is_read_only: bool| json!({"path": path, "readOnly": is_read_only, "hostPath": {"path": path}});
        let mut shares = vec![share(desk.path("").components().as_path(), false)];
        shares.extend(software.iter().map(|path| share(path, true)));
        lab.access_point(json!({"defaultImage": default_image, "sharedFileSystems": shares}))?;

        // The user can read neither the cluster's own files nor, perhaps, the repository.
        let mut config: Value = lab.kubectl("config view --flatten --minify -o json").json()?;
        config["contexts"][0]["context"]["namespace"] = json!(lab.name);
        config["clusters"][0]["cluster"]["server"] =
            json!(format!("https://{}:6443", Self::ADDRESS));
        desk.write("kubeconfig", config.to_string())?;
        Cmd::new("cp").arg("-a").arg(dist().join("bin")).arg(desk.home.path()).run()?;

        let node = Self { lab, desk };
        node.hand_over()?;
        lab.kubectl("wait --for=condition=Ready --timeout=80s ap").arg(&lab.name).run()?;
        Ok(node)
    }

    /// As [`Desk::write`], for a file that the user owns and may run.
    pub fn write(&self, file: &str, content: &str) -> Result<()> {
        self.desk.write(file, content)?;
        Cmd::new("chmod").arg("+x").arg(self.desk.path(file)).run()?;
        self.hand_over()
    }

    /// As [`Desk::shell`], with none of the test's own environment.
    pub fn shell(&self, commands: &str) -> Cmd {
        let (uid, group) = (Self::UID, Self::GROUP);
        script("cluster")
            .words(&format!("exec setpriv --reuid {uid} --regid {uid} --groups {group}"))
            .words("env --ignore-environment --chdir")
            .arg(self.desk.path(""))
            .args(self.desk.home.variables())
            .arg(format!("KUBECONFIG={}", self.desk.path("kubeconfig").display()))
            .arg(format!("KONDOR_ACCESS_POINT={}", self.lab.name))
            .arg(format!("PATH={}/bin:/usr/bin:/bin", self.desk.home.path().display()))
            .words("bash -eo pipefail -c")
            .arg(commands)
    }

    fn hand_over(&self) -> Result<()> {
        Cmd::new("chown")
            .words(&format!("--recursive --no-dereference {0}:{0}", Self::UID))
            .arg(self.desk.path(""))
            .arg(self.desk.home.path())
            .run()
            .map(drop)
    }
}
