//! Real keyboard input, as from a US keyboard. Other text goes in as an input method commits it.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType as Phase, InsertTextParams,
};
use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};

use crate::{Error, Page, Result};

pub(crate) const ALT: i64 = 1;
pub(crate) const CONTROL: i64 = 2;
pub(crate) const META: i64 = 4;
const SHIFT: i64 = 8;
const MODIFIERS: [(&str, i64); 4] = [("Alt", ALT), ("Control", CONTROL), ("Meta", META), ("Shift", SHIFT)];
const SHIFTED: &str = "~!@#$%^&*()_+{}|:\"<>?";

/// A key with the modifiers held for it, such as `Control+A`.
#[derive(Debug, Clone)]
pub struct Chord {
    held: Vec<&'static KeyDefinition>,
    key: Key,
}

#[derive(Debug, Clone)]
enum Key {
    Known(&'static KeyDefinition),
    /// A character that is not on the keyboard.
    Foreign(char),
}

fn definition(name: &str) -> Option<&'static KeyDefinition> {
    let name = match name.to_lowercase().as_str() {
        "ctrl" => "Control",
        "cmd" | "command" => "Meta",
        "controlormeta" if crate::platform::SHORTCUTS_USE_META => "Meta",
        "controlormeta" => "Control",
        "option" => "Alt",
        "esc" => "Escape",
        "return" | "\n" => "Enter",
        "\t" => "Tab",
        "del" => "Delete",
        "up" => "ArrowUp",
        "down" => "ArrowDown",
        "left" => "ArrowLeft",
        "right" => "ArrowRight",
        _ => name,
    };
    let main_keys = || USKEYBOARD_LAYOUT.iter().filter(|key| !key.code.starts_with("Numpad"));
    let named = |key: &&KeyDefinition| {
        name.len() > 1 && (key.key.eq_ignore_ascii_case(name) || key.code.eq_ignore_ascii_case(name))
    };
    main_keys()
        .find(|key| key.key == name)
        .or_else(|| main_keys().find(named))
        .or_else(|| USKEYBOARD_LAYOUT.iter().find(|key| key.key == name || key.code == name))
}

fn bit_of(key: &KeyDefinition) -> Option<i64> {
    MODIFIERS.iter().find(|(name, _)| *name == key.key).map(|(_, bit)| *bit)
}

pub(crate) fn modifier_bits(names: &[String]) -> Result<i64> {
    let bit = |name: &String| definition(name).and_then(bit_of).ok_or_else(|| Error::UnknownKey(name.clone()));
    names.iter().try_fold(0, |bits, name| Ok(bits | bit(name)?))
}

impl Chord {
    pub fn parse(chord: &str) -> Result<Self> {
        let unknown = || Error::UnknownKey(chord.into());
        // The last key may itself be a plus.
        let last = chord.char_indices().last().ok_or_else(unknown)?.0;
        let (held, name) = chord[..last].rfind('+').map_or(("", chord), |plus| (&chord[..plus], &chord[plus + 1..]));
        let modifier = |name| definition(name).filter(|key| bit_of(key).is_some()).ok_or_else(unknown);
        let held: Vec<_> = held.split_terminator('+').map(modifier).collect::<Result<_>>()?;
        // In a chord, a letter's case comes from Shift alone: `Control+A` is not `Control+Shift+A`.
        let name = match held.iter().any(|key| key.key == "Shift") {
            _ if held.is_empty() || name.len() > 1 => name.to_owned(),
            true => name.to_uppercase(),
            false => name.to_lowercase(),
        };
        let key = definition(&name).map(Key::Known).or_else(|| name.parse().ok().map(Key::Foreign));
        Ok(Self { held, key: key.ok_or_else(unknown)? })
    }

    /// The character that it types, if it types one.
    pub fn character(&self) -> Option<char> {
        let typed = match self.key {
            Key::Known(key) => key.key.parse().ok()?,
            Key::Foreign(character) => character,
        };
        (self.bits() & !SHIFT == 0).then_some(typed)
    }

    fn bits(&self) -> i64 {
        let shifted = matches!(self.key, Key::Known(key) if key.key.len() == 1
            && (SHIFTED.contains(key.key) || key.key.bytes().all(|byte| byte.is_ascii_uppercase())));
        self.held.iter().filter_map(|key| bit_of(key)).fold(if shifted { SHIFT } else { 0 }, |bits, bit| bits | bit)
    }

