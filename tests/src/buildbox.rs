//! A real server of the Remote Execution API, on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::repository;

/// With this timeout, a busy machine does not start locally what a test expects from the server.
pub const NO_RACE: &str = "--remote-timeout 120";

/// A running `buildbox-casd`, which `scripts/test` installs. It ends when this is dropped.
pub struct BuildBox {
    child: Child,
    folder: TempDir,
    /// What `--remote` takes.
    pub url: String,
}

impl BuildBox {
    /// One whose commands find nothing but their input root.
    pub fn start(jobs: usize) -> Self {
        Self::with_mounts(jobs, &[])
    }

    /// One whose commands also find these folders of this machine, as an image would have them.
    pub fn with_mounts(jobs: usize, mounts: &[&str]) -> Self {
        // Another test may take the port between the look and the start.
        for _ in 0..5 {
            if let Some(server) = Self::try_start(jobs, mounts) {
                return server;
            }
        }
        panic!("buildbox-casd does not start");
    }

    fn try_start(jobs: usize, mounts: &[&str]) -> Option<Self> {
        let programs = repository().join("target/buildbox/bin");
        let path = std::env::var("PATH").expect("it is set");
        let folder = tempfile::tempdir().expect("a temporary folder");
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let address = listener.local_addr().expect("it is bound");
        drop(listener);

        let mut command = Command::new(programs.join("buildbox-casd"));
        command.arg("--bind").arg(address.to_string());
        command
            .arg("--buildbox-run")
            .arg(programs.join("buildbox-run"));
        command.arg("--jobs").arg(jobs.to_string());
        for mount in mounts {
            command.arg(format!("--runner-arg=--bind-mount={mount}:{mount}"));
        }
        command.arg(folder.path());
        command.env("PATH", format!("{}:{path}", programs.display()));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut server = Self {
            child: command
                .spawn()
                .expect("scripts/test installs buildbox-casd"),
            folder,
            url: format!("grpc://{address}"),
        };
        while TcpStream::connect(address).is_err() {
            if server.child.try_wait().expect("it was started").is_some() {
                return None;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Some(server)
    }

    /// The folder that has its blobs, two levels down.
    pub fn blobs(&self) -> PathBuf {
        self.folder.path().join("cas/objects")
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for BuildBox {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
