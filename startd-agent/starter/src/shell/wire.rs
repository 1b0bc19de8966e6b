//! What both links to the startd have in common.

use std::{
    io,
    net::{SocketAddr, TcpStream},
    time::Duration,
};

use kondor_protocol::limits::MAX_FRAME_BYTES;
use nix::libc::EINPROGRESS;
use prost::Message;
use socket2::{Domain, Socket, TcpKeepalive, Type};

const KEEPALIVE: Duration = Duration::from_secs(5);

/// Begins to connect. The stream never blocks, and turns writable when the dial has ended.
pub fn dial(address: SocketAddr, user_timeout: Option<Duration>) -> io::Result<TcpStream> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM.nonblocking(), None)?;
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE))?;
    socket.set_tcp_user_timeout(user_timeout)?;
    match socket.connect(&address.into()) {
        Err(error) if error.raw_os_error() != Some(EINPROGRESS) => Err(error),
        _ => Ok(socket.into()),
    }
}

pub fn put_frame(message: &impl Message, unsent: &mut Vec<u8>) -> io::Result<()> {
    unsent.extend((message.encoded_len() as u32).to_be_bytes());
    Ok(message.encode(unsent)?)
}

pub fn take_frame<M: Message + Default>(unread: &mut Vec<u8>) -> io::Result<Option<M>> {
    let Some((prefix, rest)) = unread.split_first_chunk() else { return Ok(None) };
    let length = u32::from_be_bytes(*prefix) as usize;
    if length > MAX_FRAME_BYTES {
        return Err(io::Error::other(format!("it announced a message of {length} bytes")));
    }
    let Some(body) = rest.get(..length) else { return Ok(None) };
    let message = M::decode(body)?;
    unread.drain(..size_of::<u32>() + length);
    Ok(Some(message))
}
