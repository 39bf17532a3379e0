//! The command reference, from the same definitions as `--help`.

use clap::{Arg, Command};

const OPENING: &str = "# Commands\n\n\
    <!-- Generated. After changing a command, run: cargo run -q -- reference > docs/commands.md -->\n\n\
    `reenact COMMAND --help` prints the same text. Global options go before or after the command.\n\n\
    | Exit code | |\n|---|---|\n| 0 | Done |\n| 1 | An action, assertion, replay or integrity check failed |\n\
    | 2 | Bad usage or unreadable input |\n| 3 | Intact, but the signer is not trusted |\n";

pub fn markdown(mut program: Command) -> String {
    program = program.disable_help_subcommand(true);
    program.build();
    let mut page = format!("{OPENING}\n## Global options\n\n{}", table(program.get_arguments()));
    visible(&program).for_each(|command| page += &section(command, "reenact"));
    page
}

fn visible(parent: &Command) -> impl Iterator<Item = &Command> {
    parent.get_subcommands().filter(|command| !command.is_hide_set())
}

fn section(command: &Command, parent: &str) -> String {
    let name = format!("{parent} {}", command.get_name());
    if command.has_subcommands() {
        return visible(command).map(|child| section(child, &name)).collect();
    }
    let own = || command.get_arguments().filter(|argument| !argument.is_global_set() && is_listed(argument));
    let required = own().filter(|argument| argument.is_positional() || argument.is_required_set());
    let usage: String = required.map(|argument| format!(" {argument}")).collect();
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let aliases: String = command.get_visible_aliases().map(|alias| format!(" Also `{alias}`.")).collect();
    let arguments = if own().next().is_some() { format!("\n{}", table(own())) } else { String::new() };
    let (title, about) = (name.trim_start_matches("reenact "), about.trim_end_matches('.'));
    format!("\n## {title}\n\n{about}.{aliases}\n\n```\n{name}{usage}\n```\n{arguments}")
}

fn is_listed(argument: &Arg) -> bool {
    !argument.is_hide_set() && argument.get_id() != "help"
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let short =
            argument.get_long().and(argument.get_short()).map(|short| format!("-{short}, ")).unwrap_or_default();
        format!(
            "| `{short}{}` | {} |\n",
            argument.to_string().replace('|', "\\|"),
            explain(argument).replace('|', "\\|")
        )
    };
    format!(
        "| Argument | |\n|---|---|\n{}",
        arguments.filter(|argument| is_listed(argument)).map(row).collect::<String>()
    )
}

fn explain(argument: &Arg) -> String {
    let mut parts = Vec::from_iter(argument.get_help().map(|help| help.to_string().replace('\n', " ")));
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let values = values.iter().filter(|value| !value.is_hide_set()).map(|value| {
            let help = value.get_help().map(|help| format!(" ({help})")).unwrap_or_default();
            format!("`{}`{help}", value.get_name())
        });
        let values = values.collect::<Vec<_>>().join(", ");
        parts.extend((!values.is_empty()).then(|| format!("One of {values}")));
        let default = argument.get_default_values().first().filter(|_| !argument.is_hide_default_value_set());
        parts.extend(default.map(|default| format!("Default: `{}`", default.display())));
    }
    parts.extend(argument.get_env().map(|variable| format!("Variable: `{}`", variable.display())));
    parts.join(". ")
}
