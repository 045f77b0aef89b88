//! A relay on loopback whose connections share a slow uplink, and take turns on it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Mutex;

const PACKET: usize = 8 << 10;

/// Returns its own port. It ends with the present runtime.
pub fn start(server_port: u16, rate: u32) -> u16 {
    let socket = TcpSocket::new_v4().unwrap();
    // A real line holds little, unlike loopback.
    socket.set_recv_buffer_size(64 << 10).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = socket.listen(16).unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(relay(listener, server_port, rate));
    port
}

async fn relay(listener: TcpListener, server_port: u16, rate: u32) -> io::Result<()> {
    let line = Arc::new(Mutex::new(()));
    loop {
        let (client, _) = listener.accept().await?;
        let server = TcpStream::connect(("127.0.0.1", server_port)).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let (from_client, mut to_client) = client.into_split();
        let (mut from_server, to_server) = server.into_split();
        tokio::spawn(async move { tokio::io::copy(&mut from_server, &mut to_client).await });
        tokio::spawn(trickle(from_client, to_server, line.clone(), rate));
    }
}

async fn trickle(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    line: Arc<Mutex<()>>,
    rate: u32,
) -> io::Result<()> {
    let mut packet = vec![0; PACKET];
    loop {
        let length = from.read(&mut packet).await?;
        if length == 0 {
            return Ok(());
        }
        let turn = line.lock().await;
        tokio::time::sleep(Duration::from_secs(length as u64) / rate).await;
        drop(turn);
        to.write_all(&packet[..length]).await?;
    }
}
