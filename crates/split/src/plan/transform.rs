//! Adds the actions that can be known before a build, and spare ones for the pieces.

use std::sync::Arc;

use foldhash::HashSet;
use llvm_components_pipeline::{Action, Command, DyndepLoader, Plan, Pool, Word};

use super::chain::{Chain, Finder, Link, runs_opt};
use super::loader::{Library, Loader, spares_for};
use super::tools::{Tools, as_operand, respond_with};
use crate::layout::{Layout, file_name_of, stem_of};
use crate::steps::{NAME, SplitStep, builtin_steps};

/// Each input may need two pieces. A library may have this many more, for its large files.
const MORE_PIECES: usize = 512;

/// Has each library of the plan optimised in pieces, where that can be done. Returns the positions
/// of the actions that ran `opt`, and that may now do a last link instead. New actions come after all
/// others.
///
/// The real links still run if anything else needs their outputs, or if a goal names those.
pub fn split_opt(plan: &mut Plan) -> Vec<usize> {
    let (changed, loader) = transform(plan);
    if !changed.is_empty() {
        plan.added_builtins.push((NAME, builtin_steps()));
        plan.dyndep_loader = Some(Arc::new(loader));
    }
    changed
}

/// Gives the plan the actions that its last split build had, in order to look at their records. It
/// is then no longer fit to run.
pub fn split_opt_as_built(plan: &mut Plan) {
    let (_, loader) = transform(plan);
    for file in loader.libraries.keys() {
        let names_it = |action: &&mut Action| action.dyndep.as_ref() == Some(file);
        let mut places: Vec<&mut Action> = plan.actions.iter_mut().filter(names_it).collect();
        let mut actions: Vec<Action> = places.iter().map(|action| Action::clone(action)).collect();
        // A library that has not been built has no pieces.
        if loader.load(&plan.root, file, &mut actions).is_ok() {
            for (place, action) in places.iter_mut().zip(actions) {
                **place = action;
            }
        }
    }
}

fn transform(plan: &mut Plan) -> (Vec<usize>, Loader) {
    let mut loader = Loader::around(plan.dyndep_loader.clone());
    let candidates: Vec<usize> = (0..plan.actions.len())
        .filter(|&position| runs_opt(&plan.actions[position]))
        .collect();
    if candidates.is_empty() {
        return (Vec::new(), loader);
    }
    let finder = Finder::new(plan);
    let mut chains = Vec::new();
    let mut notes = Vec::new();
    for position in candidates {
        match finder.chain_of(position) {
            Ok(chain) => chains.push((prerequisites_of(&chain, &finder), chain)),
            Err(obstacle) => notes.push((position, obstacle.note())),
        }
    }
    for (position, note) in notes {
        plan.actions[position].note = Some(note.into());
    }
    if plan.goals.is_none() && !chains.is_empty() {
        plan.goals = Some(all_but_links(plan, chains.iter().map(|(_, chain)| chain)));
    }
    let mut changed = Vec::new();
    for (prerequisites, chain) in chains {
        changed.push(chain.opt);
        let library = add_library(plan, chain, prerequisites);
        loader
            .libraries
            .insert(library.tools.layout.verdict(), library);
    }
    (changed, loader)
}

/// The goals of a plan that had none. The spare actions must not be among them.
fn all_but_links<'a>(plan: &Plan, chains: impl Iterator<Item = &'a Chain>) -> Vec<Word> {
    let links: HashSet<usize> = chains
        .flat_map(|chain| &chain.links)
        .map(|link| link.action)
        .collect();
    let mut goals = Vec::new();
    for (position, action) in plan.actions.iter().enumerate() {
        if !links.contains(&position) {
            goals.extend(action.outputs.first().cloned());
        }
    }
    goals
}

/// What the chain's commands wait for besides each other and their operands, such as a tool that
/// the plan builds. CMake has the `opt` wait for aliases that lead to the links, so those are opened.
fn prerequisites_of(chain: &Chain, finder: &Finder) -> Vec<Word> {
    let actions = &finder.plan.actions;
    let mut seen: HashSet<&Word> = chain.inputs.iter().collect();
    let mut pending: Vec<&Action> = vec![&actions[chain.opt]];
    for link in &chain.links {
        seen.extend(&actions[link.action].outputs);
        pending.push(&actions[link.action]);
    }
    let mut prerequisites = Vec::new();
    while let Some(action) = pending.pop() {
        for file in action.inputs.iter().chain(&action.order_only) {
            if !seen.insert(file) {
                continue;
            }
            match finder
                .producers
                .get(&**file)
                .map(|&producer| &actions[producer])
            {
                Some(alias) if alias.steps.is_empty() => pending.push(alias),
                _ => prerequisites.push(file.clone()),
            }
        }
    }
    prerequisites
}

