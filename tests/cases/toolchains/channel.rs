//! A small channel in a folder, a server for it on loopback, and a user who installs from it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use llvm_components_tests::{Outcome, Sample, product_in, read, run, scratch, shell, write};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

pub const PLATFORM: &str = if cfg!(target_arch = "aarch64") {
    "linux-aarch64"
} else {
    "linux-64"
};

/// What a package has in the place of the prefix that it is installed in.
const PLACEHOLDER: &str = "/opt/anaconda1anaconda2anaconda3";

/// A machine without an LLVM, whose mirror has LLVM 20.1.8, 21.1.0 and 21.1.8.
pub struct Machine {
    _guard: TempDir,
    pub top: PathBuf,
    pub mirror: String,
}

impl Machine {
    pub fn new() -> Self {
        let (_guard, top) = scratch();
        let mirror = top.join("channel").display().to_string();
        let machine = Self {
            _guard,
            top,
            mirror,
        };
        for folder in [PLATFORM, "noarch"] {
            let index = json!({"info": {"subdir": folder}, "packages": {}});
            write(
                machine
                    .top
                    .join("channel")
                    .join(folder)
                    .join("repodata.json"),
                index.to_string(),
            );
        }
        fs::create_dir_all(machine.top.join("project/deep")).unwrap();
        machine.add("zlib", "1.3.1", &[], |folder| {
            write(folder.join("include/zlib.h"), "");
            write(folder.join("lib/zlib.pc"), format!("prefix={PLACEHOLDER}"));
        });
        for version in ["20.1.8", "21.1.0", "21.1.8"] {
            machine.add_llvm(version);
        }
        machine.add("lld", "21.1.8", &[], |folder| {
            write(folder.join("bin/ld.lld"), "")
        });
        machine
    }

    pub fn add_llvm(&self, version: &'static str) {
        let clang = format!("clang-{}", &version[..2]);
        self.add("llvmdev", version, &["zlib"], |folder| {
            _ = Sample::with_version(version).install(folder)
        });
        self.add("llvm-tools", version, &[], |folder| {
            write(folder.join("bin/opt"), version)
        });
        self.add(&clang, version, &[], |folder| {
            write(folder.join("bin").join(&clang), version)
        });
    }

    /// Adds a package whose files `fill` writes. It may change the list of those, too.
    pub fn add(&self, name: &str, version: &str, depends: &[&str], fill: impl Fn(&Path)) {
        let stem = format!("{name}-{version}-h0_0");
        let folder = self.top.join("sources").join(&stem);
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        fill(&folder);
        let mut paths = Vec::new();
        for path in shell(&folder, "find * -type f ! -path 'info/*'").lines() {
            let hash = format!("{:x}", Sha256::digest(read(folder.join(path))));
            let mut entry = json!({"_path": path, "path_type": "hardlink", "sha256": hash});
            if read(folder.join(path)).contains(PLACEHOLDER) {
                entry["prefix_placeholder"] = PLACEHOLDER.into();
                entry["file_mode"] = "text".into();
            }
            paths.push(entry);
        }
        if !folder.join("info/paths.json").exists() {
            write(
                folder.join("info/paths.json"),
                json!({"paths": paths, "paths_version": 1}).to_string(),
            );
        }
        let record = json!({"name": name, "version": version, "build": "h0_0", "build_number": 0, "depends": depends, "subdir": PLATFORM});
        write(folder.join("info/index.json"), record.to_string());
        let file = format!("{stem}.tar.bz2");
        // A file whose name starts with UP is packed as if it were outside.
        let archive = self.package(&file);
        shell(
            &folder,
            &format!(
                "tar -cjP --transform 's,^UP,../../../../../,' -f '{}' *",
                archive.display()
            ),
        );
        let bytes = fs::read(archive).unwrap();
        self.edit_index(|packages| {
            packages[&file] = record.clone();
            packages[&file]["size"] = bytes.len().into();
            packages[&file]["sha256"] = format!("{:x}", Sha256::digest(&bytes)).into();
        });
    }

