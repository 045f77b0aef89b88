//! Prints `cache settings`.

use anyhow::Result;
use llvm_components_cache::{Configuration, Level, SettingReport};
use serde_json::{Map, json};

use crate::output::{self, Format};

pub fn print(configuration: &Configuration, format: &Format) -> Result<()> {
    let reports = configuration.report()?;
    if format.is_json() {
        print_json(configuration, &reports)?;
    } else {
        print_table(configuration, &reports)?;
    }
    // Settings that contradict each other are shown first, since that helps to mend them.
    configuration.settings()?;
    Ok(())
}

fn print_json(configuration: &Configuration, reports: &[SettingReport]) -> Result<()> {
    let mut settings = Map::new();
    for report in reports {
        let place = report.place.as_ref();
        let fields = json!({
            "value": report.value,
            "source": name_of(report.level),
            "file": place.map(|(file, _)| file.to_string_lossy()),
            "line": place.map(|(_, line)| line),
            "unused_because": report.unused_because,
        });
        settings.insert(report.setting.key().into(), fields);
    }
    output::print_json(&json!({
        "file": configuration.file().map(|path| path.to_string_lossy()),
        "shim": configuration.shim().map(|path| path.to_string_lossy()),
        "settings": settings,
    }))
}

fn print_table(configuration: &Configuration, reports: &[SettingReport]) -> Result<()> {
    let mut rows = Vec::new();
    for report in reports {
        rows.push([
            report.setting.key().into(),
            output::printable(&report.value).into(),
            source_of(report),
        ]);
    }
    output::print(output::table(&rows))?;
    if let Some(file) = configuration.file()
        && !file.exists()
    {
        output::note(format!("there is no configuration file {}", file.display()));
    }
    Ok(())
}

fn source_of(report: &SettingReport) -> String {
    let mut text = name_of(report.level).to_owned();
    if let Some((file, line)) = &report.place {
        text += &format!(" {}:{line}", file.display());
    } else if report.level == Level::Variable {
        text += &format!(" {}", report.setting.variable());
    }
    if let Some(reason) = report.unused_because {
        text += &format!(" (not used: {reason})");
    }
    text
}

fn name_of(level: Level) -> &'static str {
    match level {
        Level::Flag => "flag",
        Level::Variable => "variable",
        Level::OuterBuild => "outer-build",
        Level::Shim => "shim",
        Level::File => "file",
        Level::Cache => "cache",
        _ => "default",
    }
}
