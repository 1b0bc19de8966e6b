//! The program, with an empty environment, against mock servers on loopback.
#![cfg(test)]

mod image;
mod s3;
mod web;

use std::{
    io::Write,
    net::SocketAddr,
    process::{Command, Output, Stdio},
    thread,
};

use axum::Router;
use tokio::{net::TcpListener, task::spawn_blocking};

struct Run(Output);

impl Run {
    #[track_caller]
    fn stdout(self) -> Vec<u8> {
        assert!(self.0.status.success(), "{}", String::from_utf8_lossy(&self.0.stderr));
        self.0.stdout
    }

    /// The one line of a run that failed.
    #[track_caller]
    fn complaint(self) -> String {
        let text = String::from_utf8(self.0.stderr).unwrap();
        assert_eq!((self.0.status.code(), text.lines().count()), (Some(1), 1), "{text}");
        text.trim_end().into()
    }
}

async fn courier(arguments: &[&str], variables: &[(&str, &str)], input: &[u8]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kondor-courier"));
    command.args(arguments).env_clear().envs(variables.iter().copied());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_vec());
    thread::spawn(move || stdin.write_all(&input));
    Run(spawn_blocking(|| child.wait_with_output()).await.unwrap().unwrap())
}

async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

async fn serve(routes: Router) -> SocketAddr {
    let (listener, address) = listen().await;
    tokio::spawn(axum::serve(listener, routes).into_future());
    address
}