fn add_library(plan: &mut Plan, chain: Chain, prerequisites: Vec<Word>) -> Library {
    let last_link = chain.links.last().expect("a chain has a link");
    let opt = &plan.actions[chain.opt];
    let mut blank = Action::default();
    blank.origin = opt.origin.clone();
    blank.environment = opt.environment.clone();
    blank.inherits_environment = opt.inherits_environment;
    blank.trust = opt.trust;
    let tools = Tools {
        layout: Layout::of(&chain.output),
        opt: chain.opt_program.clone(),
        level: chain.level.clone(),
        link: last_link.program.clone(),
        blank,
    };
    let (layout, verdict) = (&tools.layout, tools.layout.verdict());

    let ready = layout.file("ready");
    let mut alias = Action::new(Vec::<Word>::new(), [ready.clone()]);
    alias.order_only = prerequisites;
    plan.actions.push(alias);
    for input in &chain.inputs {
        let mut action = summary_of(input, &tools);
        action.order_only.push(ready.clone());
        plan.actions.push(action);
    }
    let made: HashSet<&Word> = chain.links.iter().map(|link| &link.output).collect();
    for link in &chain.links {
        plan.actions.push(link_of_skeletons(
            link,
            link.output == last_link.output,
            &made,
            &tools,
        ));
    }
    let capacity = 2 * chain.inputs.len() + MORE_PIECES;
    plan.actions.push(partition_of(&chain, capacity, &tools));
    for number in 0..spares_for(capacity) {
        let mut spare = Action::new(Vec::<Word>::new(), [layout.file(&number.to_string())]);
        spare.order_only.push(verdict.clone());
        spare.dyndep = Some(verdict.clone());
        plan.actions.push(spare);
    }

    let mut validations = Vec::new();
    for link in &chain.links {
        validations.extend_from_slice(&plan.actions[link.action].validations);
    }
    let opt = &mut plan.actions[chain.opt];
    opt.validations.extend(validations);
    opt.order_only = vec![verdict.clone()];
    opt.dyndep = Some(verdict);
    Library {
        whole_inputs: std::mem::take(&mut opt.inputs),
        stems: chain.inputs.iter().map(|input| stem_of(input)).collect(),
        output: chain.output,
        tools,
    }
}

/// `opt` prints the file, since it reads text too, and is known to be there.
fn summary_of(input: &Word, tools: &Tools) -> Action {
    let (layout, stem) = (tools.layout.clone(), stem_of(input));
    let outputs = vec![
        layout.summary(&stem),
        layout.skeleton(&stem),
        layout.items(&stem),
    ];
    let flags = ["-S", "--disable-verify", "-o"].map(Word::from);
    let files = [layout.text(&stem), as_operand(input)];
    let print = Command::new([tools.opt.clone()].into_iter().chain(flags).chain(files));
    let action = tools.action(
        format!("summarise {input}"),
        vec![input.clone()],
        outputs,
        20,
    );
    action
        .then(print)
        .then(SplitStep::Summarise { layout, input })
}

/// `made` has the outputs of the chain's links.
fn link_of_skeletons(link: &Link, is_last: bool, made: &HashSet<&Word>, tools: &Tools) -> Action {
    let layout = &tools.layout;
    let skeleton_of = |file: &Word| {
        if made.contains(file) {
            return layout.file(&format!("{}.skeleton.bc", stem_of(file)));
        }
        layout.skeleton(&stem_of(file))
    };
    let mut arguments = link.flags.clone();
    let mut output = skeleton_of(&link.output);
    if is_last {
        output = layout.linked_skeleton();
        arguments.push("-S".into());
    }
    let mut inputs = Vec::new();
    let mut operands = Vec::new();
    for operand in &link.operands {
        if operand.is_override {
            operands.push("--override".into());
        }
        let skeleton = skeleton_of(&operand.file);
        operands.push(skeleton.clone());
        inputs.push(skeleton);
    }
    let label = format!("resolve the symbols of {}", file_name_of(&link.output));
    let milliseconds = inputs.len() as u64;
    let mut action = tools.action(label, inputs, vec![output.clone()], milliseconds);
    arguments.push(respond_with(
        &mut action,
        format!("{output}.rsp").into(),
        &operands,
    ));
    action.then(Tools::link_command(&link.program, &output, arguments))
}

fn partition_of(chain: &Chain, capacity: usize, tools: &Tools) -> Action {
    let layout = tools.layout.clone();
    let mut inputs = vec![layout.linked_skeleton()];
    inputs.extend(
        chain
            .inputs
            .iter()
            .map(|input| layout.summary(&stem_of(input))),
    );
    let outputs = vec![layout.verdict(), layout.contents()];
    let mut action = tools.action(format!("divide {}", chain.output), inputs, outputs, 50);
    // It is short, but has the whole library's graph in the build's own memory.
    action.pool = Some(Pool::Limited(NAME.into(), 1));
    let inputs = &chain.inputs;
    action.then(SplitStep::Partition {
        layout,
        capacity,
        inputs,
    })
}
