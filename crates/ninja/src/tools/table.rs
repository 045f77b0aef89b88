//! The table of tools: each one's name, help, flags and function.

use super::context::Context;
use super::{
    clean, commands, compdb, deps, graph, inputs, missingdeps, query, recompact, restat, rules,
    targets,
};
use crate::Result;

#[derive(Debug)]
pub(super) struct Definition {
    pub name: &'static str,
    /// Its line in `-t list`.
    pub purpose: &'static str,
    pub usage: &'static str,
    pub flags: &'static [Flag],
    pub run: fn(&mut Context) -> Result<()>,
}

/// A tool asks for a flag by its letter, even if it was given by its long name.
#[derive(Debug)]
pub(super) enum Flag {
    Short(char),
    Long(char, &'static str),
    WithValue(char, &'static str),
}

pub(super) const TOOLS: &[Definition] = &[
    Definition {
        name: "clean",
        purpose: "remove what has been built: all, some targets, or with -r some rules",
        usage: "clean [-g] [TARGET...], or clean -r RULE...",
        flags: &[Flag::Short('g'), Flag::Short('r')],
        run: clean::clean,
    },
    Definition {
        name: "cleandead",
        purpose: "remove what was built and is no longer in the manifest",
        usage: "cleandead",
        flags: &[],
        run: clean::cleandead,
    },
    Definition {
        name: "commands",
        purpose: "print the commands that make some targets",
        usage: "commands [-s] [TARGET...]",
        flags: &[Flag::Short('s')],
        run: commands::commands,
    },
    Definition {
        name: "compdb",
        purpose: "print a compilation database: of all, or of some rules",
        usage: "compdb [-x] [RULE...]",
        flags: &[Flag::Short('x')],
        run: compdb::compdb,
    },
    Definition {
        name: "compdb-targets",
        purpose: "print a compilation database for some targets",
        // Ninja's own tests ask for these very words.
        usage: "compdb [-hx] target [targets]\n\noptions:\n  -h     display this help message\n  \
                -x     expand @rspfile style response file invocations",
        flags: &[Flag::Short('x')],
        run: compdb::compdb_targets,
    },
    Definition {
        name: "deps",
        purpose: "print the headers that .ninja_deps has",
        usage: "deps [TARGET...]",
        flags: &[],
        run: deps::deps,
    },
    Definition {
        name: "graph",
        purpose: "print some targets as a graph for Graphviz",
        usage: "graph [TARGET...]",
        flags: &[],
        run: graph::graph,
    },
    Definition {
        name: "inputs",
        purpose: "print all that some targets are made from",
        usage: "inputs [--print0] [--no-shell-escape] [--dependency-order] [TARGET...]",
        flags: &[
            Flag::Long('0', "print0"),
            Flag::Long('E', "no-shell-escape"),
            Flag::Long('d', "dependency-order"),
        ],
        run: inputs::inputs,
    },
    Definition {
        name: "missingdeps",
        purpose: "print what reads a built file without depending on it",
        usage: "missingdeps [TARGET...]",
        flags: &[],
        run: missingdeps::missingdeps,
    },
    Definition {
        name: "multi-inputs",
        purpose: "print that for each target apart",
        usage: "multi-inputs [--print0] [--delimiter TEXT] [TARGET...]",
        flags: &[Flag::Long('0', "print0"), Flag::WithValue('d', "delimiter")],
        run: inputs::multi_inputs,
    },
    Definition {
        name: "query",
        purpose: "print what a file is made from, and what is made from it",
        usage: "query FILE...",
        flags: &[],
        run: query::query,
    },
    Definition {
        name: "recompact",
        purpose: "drop what is superseded from .ninja_log and .ninja_deps",
        usage: "recompact",
        flags: &[],
        run: recompact::recompact,
    },
    Definition {
        name: "restat",
        purpose: "put the present times of outputs in .ninja_log",
        usage: "restat [OUTPUT...]",
        flags: &[],
        run: restat::restat,
    },
    Definition {
        name: "rules",
        purpose: "print the names of the rules",
        usage: "rules [-d]",
        flags: &[Flag::Short('d')],
        run: rules::rules,
    },
    Definition {
        name: "targets",
        purpose: "print targets: by `depth N`, by `rule NAME`, or `all`",
        usage: "targets [depth N | rule [NAME] | all]",
        flags: &[],
        run: targets::targets,
    },
];