    pub fn package(&self, file: &str) -> PathBuf {
        self.top.join("channel").join(PLATFORM).join(file)
    }

    pub fn edit_index(&self, change: impl FnOnce(&mut Value)) {
        let file = self.package("repodata.json");
        let mut index: Value = serde_json::from_str(&read(&file)).unwrap();
        change(&mut index["packages"]);
        write(file, index.to_string());
    }

    /// The product in a folder below the top.
    pub fn command_in(&self, folder: &str, arguments: &str) -> Command {
        let mut command = product_in(&self.top.join(folder), arguments);
        self.set_up(&mut command);
        command
    }

    pub fn set_up(&self, command: &mut Command) {
        command.env("LLVM_COMPONENTS_HOME", self.top.join("home"));
        command.env("LLVM_COMPONENTS_MIRROR", &self.mirror);
        command.env("LLVM_COMPONENTS_SEARCH_PATH", self.top.join("system/*"));
        command.env("PATH", self.top.join("bin"));
        for name in ["ALL_PROXY", "HTTP_PROXY", "NO_PROXY"] {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.run_in("", arguments)
    }

    pub fn run_in(&self, folder: &str, arguments: &str) -> Outcome {
        run(&mut self.command_in(folder, arguments))
    }

    /// Returns the toolchain's folder.
    pub fn install(&self, arguments: &str) -> PathBuf {
        self.run(&format!("toolchain install {arguments}"))
            .success()
            .into()
    }

    /// The version and the extras of each toolchain.
    pub fn installed(&self) -> Vec<String> {
        let list = self.run("toolchain list --format json").json();
        let names = list["toolchains"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["name"].as_str().unwrap());
        names
            .map(|name| name.rsplit_once('-').unwrap().0.to_owned())
            .collect()
    }

    /// Makes the mirror a server.
    pub fn serve(&mut self) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        self.mirror = format!("http://{address}/channel");
        let server = Server {
            address,
            state: Arc::default(),
        };
        let (state, top) = (server.state.clone(), self.top.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if state.lock().unwrap().is_stopped {
                    return;
                }
                let (state, top) = (state.clone(), top.clone());
                std::thread::spawn(move || answer(stream, &top, &state));
            }
        });
        server
    }
}

/// What the server does with `llvmdev`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// It closes the connection halfway.
    Cut,
    /// It sends half, and the rest once the fault is gone.
    Stall,
}

#[derive(Default)]
pub struct State {
    pub fault: Fault,
    pub requests: Vec<String>,
    is_stopped: bool,
}

pub struct Server {
    pub address: String,
    pub state: Arc<Mutex<State>>,
}

impl Server {
    pub fn set(&self, fault: Fault) {
        self.state.lock().unwrap().fault = fault;
    }

    pub fn count(&self, part: &str) -> usize {
        let state = self.state.lock().unwrap();
        state
            .requests
            .iter()
            .filter(|line| line.starts_with("GET") && line.contains(part))
            .count()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        *self.state.lock().unwrap() = State {
            is_stopped: true,
            ..State::default()
        };
        _ = TcpStream::connect(&self.address).map(|mut stream| stream.read(&mut [0]));
    }
}

fn answer(mut stream: TcpStream, top: &Path, state: &Mutex<State>) -> Option<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let request = head.first()?;
    // A request to a proxy has the whole URL.
    let path = request.split(' ').nth(1)?.split_once("/channel/")?.1;
    state.lock().unwrap().requests.push(head.join("\n"));
    let (status, body) = match fs::read(top.join("channel").join(path)) {
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(head.as_bytes()).ok()?;
    if request.starts_with("HEAD") {
        return None;
    }
    let (first, rest) = body.split_at(body.len() / 2);
    stream.write_all(first).ok()?;
    while path.contains("llvmdev") {
        let fault = state.lock().unwrap().fault;
        match fault {
            Fault::None => break,
            Fault::Cut => return None,
            Fault::Stall => std::thread::sleep(std::time::Duration::from_millis(10)),
        }
    }
    stream.write_all(rest).ok()
}
