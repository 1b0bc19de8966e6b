//! Writes the CustomResourceDefinitions into a folder.

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: kondor-crdgen FOLDER")?);
    fs::create_dir_all(&folder)?;
    for (name, text) in kondor_crds::schema::files()? {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}