    fn event(&self, down: bool) -> DispatchKeyEventParams {
        let bits = self.bits();
        let mut event = match self.key {
            Key::Known(key) => key_event(key, down, bits | bit_of(key).filter(|_| down).unwrap_or(0)),
            Key::Foreign(character) => {
                DispatchKeyEventParams { key: Some(character.into()), ..DispatchKeyEventParams::new(Phase::KeyUp) }
            }
        };
        let enter = event.key.as_deref() == Some("Enter") && bits & !SHIFT == 0;
        if down {
            event.text = if enter { Some("\r".into()) } else { self.character().map(Into::into) };
            event.unmodified_text.clone_from(&event.text);
            event.r#type = if event.text.is_some() { Phase::KeyDown } else { Phase::RawKeyDown };
            event.commands = self.editing_command().map(|command| vec![command.into()]);
        }
        event
    }

    /// On macOS the system's menus, not the renderer, turn these chords into editing commands. Naming the command
    /// makes a bundle that was recorded on one platform replay on another.
    pub(crate) fn editing_command(&self) -> Option<&'static str> {
        let Key::Known(key) = self.key else { return None };
        let commands = [("a", "selectAll"), ("c", "copy"), ("x", "cut"), ("v", "paste"), ("z", "undo")];
        commands
            .iter()
            .find(|(letter, _)| *letter == key.key && [CONTROL, META].contains(&self.bits()))
            .map(|found| found.1)
    }

    fn down(&self) -> impl Iterator<Item = DispatchKeyEventParams> {
        self.held.iter().map(|key| key_event(key, true, self.bits())).chain([self.event(true)])
    }

    fn up(&self) -> impl Iterator<Item = DispatchKeyEventParams> {
        [self.event(false)].into_iter().chain(self.held.iter().rev().map(|key| key_event(key, false, 0)))
    }
}

fn key_event(key: &KeyDefinition, down: bool, modifiers: i64) -> DispatchKeyEventParams {
    DispatchKeyEventParams {
        modifiers: Some(modifiers),
        key: Some(key.key.into()),
        code: Some(key.code.into()),
        windows_virtual_key_code: Some(key.key_code),
        ..DispatchKeyEventParams::new(if down { Phase::RawKeyDown } else { Phase::KeyUp })
    }
}

impl Page {
    pub async fn press(&self, chord: &Chord) -> Result<()> {
        self.deliver(chord.down().chain(chord.up())).await
    }

    pub async fn key_down(&self, chord: &Chord) -> Result<()> {
        self.deliver(chord.down()).await
    }

    pub async fn key_up(&self, chord: &Chord) -> Result<()> {
        self.deliver(chord.up()).await
    }

    pub(crate) async fn insert_text(&self, text: &str) -> Result<()> {
        self.deliver([InsertTextParams::new(text)]).await
    }

    /// One key, or one committed character. A tab is typed, since the key would leave the field.
    pub(crate) async fn type_character(&self, character: char) -> Result<()> {
        let typed = character.to_string();
        match definition(&typed).filter(|_| character != '\t') {
            Some(key) => self.press(&Chord { held: Vec::new(), key: Key::Known(key) }).await,
            None => self.insert_text(&typed).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn down(chord: &str) -> (String, String, Option<String>, i64) {
        let event = Chord::parse(chord).unwrap().event(true);
        (event.key.unwrap(), event.code.unwrap_or_default(), event.text, event.modifiers.unwrap_or_default())
    }

    #[test]
    fn chords_become_the_keys_of_a_us_keyboard() {
        assert_eq!(down("enter"), ("Enter".into(), "Enter".into(), Some("\r".into()), 0));
        assert_eq!(down("Control+A"), ("a".into(), "KeyA".into(), None, CONTROL));
        assert_eq!(down("Shift+a"), ("A".into(), "KeyA".into(), Some("A".into()), SHIFT));
        assert_eq!(down("Space"), (" ".into(), "Space".into(), Some(" ".into()), 0));
        assert_eq!(down("/"), ("/".into(), "Slash".into(), Some("/".into()), 0));
        assert_eq!(down("é"), ("é".into(), String::new(), Some("é".into()), 0));
        assert_eq!(down("Control++").0, "+");
    }

    #[test]
    fn every_printable_ascii_character_types_itself() {
        for character in ' '..='~' {
            assert_eq!(down(&character.to_string()).2, Some(character.to_string()));
        }
    }

    #[test]
    fn an_unknown_key_is_refused() {
        for chord in ["", "Bogus", "A+B", "Control+"] {
            assert!(matches!(Chord::parse(chord), Err(Error::UnknownKey(_))), "{chord}");
        }
    }
}
