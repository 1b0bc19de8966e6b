//! `kubectl kondor eval`. It needs a cluster only to fetch ads.

mod lines;

use std::io::{self, Write};

use jiff::Timestamp;
use kondor_classad::{Ad, Context, Expr, Value};
use kondor_crds::queue::dns_subdomain;

use crate::{
    connection::Connection,
    error::Error,
    output::{classad_text, note},
    selection::batch_name,
};
use lines::Lines;

const STDIN: &str = "-";

#[derive(clap::Args)]
pub struct Args {
    /// ClassAd expressions, or - to read one from each line of stdin. Put -- before any that
    /// begins with a minus
    #[arg(value_name = "EXPR", required = true, allow_negative_numbers = true)]
    expressions: Vec<String>,
    /// Use this node's ad: as TARGET with --batch, and else as MY
    #[arg(long, value_name = "NAME", value_parser = dns_subdomain)]
    node: Option<String>,
    /// Use the ad of this JobBatch's jobs as MY
    #[arg(long, value_parser = batch_name)]
    batch: Option<String>,
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let ads = Ads::fetch(&args, connection).await?;
    let mut all_parse = true;
    for (number, text) in (1_u64..).zip(&args.expressions) {
        if text == STDIN {
            answer_stdin(&ads)?;
        } else {
            let parsed = text.parse::<Expr>();
            all_parse &= parsed.is_ok();
            ads.answer(parsed.map_err(|error| format!("expression {number}: {error}")))?;
        }
    }
    if all_parse { Ok(()) } else { Err(Error::Usage("not every expression parses")) }
}

fn answer_stdin(ads: &Ads) -> Result<(), Error> {
    let mut lines = Lines::new(io::stdin().lock());
    let mut number = 0_u64;
    while let Some(parsed) = lines.next_expression().map_err(Error::Input)? {
        number += 1;
        ads.answer(parsed.map_err(|error| format!("line {number}: {error}")))?;
    }
    Ok(())
}

#[derive(Default)]
struct Ads {
    my: Ad,
    target: Ad,
}

impl Ads {
    async fn fetch(args: &Args, connection: &Connection) -> Result<Self, Error> {
        let mut ads = Self::default();
        if let Some(batch) = &args.batch {
            let cluster = connection.open_in_namespace().await?;
            ads.my = cluster.job_ad(batch).await?;
            if let Some(node) = &args.node {
                ads.target = cluster.machine_ad(node).await?;
            }
        } else if let Some(node) = &args.node {
            ads.my = connection.open().await?.machine_ad(node).await?;
        }
        Ok(ads)
    }

    /// Prints one line, at once: the caller may wait for it before it writes any more.
    fn answer(&self, parsed: Result<Expr, String>) -> io::Result<()> {
        let value = match parsed {
            Ok(expr) => expr.eval(&Context {
                my: &self.my,
                target: &self.target,
                now: Timestamp::now().as_second(),
                seed: fastrand::u64(..),
            }),
            Err(why) => {
                note(why);
                Value::Error
            }
        };
        let mut out = io::stdout().lock();
        writeln!(out, "{}", classad_text(&value))?;
        out.flush()
    }
}
