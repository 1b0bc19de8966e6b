use std::{fs, sync::Arc};

use rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    task::JoinHandle,
};
use tokio_rustls::TlsAcceptor;

use super::*;

const WHOLE: &str = "200 OK\nContent-Length: 6\n\nabcdef";
const HALF: &str = "200 OK\nContent-Length: 6\nETag: \"1\"\n\nabc";

/// Gives each answer on a connection of its own, and then the heads of the requests.
async fn script(answers: &'static [&str]) -> (String, JoinHandle<Vec<String>>) {
    let (listener, address) = listen().await;
    let server = tokio::spawn(async move {
        let mut heads = Vec::new();
        for text in answers {
            heads.push(answer(listener.accept().await.unwrap().0, text).await);
        }
        heads
    });
    (format!("http://ada:hidden@{address}/file?signature=hidden"), server)
}

async fn answer(socket: impl AsyncRead + AsyncWrite + Unpin, text: &str) -> String {
    let (mut socket, mut head) = (BufReader::new(socket), String::new());
    while socket.read_line(&mut head).await.unwrap() > 2 {}
    let text = format!("HTTP/1.1 {}", text.replacen('\n', "\nConnection: close\n", 1));
    socket.write_all(text.replace('\n', "\r\n").as_bytes()).await.unwrap();
    socket.shutdown().await.unwrap();
    head
}

async fn get(url: &str) -> Run {
    courier(&["get", url], &[], b"").await
}

#[tokio::test]
async fn a_busy_server_is_asked_again_and_a_redirect_is_followed() {
    let (url, server) = script(&["503 Busy\n\n", "302 Found\nLocation: /moved\n\n", WHOLE]).await;
    assert_eq!(get(&url).await.stdout(), b"abcdef");
    let heads = server.await.unwrap();
    assert!(heads[0].contains("authorization: Basic YWRhOmhpZGRlbg=="), "{}", heads[0]);
    assert!(heads[2].starts_with("GET /moved ") && !heads[2].contains("signature"), "{}", heads[2]);
}

#[tokio::test]
async fn a_download_that_breaks_off_is_resumed() {
    let (url, server) =
        script(&[HALF, "206 Partial\nContent-Range: bytes 3-5/6\nContent-Length: 3\n\ndef"]).await;
    assert_eq!(get(&url).await.stdout(), b"abcdef");
    let head = &server.await.unwrap()[1];
    assert!(head.contains("range: bytes=3-") && head.contains("if-range: \"1\""), "{head}");
}

#[tokio::test]
async fn what_cannot_be_resumed_is_never_taken_for_whole() {
    for answers in [
        &["200 OK\nContent-Length: 6\n\nabc"][..],
        &["200 OK\nTransfer-Encoding: chunked\n\n3\nabc\n"],
        &[HALF, WHOLE],
        &[HALF, "206 Partial\nContent-Range: bytes 3-5/6\nETag: \"2\"\n\nDEF"],
        &[HALF, "206 Partial\nContent-Range: bytes 3-3/6\nContent-Length: 1\n\nd"],
    ] {
        let complaint = get(&script(answers).await.0).await.complaint();
        assert!(complaint.starts_with("the download broke off after "), "{complaint}");
    }
}

#[tokio::test]
async fn a_refusal_is_final_and_shows_no_secret() {
    let (url, _) = script(&["404 Not Found\n\nhidden"]).await;
    assert_eq!(get(&url).await.complaint(), "the server answered 404 Not Found");
    let (url, _) = script(&["302 Found\nLocation: ftp:hidden\n\n"]).await;
    for url in [&url, "file:///hidden", "http://:hidden@"] {
        let complaint = get(url).await.complaint();
        assert!(!complaint.contains("hidden"), "{complaint}");
    }
}

#[tokio::test]
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but every part uses it")]
async fn a_private_authority_is_trusted_once_it_is_named() {
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let config =
        ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
    let config = config.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
    let (tls, (listener, address)) = (TlsAcceptor::from(Arc::new(config)), listen().await);
    tokio::spawn(async move {
        loop {
            if let Ok(socket) = tls.accept(listener.accept().await.unwrap().0).await {
                answer(socket, WHOLE).await;
            }
        }
    });
    let url = format!("https://localhost:{}/", address.port());
    assert!(get(&url).await.complaint().contains("unknown authority"));

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ca.pem");
    let trusting = [("SSL_CERT_FILE", file.to_str().unwrap())];
    let complaint = courier(&["get", &url], &trusting, b"").await.complaint();
    assert!(complaint.starts_with("the file that SSL_CERT_FILE names"), "{complaint}");
    fs::write(&file, identity.cert.pem()).unwrap();
    assert_eq!(courier(&["get", &url], &trusting, b"").await.stdout(), b"abcdef");
}
