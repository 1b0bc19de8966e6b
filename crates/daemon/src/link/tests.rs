//! A server and its callers on loopback.

use std::{net::SocketAddr, time::SystemTime};

use kondor_certificates::{Authorities, Terms};
use kondor_protocol::{
    Identity, address,
    v1::{
        EnrolRequest, Version,
        enrolment_client::EnrolmentClient,
        enrolment_server::{Enrolment, EnrolmentServer},
    },
};
use tokio::net::{TcpListener, TcpStream};
use tonic::{Code, Request, Response, service::Routes};

use super::*;

const HOUR: Duration = Duration::from_hours(1);

/// Tells its caller who that is.
struct Mirror;

#[tonic::async_trait]
impl Enrolment for Mirror {
    async fn enrol(&self, call: Request<EnrolRequest>) -> Result<Response<Credential>, Status> {
        Ok(Response::new(Credential { key: caller(&call)?.uri().into(), ..Credential::default() }))
    }
}

fn startd(pool: &str) -> Identity {
    Identity::Startd { pool: pool.into(), node: "a".into() }
}

fn authorities() -> Authorities {
    Authorities::new(SystemTime::now() - 10 * HOUR, 100 * HOUR).unwrap()
}

/// It lasts an hour.
fn credential(signers: &Authorities, identity: &Identity, age: Duration) -> Credential {
    let terms = Terms { identity, other_name: None, lifetime: HOUR };
    signers.issue(terms, SystemTime::now() - age).unwrap()
}

struct Site {
    authorities: Authorities,
    address: SocketAddr,
}

impl Site {
    /// The server admits the startds of the Pool `lab`.
    async fn start(server: &Identity) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let site = Self { authorities: authorities(), address: listener.local_addr().unwrap() };
        let links = site.links(&site.authorities, server, Duration::ZERO);
        let admits =
            |caller: &_, method: &str| *caller == startd("lab") && method == "Enrolment/Enrol";
        let routes = Routes::new(EnrolmentServer::new(Mirror));
        tokio::spawn(async move { links.serve(listener, routes, admits).await });
        site
    }

    fn links(&self, signers: &Authorities, identity: &Identity, age: Duration) -> Links {
        Links::new(self.authorities.trust().unwrap(), &credential(signers, identity, age)).unwrap()
    }

    fn member(&self, identity: &Identity) -> Links {
        self.links(&self.authorities, identity, Duration::ZERO)
    }

    /// Dials the operator.
    async fn call(&self, own: Option<&Links>, version: Version) -> Result<String, Status> {
        let (endpoint, trust) = (client::endpoint(address::OPERATOR), self.authorities.trust());
        let own = own.map(|links| links.own.clone());
        let channel = client::channel(&endpoint.unwrap(), self.address, &trust.unwrap(), own);
        let mut client = EnrolmentClient::new(Link::new(channel, Versioned(version)));
        let answer = client.enrol(EnrolRequest::default()).await?;
        Ok(String::from_utf8(answer.into_inner().key).unwrap())
    }
}

#[tokio::test]
async fn only_a_daemon_that_is_admitted_is_served() {
    let site = Site::start(&Identity::Operator).await;
    let _stalled = TcpStream::connect(site.address).await.unwrap();
    let served = site.call(Some(&site.member(&startd("lab"))), Version::OURS).await;
    assert_eq!(served.unwrap(), "kondor://startd/lab/a");

    let refused = site.call(Some(&site.member(&startd("other"))), Version::OURS).await;
    assert_eq!(refused.unwrap_err().code(), Code::PermissionDenied);
    let foreign = site.links(&authorities(), &startd("lab"), Duration::ZERO);
    for stranger in [None, Some(&foreign)] {
        assert!(site.call(stranger, Version::OURS).await.is_err());
    }
}

#[tokio::test]
async fn a_certificate_that_has_expired_is_refused_until_it_is_renewed() {
    let site = Site::start(&Identity::Operator).await;
    let links = site.links(&site.authorities, &startd("lab"), 2 * HOUR);
    assert!(site.call(Some(&links), Version::OURS).await.is_err());
    links.renew(&credential(&site.authorities, &startd("lab"), Duration::ZERO)).unwrap();
    site.call(Some(&links), Version::OURS).await.unwrap();
}

#[tokio::test]
async fn one_daemon_cannot_answer_for_another() {
    let site = Site::start(&startd("lab")).await;
    let refused = site.call(Some(&site.member(&startd("lab"))), Version::OURS).await.unwrap_err();
    assert!(cause(&refused).contains("not valid for name"), "{refused:?}");
}

#[tokio::test]
async fn the_next_release_is_served_and_one_too_far_ahead_is_told_why_not() {
    let site = Site::start(&Identity::Operator).await;
    let (links, ours) = (site.member(&startd("lab")), Version::OURS.current);
    site.call(Some(&links), Version { current: ours + 1, oldest: ours }).await.unwrap();
    let refused = site.call(Some(&links), Version { current: ours + 2, oldest: ours + 1 }).await;
    assert!(refused.unwrap_err().message().contains("one release at a time"));
}
