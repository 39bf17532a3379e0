//! `reenact demo`: records a checkout in a built-in shop, verifies it, and replays it on a redesigned copy.

mod shop;

use std::io::Write;
use std::path::PathBuf;

use reenact_bundle_format::{Failure, printable};
use reenact_session::{Caller, Command, Reply, Result};

use self::shop::{Design, Shop};

/// A number that payment services reserve for tests.
const CARD: &str = "4242 4242 4242 4242";

/// Record a checkout in a built-in shop, verify it, and replay it on a redesigned shop
#[derive(clap::Args)]
pub struct Demo {
    /// The folder for the results [default: `demo` in Reenact's home]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
}

fn command(words: &[&str]) -> Command {
    Command::from_words(words).expect("the demo's commands are valid")
}

/// Runs commands as a user would type them, and shows each with its answer.
struct Terminal {
    caller: Caller,
    quiet: bool,
}

impl Terminal {
    fn say(&self, text: &str) {
        if !self.quiet {
            let _ = writeln!(std::io::stdout(), "{}", printable(text));
        }
    }

    async fn run(&self, words: &[&str]) -> Result<Reply> {
        let shown = shell_words::join(words.iter().map(|word| if *word == CARD { "<card number>" } else { word }));
        self.say(&format!("$ reenact {shown}"));
        let reply = command(words).run(&self.caller).await?;
        reply.text.lines().for_each(|line| self.say(&format!("  {line}")));
        reply.failure.clone().map_or(Ok(reply), Err)
    }

    async fn record_checkout(&self, shop: &str, bundle: &str) -> Result<()> {
        let commands: [&[&str]; 13] = [
            &["goal", "Buy a desk lamp"],
            &["record-start", "--name", "checkout"],
            &["navigate", shop],
            &["click", "li[data-item=lamp] button"],
            &["click", "text=Checkout"],
            &["fill", "#name", "Demo Customer"],
            &["fill", "#card", CARD],
            &["select-option", "#delivery", "Express"],
            &["check", "#gift"],
            &["click", "text=Place order"],
            &["assert", "--checks", r#"[{"kind": "text_visible", "text": "Your Desk lamp is on its way"}]"#],
            &["record-stop", "--output", bundle],
            &["goal", "--clear"],
        ];
        for words in commands {
            self.run(words).await?;
        }
        Ok(())
    }
}

impl Demo {
    pub async fn run(self, caller: &Caller, quiet: bool) -> Result<Reply> {
        let folder = self.output.map_or_else(|| caller.home.path().join("demo"), |folder| caller.path(folder));
        let [bundle, replayed] =
            ["checkout.zip", "replay.zip"].map(|name| folder.join(name).to_string_lossy().into_owned());
        let (shop, redesigned) = (Shop::open(Design::Original).await?, Shop::open(Design::Redesigned).await?);
        let mut terminal = Terminal { caller: caller.clone(), quiet };

        terminal.say("1. Record a checkout\n");
        // A session of its own, so that it meets nothing of the user's, nor of another demo.
        terminal.caller.options.session = Some(format!("demo-{}", std::process::id()));
        let recorded = terminal.record_checkout(&shop.url, &bundle).await;
        command(&["daemon", "stop"]).run(&terminal.caller).await?;
        let _ = std::fs::remove_dir_all(terminal.caller.session_folder()?);
        recorded?;

        terminal.say("\n2. Verify the bundle\n");
        terminal.caller.options.session = None;
        terminal.run(&["verify", &bundle]).await?;

        terminal
            .say("\n3. Replay it on a redesigned shop. The card number is not in the bundle, so it is given again\n");
        terminal.caller.give_secret("card_number", CARD);
        let replay = terminal.run(&["replay", &bundle, "--base-url", &redesigned.url, "--output", &replayed]).await?;
        if redesigned.orders() != shop.orders() {
            return Err(Failure::new(
                "demo",
                "the replay did not place the same order",
                "Please report this as a bug.",
            ));
        }

        let text = format!(
            "\nThe recording:  {bundle}\nThe replay:     {replayed}\nRead either with `reenact show FILE --open`, or unzip it and open report.html."
        );
        Ok(Reply::new(text).with("bundle", bundle).with("replay", replayed).with("runs", &replay.fields["runs"]))
    }
}
