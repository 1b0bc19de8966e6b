//! A batch's variants. They can be large, so a reader keeps those that it has read last.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use kondor_protocol::v1::Template;
use prost::Message;
use rusqlite::{Connection, params};

use super::{Error, rows};
use crate::queue::{
    assignment::{Assignment, TemplateId},
    records::ClusterId,
    variants::Variants,
};

const CACHED_BATCHES: usize = 4;

pub fn write(connection: &Connection, cluster: ClusterId, it: &Variants) -> rusqlite::Result<()> {
    if it.templates.is_empty() {
        return Ok(());
    }
    let blocks: Vec<_> = it.assignment.blocks().iter().flat_map(|id| id.0.to_le_bytes()).collect();
    let templates = Template { variants: it.templates.to_vec(), ..Template::default() };
    let values = params![cluster.0, it.assignment.stride(), blocks, templates.encode_to_vec()];
    connection.execute("REPLACE INTO variants VALUES (?, ?, ?, ?)", values).map(drop)
}

fn read(connection: &Connection, cluster: ClusterId) -> Result<Variants, Error> {
    let mut statement = connection.prepare_cached("SELECT * FROM variants WHERE cluster = ?")?;
    let mut found = statement.query([cluster.0])?;
    let Some(row) = found.next()? else { return Ok(Variants::default()) };
    let bytes: Vec<u8> = row.get("blocks")?;
    let blocks = bytes.as_chunks().0.iter().map(|it| TemplateId(u16::from_le_bytes(*it)));
    Ok(Variants {
        templates: rows::message::<Template>(row, "templates")?.variants.into(),
        assignment: Arc::new(Assignment::new(row.get("stride")?, blocks.collect())),
    })
}

type Entries = VecDeque<((ClusterId, i64), Variants)>;

#[derive(Clone, Default)]
pub struct VariantCache(Arc<Mutex<Entries>>);

impl VariantCache {
    /// `generation` is the batch's in the connection's snapshot.
    pub fn get(
        &self,
        connection: &Connection,
        cluster: ClusterId,
        generation: i64,
    ) -> Result<Variants, Error> {
        let key = (cluster, generation);
        if let Some((_, variants)) = self.entries().iter().find(|it| it.0 == key) {
            return Ok(variants.clone());
        }
        let variants = read(connection, cluster)?;
        if !variants.templates.is_empty() {
            let mut entries = self.entries();
            entries.truncate(CACHED_BATCHES - 1);
            entries.push_front((key, variants.clone()));
        }
        Ok(variants)
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
