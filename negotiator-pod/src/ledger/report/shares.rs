//! The accounts, for `kubectl kondor userprio`.

use kondor_protocol::v1::{Share, ShareList};

use crate::ledger::Ledger;

impl Ledger {
    pub fn share_list(&self) -> ShareList {
        let accounts = &self.books.accounts;
        let mut line: Vec<_> = accounts.iter().collect();
        line.sort_by_cached_key(|(id, account)| {
            let place = |id| (accounts[id].place_in_line(), id);
            (place(account.parent.unwrap_or(*id)), account.parent.map(|_| place(*id)))
        });
        let shares = line.into_iter().map(|(_, account)| Share {
            namespace: account.name.namespace.clone(),
            owner: account.name.owner.clone().unwrap_or_default(),
            weight: account.terms.weight,
            usage_millicores: account.usage,
            held_millicores: account.holdings.held.unsigned_abs(),
            due_millicores: account.due.unsigned_abs(),
            floor_millicores: account.terms.floor.map(|_| account.floor.unsigned_abs()),
            ceiling_millicores: account.ceiling.map(i64::unsigned_abs),
            max_jobs_running: account.max_jobs_running,
            running_jobs: account.holdings.running_jobs.unsigned_abs(),
            idle_jobs: account.idle_jobs,
        });
        ShareList { shares: shares.collect() }
    }
}
