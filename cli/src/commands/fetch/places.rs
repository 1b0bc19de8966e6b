//! Which name below the folder each output gets.

use std::{
    collections::{HashMap, hash_map::Entry},
    hash::{BuildHasher, RandomState},
};

use kondor_crds::queue::StoredOutput;
use kondor_protocol::paths::{self, BadPath};

#[derive(Default)]
pub struct Places {
    /// The job that has each name. Names are hashed, as there may be millions.
    owners: HashMap<u64, u32>,
    hasher: RandomState,
}

#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("an output of job {index} was not fetched: {why}")]
    BadName { index: u32, why: BadPath },
    #[error(
        "jobs {first} and {index} both have the output {name}, so job {index}'s goes to {spare}: \
         put $(Process) in the output's `to`"
    )]
    Clash { first: u32, index: u32, name: String, spare: String },
}

impl Places {
    /// Gives a path that stays below the folder and is no other file's, unless the name is bad.
    pub fn find(&mut self, output: &StoredOutput) -> (Option<String>, Option<Trouble>) {
        let StoredOutput { index, ref path, remapped, folder, .. } = *output;
        if let Err(why) = paths::check(path) {
            return (None, Some(Trouble::BadName { index, why }));
        }
        let name = if remapped { path.clone() } else { format!("{index}/{path}") };
        let owner = if folder { None } else { self.claim(&name, index) };
        let Some(first) = owner else { return (Some(name), None) };
        let mut spare = format!("{name}.job-{index}");
        while self.claim(&spare, index).is_some() {
            spare.push('+');
        }
        (Some(spare.clone()), Some(Trouble::Clash { first, index, name, spare }))
    }

    /// Gives the name to the job, or else the job that has it.
    fn claim(&mut self, name: &str, index: u32) -> Option<u32> {
        match self.owners.entry(self.hasher.hash_one(name)) {
            Entry::Occupied(owner) => Some(*owner.get()),
            Entry::Vacant(free) => {
                free.insert(index);
                None
            }
        }
    }
}
