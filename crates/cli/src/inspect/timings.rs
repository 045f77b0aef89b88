//! `timings`: where a build's time went, by the time on record for each command's last run.

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::pipeline::{self, TimeShare, TimedAction};
use llvm_components_recipes::split::{self, Saving};

use crate::build::choice::Choice;
use crate::build::manifest::ManifestChoice;
use crate::build::run_flags::Splitting;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Timings {
    /// How many of the slowest commands and variants to show
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    #[command(flatten)]
    splitting: Splitting,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    manifest: ManifestChoice,
}

impl Timings {
    pub fn run(&self) -> Result<()> {
        let is_split = self.splitting.split_opt;
        let (timings, plan) = if self.manifest.is_given() {
            let manifest = self.manifest.read()?;
            let timings = if is_split {
                manifest.split_timings()
            } else {
                manifest.timings()
            };
            (timings, manifest.plan().clone())
        } else {
            let mut planned = self.choice.to_build()?.plan()?;
            if is_split {
                split::split_opt_as_built(&mut planned.plan);
            }
            (planned.timings(), planned.plan)
        };
        let Some(mut timings) = timings else {
            let root = plan.root.display();
            bail!("no run is on record in {root}; build there first, with the same flags");
        };
        timings.slowest.truncate(self.top);
        let mut savings = Vec::new();
        if !is_split {
            savings = split::savings(&plan, &timings);
        }
        if self.format.is_json() {
            let mut object = serde_json::to_value(&timings)?;
            object["split_opt"] = serde_json::to_value(savings)?;
            return output::print_json(&object);
        }
        output::print(text_of(&timings, self.top) + &advice_on(&savings))
    }
}

fn advice_on(savings: &[Saving]) -> String {
    let Some(Saving {
        output,
        files,
        seconds,
        saved_seconds,
        ..
    }) = savings.first()
    else {
        return String::new();
    };
    format!(
        "\nOne opt rules this build. It takes {seconds:.1} s for {}, after an edit of any of its {files} files.\n\
         --split-opt would save about {saved_seconds:.0} s of that after an edit of a typical file.\n",
        output::printable(output)
    )
}

fn text_of(timings: &pipeline::Timings, top: usize) -> String {
    let total = timings.seconds;
    let mut text = format!(
        "{} commands took {total:.2} s together.\n",
        timings.commands
    );
    text += &format!("\nBy step:\n{}", table_of(&timings.steps, total));
    let (shown, rest) = timings.variants.split_at(top.min(timings.variants.len()));
    text += &format!("\nBy variant:\n{}", table_of(shown, total));
    if !rest.is_empty() {
        text += &format!("  and {} more\n", rest.len());
    }
    text += &format!("\nThe slowest:\n{}", lines_of(&timings.slowest));
    let path = &timings.critical_path;
    let least: f64 = path.iter().map(|timed| timed.seconds).sum();
    text += &format!("\nThe critical path, {least:.2} s, which no number of cores shortens:\n");
    text + &lines_of(path)
}

fn table_of(shares: &[TimeShare], total: f64) -> String {
    let mut text = String::new();
    for share in shares {
        let (name, commands, seconds) = (&share.name, share.commands, share.seconds);
        let percent = 100.0 * seconds / total.max(f64::MIN_POSITIVE);
        text += &format!("{seconds:9.2} s {percent:3.0}% {commands:6} x  {name}\n");
    }
    text
}

fn lines_of(commands: &[TimedAction]) -> String {
    let mut text = String::new();
    for TimedAction { label, seconds, .. } in commands {
        text += &format!("{seconds:9.2} s  {}\n", output::printable(label));
    }
    text
}
