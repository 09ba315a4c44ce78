use std::io::{Write, stdout};

use clap::{Command, CommandFactory};
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  hullcut completions bash > ~/.local/share/bash-completion/completions/hullcut
  hullcut completions fish > ~/.config/fish/completions/hullcut.fish
  hullcut completions zsh > ~/.zfunc/_hullcut";

/// Print a completion script for a shell.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    shell: Shell,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    // The generators would offer hidden subcommands too.
    let all = crate::Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut hullcut = Command::new("hullcut").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut hullcut, "hullcut", &mut script);
    Ok(stdout().write_all(&script)?)
}
