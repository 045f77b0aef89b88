//! Shows a cache's counts.

use llvm_components_cache::{Counter, Setting, Stats};
use serde_json::{Value, json};

use crate::output;

/// JSON has all rows.
const MAX_ROWS: usize = 10;

pub fn totals(stats: &Stats) -> Vec<[String; 2]> {
    let all = stats.hits.commands + stats.misses.commands + stats.uncacheable.commands;
    let row = |name: &str, counter: Counter, verb: &str| {
        let percent = 100.0 * counter.commands as f64 / all.max(1) as f64;
        let time = time_text(counter);
        [
            name.into(),
            format!(
                "{} ({percent:.0}%), which {verb} {time} of CPU time",
                counter.commands
            ),
        ]
    };
    vec![
        row("hits", stats.hits, "saved"),
        row("misses", stats.misses, "took"),
        row("uncacheable", stats.uncacheable, "took"),
    ]
}

/// `vouched` has the names that the user vouches for already.
pub fn details(stats: &Stats, vouched: &[String]) -> String {
    let mut text = ranking("Why results were uncacheable:", &stats.reasons());
    let mut programs = stats.worth_vouching_for();
    programs.truncate(MAX_ROWS);
    if programs.is_empty() {
        return text;
    }
    text += &ranking(
        "These could hit in a new folder if you vouched for them:",
        &programs,
    );
    // A list replaces a lower one whole, so the line has the present names too.
    let mut names: Vec<&str> = vouched.iter().map(String::as_str).collect();
    names.extend(programs.iter().map(|(name, _)| name));
    // JSON's strings are TOML's too.
    let quoted: Vec<String> = names.iter().map(|name| json!(name).to_string()).collect();
    text += &format!(
        "\nVouch only for those whose output follows from the files that they read. Put this line in\n\
         your configuration file, or set {}:\n\npure = [{}]\n",
        Setting::Pure,
        quoted.join(", ")
    );
    text
}

fn ranking(title: &str, rows: &[(&str, Counter)]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table = vec![["CPU time", "commands", ""].map(String::from)];
    for &(name, counter) in rows.iter().take(MAX_ROWS) {
        table.push([
            time_text(counter),
            counter.commands.to_string(),
            output::printable(name).into(),
        ]);
    }
    format!("\n{title}\n{}", output::table(&table))
}

fn time_text(counter: Counter) -> String {
    let seconds = counter.cpu_time.as_secs_f64();
    if seconds >= 7200.0 {
        format!("{:.1} h", seconds / 3600.0)
    } else if seconds >= 600.0 {
        format!("{:.0} min", seconds / 60.0)
    } else {
        format!("{seconds:.1} s")
    }
}

pub fn add_json(stats: &Stats, object: &mut Value) {
    object["hits"] = stats.hits.commands.into();
    object["misses"] = stats.misses.commands.into();
    object["not_kept"] = stats.uncacheable.commands.into();
    object["seconds_saved"] = stats.hits.cpu_time.as_secs_f64().into();
    object["seconds_missed"] = stats.misses.cpu_time.as_secs_f64().into();
    object["seconds_not_kept"] = stats.uncacheable.cpu_time.as_secs_f64().into();
    object["reasons"] = rows_json("reason", stats.reasons());
    object["worth_vouching_for"] = rows_json("name", stats.worth_vouching_for());
}

fn rows_json(field: &str, rows: Vec<(&str, Counter)>) -> Value {
    let mut objects = Vec::new();
    for (name, counter) in rows {
        objects.push(json!({
            field: name,
            "commands": counter.commands,
            "seconds": counter.cpu_time.as_secs_f64(),
        }));
    }
    objects.into()
}
