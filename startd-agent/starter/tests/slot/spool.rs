//! The startd's end of the link for files.

use std::io::Read;

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{
        self, End, FileEntry, FromSlot, OpenFiles, Saved, from_slot, piece::Piece,
        transfer::Transfer,
    },
};
use ring::digest::{SHA256, digest};

use crate::{
    harness::{Container, read_frame, write_frame},
    tls::Link,
};

pub struct Spool(Link);

pub fn sha256(text: &str) -> String {
    hex::encode(digest(&SHA256, text.as_bytes()))
}

pub fn entry(path: &str) -> FileEntry {
    FileEntry { path: path.into(), ..FileEntry::default() }
}

impl Spool {
    pub fn accept(container: &mut Container) -> Self {
        let mut link = container.accept();
        let hello =
            OpenFiles { access_point: "default".into(), claim: "pod".into(), key: container.key() };
        let said = read_frame::<FromSlot>(&mut link).message;
        assert_eq!(said, Some(from_slot::Message::OpenFiles(hello)));
        Self(link)
    }

    pub fn request(&mut self, container: &Container) -> Transfer {
        let request: v1::Transfer = read_frame(&mut self.0);
        assert_eq!(request.attempt, Some(container.attempt));
        request.transfer.unwrap()
    }

    /// Takes a new connection, and the request on it.
    pub fn asked(container: &mut Container) -> Self {
        let mut spool = Self::accept(container);
        spool.request(container);
        spool
    }

    pub fn send(&mut self, piece: Piece) {
        write_frame(&mut self.0, &v1::Piece { piece: Some(piece) });
    }

    pub fn send_file(&mut self, entry: FileEntry, text: &str) {
        self.send(Piece::Begin(FileEntry { size: text.len() as u64, ..entry }));
        text.as_bytes().chunks(MAX_CHUNK_BYTES).for_each(|it| self.send(Piece::Data(it.into())));
        self.send(Piece::Sha256(sha256(text)));
    }

    pub fn send_set(&mut self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| self.send_file(entry(path), text));
        self.end();
    }

    pub fn end(&mut self) {
        self.send(Piece::End(End::default()));
    }

    pub fn fail(&mut self, error: &str, is_transient: bool) {
        self.send(Piece::End(End { error: error.into(), is_transient }));
    }

    /// Each file as `PATH=TEXT`, with the marks of `ls -F`, and after `>` if it is remapped.
    pub fn receive_set(&mut self) -> Vec<String> {
        let mut next = || read_frame::<v1::Piece>(&mut self.0).piece.unwrap();
        let mut files = Vec::new();
        while let Piece::Begin(entry) = next() {
            let name = format!("{}{}", if entry.is_remapped { ">" } else { "" }, entry.path);
            if entry.is_folder {
                files.push(format!("{name}/"));
                continue;
            }
            let mut text = String::new();
            let hash = loop {
                match next() {
                    Piece::Data(data) if data.len() <= MAX_CHUNK_BYTES => {
                        text.push_str(str::from_utf8(&data).unwrap());
                    }
                    Piece::Sha256(hash) => break hash,
                    other => panic!("{other:?} is out of place"),
                }
            };
            assert_eq!((hash, entry.size), (sha256(&text), text.len() as u64));
            files.push(format!("{name}{}={text}", if entry.is_executable { "*" } else { "" }));
        }
        files
    }

    pub fn store(&mut self, container: &Container, what: Saved) -> Vec<String> {
        assert_eq!(self.request(container), Transfer::Save(what.into()));
        let files = self.receive_set();
        self.end();
        files
    }

    pub fn await_close(mut self) {
        assert_eq!(self.0.read(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
    }
}
