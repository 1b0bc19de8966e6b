//! Gets a daemon its certificate from the operator, and a new one before that expires.

use std::{error::Error, path::PathBuf, time::Duration};

use kondor_certificates::Trust;
use kondor_protocol::v1::{Credential, EnrolRequest};
use prost::Message;
use tokio::{
    fs,
    time::{sleep, timeout},
};

use crate::{
    Backoff,
    link::{self, Links},
};

const CALL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub struct EnrolmentArgs {
    /// The certificates, in PEM, of those who vouch for Kondor's daemons.
    #[arg(long, env = "KONDOR_AUTHORITIES", hide_env_values = true, allow_hyphen_values = true)]
    authorities: Trust,
    /// The pod's service account token, by which the operator knows it.
    #[arg(long, env = "KONDOR_TOKEN_FILE")]
    token_file: PathBuf,
    /// Where the certificate is kept, so that a restart needs neither operator nor API server.
    #[arg(long, env = "KONDOR_CREDENTIAL_FILE")]
    credential_file: PathBuf,
}

impl EnrolmentArgs {
    pub async fn enrol(self) -> Links {
        let adopt = |credential: &Credential| Links::new(self.authorities.clone(), credential);
        let kept = fs::read(&self.credential_file).await.ok();
        let kept = kept.and_then(|bytes| adopt(&Credential::decode(&*bytes).ok()?).ok());
        let (links, mut pause) = match kept {
            Some(links) => (links, Duration::ZERO),
            None => self.obtain(adopt).await,
        };
        let renewed = links.clone();
        tokio::spawn(async move {
            loop {
                sleep(pause).await;
                ((), pause) = self.obtain(|credential| renewed.renew(credential)).await;
            }
        });
        links
    }

    /// Tries until a credential has been adopted, and says when the next is due.
    async fn obtain<T>(
        &self,
        adopt: impl Fn(&Credential) -> Result<T, kondor_certificates::Error>,
    ) -> (T, Duration) {
        let mut backoff = Backoff::default();
        loop {
            let once = async {
                let credential = self.ask().await?;
                let pause = Duration::from_millis(credential.renew_after_millis);
                Ok::<_, Box<dyn Error + Send + Sync>>((adopt(&credential)?, pause))
            };
            match once.await {
                Ok(obtained) => return obtained,
                Err(error) => tracing::warn!(%error, "can't get a certificate from the operator"),
            }
            backoff.pause().await;
        }
    }

    async fn ask(&self) -> Result<Credential, Box<dyn Error + Send + Sync>> {
        // The kubelet replaces it before it expires.
        let token = fs::read_to_string(&self.token_file).await?;
        let mut operator = link::enrolment(&self.authorities)?;
        let answer = timeout(CALL_TIMEOUT, operator.enrol(EnrolRequest { token })).await?;
        let credential = answer.map_err(|status| link::cause(&status))?.into_inner();
        fs::write(&self.credential_file, credential.encode_to_vec()).await?;
        Ok(credential)
    }
}
