//! One run: a storm of faults, a calm in which all work must end, and the clearing up.

use anyhow::{Context, Result, ensure};

use crate::{
    api_server::ApiServer,
    audit::Audit,
    env::{Env, Millis, Record, SECOND, TICK, Voice},
    faults::{FAULTS, Sequel},
    negotiator::Negotiator,
    network::Host,
    node::{Node, Peers},
    scenario::{STORM, Scenario},
    schedd::AccessPoint,
};

/// Long enough for every job to run alone, and for a node that was set aside to be probed.
const TIME_TO_FINISH: Millis = 3600 * SECOND;
const TIME_TO_CLEAR: Millis = 300 * SECOND;
const TIDY_INTERVAL: Millis = 30 * SECOND;

pub struct World<'a> {
    pub env: Env,
    pub scenario: &'a Scenario,
    pub audit: Audit<'a>,
    pub api: ApiServer,
    pub negotiator: Option<Negotiator>,
    pub negotiator_starts_at: Millis,
    pub negotiator_skew_millis: i64,
    pub access_points: Vec<AccessPoint>,
    pub nodes: Vec<Node>,
    pub node_uids: Vec<String>,
    pub sequels: Vec<(Millis, Sequel)>,
    /// How many of each batch's steps have been answered.
    steps_done: Vec<usize>,
}

pub fn run(seed: u64, voice: Voice) -> Result<Record> {
    let mut env = Env::new(seed, voice);
    let scenario = Scenario::draw(&mut env.dice)?;
    let mut world = World::new(env, &scenario)?;
    let ran = world.storm().and_then(|()| world.calm()).and_then(|()| world.clear());
    ran.with_context(|| format!("at {:.1} s", world.env.now as f64 / SECOND as f64))?;
    Ok(world.env.record)
}

impl<'a> World<'a> {
    fn new(env: Env, scenario: &'a Scenario) -> Result<Self> {
        let nodes = scenario.nodes.iter().enumerate();
        Ok(Self {
            env,
            scenario,
            audit: Audit::new(scenario),
            api: ApiServer::default(),
            negotiator: None,
            negotiator_starts_at: 0,
            negotiator_skew_millis: 0,
            access_points: (0..scenario.access_points.len())
                .map(AccessPoint::new)
                .collect::<Result<_>>()?,
            nodes: nodes.map(|(index, plan)| Node::new(index, plan)).collect(),
            node_uids: vec![String::new(); scenario.nodes.len()],
            sequels: (0..scenario.nodes.len()).map(|node| (0, Sequel::NodeJoins(node))).collect(),
            steps_done: vec![0; scenario.batches.len()],
        })
    }

    /// Each seed has only some kinds of fault, since a rare kind would be drowned by the others.
    fn storm(&mut self) -> Result<()> {
        let faults = Vec::from_iter(FAULTS.into_iter().filter(|_| self.env.dice.bool()));
        let odds = self.env.dice.u32(10..60);
        while self.env.now < STORM {
            if self.env.one_in(odds)
                && let Some(fault) = self.env.dice.choice(&faults)
            {
                fault(self);
            }
            self.tick()?;
        }
        self.env.is_stormy = false;
        self.access_points.iter_mut().for_each(|it| it.doom = None);
        Ok(())
    }

    fn calm(&mut self) -> Result<()> {
        self.wait(TIME_TO_FINISH, |world| {
            let steps = world.scenario.batches.iter().map(|it| it.steps.len());
            ensure!(steps.eq(world.steps_done.iter().copied()), "a user has had no answer");
            ensure!(world.access_points.iter().all(|it| it.schedd.is_some()), "a schedd is down");
            world.audit.check_that_all_jobs_ended(&world.access_points)
        })?;
        self.audit.check_results(&self.access_points)
    }

    fn clear(&mut self) -> Result<()> {
        self.wait(TIME_TO_CLEAR, |world| {
            let negotiator = world.negotiator.as_ref().context("the negotiator is down")?;
            Audit::check_that_no_slot_is_left(&world.api, &world.nodes, negotiator)
        })?;
        for plan in &self.scenario.batches {
            let access_point = &mut self.access_points[plan.access_point];
            access_point.serve_user(&mut self.env, &mut self.audit, plan, None)?;
        }
        self.tick()?;
        self.access_points.iter_mut().try_for_each(Audit::check_that_nothing_is_stored)
    }

    fn wait(&mut self, patience: Millis, check: impl Fn(&Self) -> Result<()>) -> Result<()> {
        let deadline = self.env.now + patience;
        loop {
            (0..5 * SECOND / TICK).try_for_each(|_| self.tick())?;
            let verdict = check(self);
            if verdict.is_ok() || self.env.now >= deadline {
                return verdict;
            }
        }
    }

    fn tick(&mut self) -> Result<()> {
        let now = self.env.now;
        for (_, sequel) in Vec::from_iter(self.sequels.extract_if(.., |(due, _)| *due <= now)) {
            self.follow_up(sequel);
        }
        self.serve_users()?;
        self.api.step(&mut self.env);
        self.negotiate()?;
        let Self { env, audit, api, negotiator, access_points, .. } = self;
        for access_point in access_points.iter_mut() {
            access_point.step(env, audit, negotiator.as_mut())?;
            let schedd = access_point.schedd.as_ref().filter(|_| now.is_multiple_of(TIDY_INTERVAL));
            schedd.map_or(Ok(()), |it| it.spool.tidy())?;
        }
        for node in &mut self.nodes {
            node.step(env, audit, api, Peers { negotiator: negotiator.as_mut(), access_points })?;
        }
        audit.check_running(env, &self.nodes)?;
        env.now += TICK;
        Ok(())
    }

    /// A request is repeated until it is answered, and never after that.
    fn serve_users(&mut self) -> Result<()> {
        for (plan, done) in self.scenario.batches.iter().zip(&mut self.steps_done) {
            let due = plan.steps.get(*done).filter(|(time, _)| *time <= self.env.now);
            let access_point = &mut self.access_points[plan.access_point];
            if let Some((_, step)) = due
                && access_point.serve_user(&mut self.env, &mut self.audit, plan, Some(*done))?
            {
                self.env.note("a user is answered", (plan.place, step));
                self.audit.answered(plan);
                *done += 1;
            }
        }
        Ok(())
    }

    /// A negotiator starts only where it can list every object.
    fn negotiate(&mut self) -> Result<()> {
        let can_list = self.env.connects(Host::Negotiator, Host::ApiServer);
        if self.negotiator.is_none() && self.env.now >= self.negotiator_starts_at && can_list {
            self.api.failures.clear();
            self.negotiator = Some(Negotiator::start(&mut self.env, self.scenario));
        }
        let Some(negotiator) = &mut self.negotiator else { return Ok(()) };
        negotiator.step(&mut self.env, &mut self.api, self.negotiator_skew_millis)
    }
}
