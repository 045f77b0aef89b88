//! Chooses the packages of a toolchain.

use std::path::Path;

use llvm_components_resolver::Version;
use llvm_components_resolver::toolchain::{Description, PLATFORM};
use rattler_conda_types::{
    GenericVirtualPackage, MatchSpec, ParseStrictness, RepoDataRecord, Subdir,
};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo};
use rattler_virtual_packages::{VirtualPackageOverrides, VirtualPackages};

use crate::channel::Channel;
use crate::error::{Error, ErrorKind, Result};

/// The oldest LLVM that llvm-components has been tried with.
const OLDEST_RELEASE: u64 = 12;

/// What a link needs besides LLVM, on a machine without development packages. Not every platform
/// has each.
const SYSTEM_LIBRARIES: [&str; 3] = ["zlib", "zstd-static", "libffi"];

/// libxml2's headers have moved into a package of their own, which older builds of LLVM rule out.
const XML_PACKAGES: [&str; 2] = ["libxml2-devel", "libxml2"];

/// Clang's libraries depend on this package of links such as `ld` and `as`. On `PATH` they would hide
/// the system's, and this `ld` cannot find the system's libraries. Clang calls it by a longer name.
const UNWANTED: &str = "binutils";

pub(crate) struct Solver<'a> {
    channel: &'a Channel,
    gateway: Gateway,
    /// What this machine offers, such as its glibc.
    machine: Vec<GenericVirtualPackage>,
}

/// How close clang's version must be to LLVM's. The channel does not have clang for each.
#[derive(Clone, Copy)]
enum Closeness {
    SameVersion,
    SameRelease,
}

enum Attempt {
    Solved(Vec<RepoDataRecord>),
    /// Why the packages cannot be had together.
    Conflict(String),
}

impl<'a> Solver<'a> {
    /// A copy of the channel's index is kept in `cache`.
    pub fn new(channel: &'a Channel, cache: &Path) -> Result<Self> {
        let gateway = Gateway::builder()
            .with_client(channel.client.clone())
            .with_cache_dir(cache.join(&channel.index_name))
            .finish();
        let machine = VirtualPackages::detect(&VirtualPackageOverrides::default(), None).map_err(
            |cause| Error::of_rattler(ErrorKind::Io, "cannot tell this machine's C library", cause),
        )?;
        let machine = machine.into_generic_virtual_packages().collect();
        Ok(Self {
            channel,
            gateway,
            machine,
        })
    }

    /// The newest version that is wanted and can be had whole, and its packages.
    pub async fn solve(&self, wanted: &Description) -> Result<(Version, Vec<RepoDataRecord>)> {
        let all = self.versions().await?;
        let mut first_problem = None;
        for closeness in [Closeness::SameVersion, Closeness::SameRelease] {
            for version in all
                .iter()
                .rev()
                .filter(|version| wanted.version.matches(version))
            {
                for xml in XML_PACKAGES {
                    let needed = specs_of(version, wanted, closeness);
                    match self.attempt(needed, xml).await? {
                        Attempt::Solved(records) => return Ok((version.clone(), records)),
                        Attempt::Conflict(problem) => _ = first_problem.get_or_insert(problem),
                    }
                }
            }
        }
        let channel = self.channel.name();
        let problem = match first_problem {
            Some(problem) => format!(
                "{channel} has no whole toolchain of LLVM {}: {problem}",
                wanted.arguments()
            ),
            None => format!("{channel} has no LLVM {} for {}", wanted.version, *PLATFORM),
        };
        let listed: Vec<String> = all.iter().map(Version::to_string).collect();
        let advice = match &listed[..] {
            [] => "install your system's package instead".to_owned(),
            _ => format!("its versions are {}", listed.join(", ")),
        };
        Err(Error::new(ErrorKind::NoSuchVersion, problem).advise(advice))
    }

    /// The channel's versions of LLVM without release candidates, the oldest first.
    async fn versions(&self) -> Result<Vec<Version>> {
        let mut versions: Vec<Version> = Vec::new();
        for record in self.query(&[spec("llvmdev")], false).await? {
            let text = record.package_record.version.as_str();
            if text
                .chars()
                .all(|letter| letter.is_ascii_digit() || letter == '.')
            {
                versions.extend(text.parse());
            }
        }
        versions.retain(|version| version.major() >= OLDEST_RELEASE);
        versions.sort_unstable();
        versions.dedup();
        Ok(versions)
    }

    async fn attempt(&self, needed: Vec<String>, xml: &str) -> Result<Attempt> {
        let mut specs: Vec<MatchSpec> = needed.iter().map(|text| spec(text)).collect();
        let optional = SYSTEM_LIBRARIES.into_iter().chain([xml]);
        let all: Vec<MatchSpec> = optional.clone().map(spec).chain(specs.clone()).collect();
        let available = self.query(&all, true).await?;
        for name in optional {
            if available
                .iter()
                .any(|record| record.package_record.name.as_normalized() == name)
            {
                specs.push(spec(name));
            }
        }
        let task = SolverTask {
            specs,
            virtual_packages: self.machine.clone(),
            ..SolverTask::from_iter([&available])
        };
        Ok(match resolvo::Solver.solve(task) {
            Ok(mut solution) => {
                solution
                    .records
                    .retain(|record| record.package_record.name.as_normalized() != UNWANTED);
                Attempt::Solved(solution.records)
            }
            Err(problem) => Attempt::Conflict(problem.to_string().trim_end().to_owned()),
        })
    }

    async fn query(
        &self,
        specs: &[MatchSpec],
        with_dependencies: bool,
    ) -> Result<Vec<RepoDataRecord>> {
        let channel = self.channel;
        let platforms = [channel.platform, Subdir::NoArch];
        let query = self
            .gateway
            .query([channel.conda.clone()], platforms, specs.to_vec());
        // A channel could otherwise bring in other channels.
        let query =
            query.channel_relations(rattler_repodata_gateway::ChannelRelationsMode::Disabled);
        let found = query.recursive(with_dependencies).await.map_err(|cause| {
            let what = format!("cannot read the index of {}", channel.name());
            Error::of_rattler(ErrorKind::Channel, what, cause).advise(channel.advice())
        })?;
        Ok(found
            .repodata
            .iter()
            .flat_map(|part| part.iter().cloned())
            .collect())
    }
}

/// The package `clang` would bring a sysroot and binutils, and `clang-21` brings only the compiler.
fn specs_of(version: &Version, wanted: &Description, closeness: Closeness) -> Vec<String> {
    let mut specs = vec![
        format!("llvmdev =={version}"),
        format!("llvm-tools =={version}"),
    ];
    specs.push(match closeness {
        Closeness::SameVersion => format!("clang-{} =={version}", version.major()),
        Closeness::SameRelease => format!("clang-{}", version.major()),
    });
    for extra in &wanted.with {
        specs.push(format!("{} =={version}", extra.package()));
    }
    specs
}

fn spec(text: &str) -> MatchSpec {
    MatchSpec::from_str(text, ParseStrictness::Lenient)
        .expect("a name and a version of digits are a spec")
}
